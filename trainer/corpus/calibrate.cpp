#include "trainer/corpus/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/random.hpp"
#include "trainer/corpus/lessons.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kLeastProfiledKernels = 20;
constexpr size_t kOneLeftOutIn = 4;
constexpr size_t kCalibrationSteps = 400;
constexpr double kCalibrationRate = 6e-4;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<TimedKernel> merged_kernels(std::span<const TimedKernel> kernels) {
  std::map<std::vector<float>, std::vector<const TimedKernel*>> alike;
  for (const TimedKernel& kernel : kernels) alike[kernel.features].push_back(&kernel);
  std::vector<TimedKernel> merged;
  for (const auto& [features, group] : alike) {
    TimedKernel& one = merged.emplace_back(*group[0]);
    std::vector<double> times;
    for (const TimedKernel* kernel : group) {
      times.push_back(kernel->time_us);
      one.share = std::max(one.share, kernel->share);
    }
    one.time_us = middle_of(std::move(times));
  }
  return merged;
}

// The logarithm of each predicted time over the measured one.
std::vector<double> misses_of(const Net& net, std::span<const TimedKernel> kernels) {
  Graph graph;
  for (const TimedKernel& kernel : kernels) {
    graph.features.insert(graph.features.end(), kernel.features.begin(), kernel.features.end());
    graph.close(static_cast<Kind>(kernel.kind));
  }
  const std::vector<float> factors = Memo(net).run(graph);
  std::vector<double> misses;
  for (const TimedKernel& kernel : kernels) {
    const float* own = factors.data() + (misses.size() * kTerms);
    misses.push_back(
        std::log(std::inner_product(kernel.terms.begin(), kernel.terms.end(), own, 1e-9) / kernel.time_us));
  }
  return misses;
}

double median_error(std::vector<double> misses, double offset = 0) {
  for (double& miss : misses) miss = std::expm1(std::abs(miss - offset));
  return middle_of(std::move(misses));
}

}  // namespace

std::vector<TimedKernel> profiled_kernels(const Program& profile, const Chip& chip) {
  if (!profile.observed.profile || profile.observed.is_excerpt) return {};
  const Lowered lowered = lower(profile.module);
  if (!lowered.is_compiled) return {};
  std::unordered_map<int, const Timing*> timings;
  double total_us = 0;
  for (const Timing& timing : profile.observed.profile->timings) {
    total_us += timing.time_us;
    const Instruction& instruction = profile.module.instructions[timing.instruction];
    const Work work = work_of(profile.module, timing.instruction);
    const bool waits =
        instruction.has(Trait::kStart) || instruction.has(Trait::kDone) || work.sent_bytes > 0 || work.host_bytes > 0;
    if (waits || instruction.is(Opcode::kCustomCall) || is_bookkeeping(instruction)) continue;
    if (timing.time_us > 0 && timing.runs > 0) timings[timing.instruction] = &timing;
  }
  const Nets rules;
  Forecaster forecaster(rules, chip);
  const Forecast stated = forecaster.with_layouts(lowered, {});
  const KernelGraph question = forecaster.kernel_question(stated);
  std::vector<TimedKernel> kernels;
  for (size_t place = 0; place < stated.kernels.size(); ++place) {
    const auto found = timings.find(stated.copied.flow[stated.kernels[place].outputs[0]].kernel);
    if (found == timings.end()) continue;
    const auto row = std::span(question.graph.features).subspan(place * kKernelFeatures, kKernelFeatures);
    const Timing& timing = *found->second;
    kernels.push_back({{row.begin(), row.end()},
                       question.graph.kinds[place],
                       question.terms[place],
                       timing.time_us / timing.runs,
                       timing.time_us / total_us,
                       &chip});
  }
  return kernels;
}

Calibration calibrate(Nets& nets, std::span<const TimedKernel> measured, const CalibrationOptions& options) {
  if (!nets.kernels) {
    throw Error(ErrorCode::kInvalidModel,
                "The model has no network for kernels. Start from models/tpu-compiler.hlorank.");
  }
  std::vector<TimedKernel> kernels = merged_kernels(measured);
  if (kernels.size() < kLeastProfiledKernels) {
    throw Error(ErrorCode::kInvalidInput, "The profiles time " + std::to_string(kernels.size()) +
                                              (kernels.size() == 1 ? " distinct kernel" : " distinct kernels") +
                                              ", and it takes " + std::to_string(kLeastProfiledKernels) +
                                              " to learn from some and check on others. Give more profiles.");
  }
  Random(options.seed).shuffle(kernels);
  const auto left_out = std::span(kernels).first(kernels.size() / kOneLeftOutIn);
  const auto learned = std::span(kernels).subspan(left_out.size());
  Net& net = *nets.kernels;
  const std::vector<double> before = misses_of(net, left_out);
  const double offset = middle_of(misses_of(net, learned));

  const std::vector<Lesson> lessons = kernel_lessons(learned, options.seed);
  fit(net, lessons,
      {.epochs = static_cast<int>(1 + (kCalibrationSteps / lessons.size())),
       .batch = 1,
       .optimiser = {.learning_rate = kCalibrationRate, .weight_decay = 0},
       .seed = options.seed,
       .report = [](int, double, const Net&) {}});
  for (const TimedKernel& kernel : learned) nets.experience.meet(kernel.features);
  return {learned.size(), left_out.size(), median_error(before), median_error(before, offset),
          median_error(misses_of(net, left_out))};
}

}  // namespace hlorank::v2
