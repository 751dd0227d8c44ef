#include "trainer/cpu/lessons.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "base/random.hpp"
#include "ir/parser.hpp"
#include "model/v2/choices.hpp"
#include "model/v3/cpu_compiler.hpp"
#include "trainer/corpus/corpus_file.hpp"
#include "trainer/corpus/losses.hpp"
#include "trainer/files.hpp"

namespace hlorank::v3 {
namespace {

constexpr size_t kKernelsInLesson = 64;
constexpr double kProfilerUs = 0.3;   // What the profiler adds to each kernel.
constexpr double kTemperature = 0.2;  // Of a program's spread.
constexpr double kProductWeight = 3;  // They are few, but most of a program's time.
constexpr double kNoise = 0.004;      // Of a timing.
constexpr double kRegression = 1;     // The weight of the ratios, beside the order.

// Kernels, with all their runs.
struct Sum {
  std::vector<std::pair<uint32_t, Terms>> parts;  // By state.
  double wanted = 0;                              // The logarithm of the time.
  double weight = 1;

  double time_us(const Matrix& outputs) const {
    double total = 1e-9;
    for (const auto& [state, terms] : parts)
      total = std::inner_product(terms.begin(), terms.end(), outputs.row(state), total);
    return total;
  }

  void add_gradient(Matrix& gradient, double slope) const {
    for (const auto& [state, terms] : parts) {
      for (size_t term = 0; term < kTerms; ++term) gradient.row(state)[term] += static_cast<float>(slope * terms[term]);
    }
  }
};

double spread_of(const std::vector<Sum>& runs) {
  std::vector<double> logs;
  logs.reserve(runs.size());
  for (const Sum& run : runs) logs.push_back(run.wanted);
  std::ranges::sort(logs);
  double total = 0;
  for (const double own : logs) total += std::abs(own - logs[logs.size() / 2]);
  return std::max(total / static_cast<double>(logs.size()), 0.02);
}

double ranking_loss(const std::vector<Sum>& runs, const Matrix& outputs, Matrix& gradient) {
  std::vector<double> logs;
  logs.reserve(runs.size());
  for (const Sum& run : runs) logs.push_back(std::log(run.time_us(outputs)));
  std::vector<double> slopes(runs.size());
  const double spread = spread_of(runs);
  const double share = 2 / static_cast<double>(runs.size() * runs.size());
  double loss = 0;
  for (size_t first = 0; first < runs.size(); ++first) {
    for (size_t second = 0; second < first; ++second) {
      const double real = runs[first].wanted - runs[second].wanted;
      const double predicted = logs[first] - logs[second];
      const double chance = v2::sigmoid(real / kNoise);
      const double logit = predicted / (kTemperature * spread);
      const double error = (predicted - real) / spread;
      loss += share * (v2::softplus(logit) - (chance * logit) + (kRegression * v2::smooth_error(error)));
      const double slope = ((v2::sigmoid(logit) - chance) / kTemperature) + (kRegression * v2::smooth_slope(error));
      slopes[first] += share * slope / spread;
      slopes[second] -= share * slope / spread;
    }
  }
  for (size_t place = 0; place < runs.size(); ++place) {
    runs[place].add_gradient(gradient, slopes[place] / std::exp(logs[place]));
  }
  return loss;
}

std::vector<ProfiledKernel> kernels_in(const nlohmann::json& file) {
  if (file.at("version") != 1) throw std::runtime_error("only a newer hlorank reads its version");
  std::vector<ProfiledKernel> kernels;
  for (const nlohmann::json& entry : file.at("kernels")) {
    KernelQuestion question = kernel_question(stated_schedule(parse_module(entry.at("hlo").get<std::string>())));
    if (question.terms.size() != 1) continue;
    kernels.push_back({std::move(question.graph.features), question.graph.kinds[0], question.terms[0],
                       entry.at("ns").get<double>() / 1e3});
  }
  return kernels;
}

}  // namespace

std::vector<std::filesystem::path> kernel_files(const std::filesystem::path& folder) {
  return v2::files_ending_in(folder, ".kernels.json.gz");
}

std::vector<ProfiledKernel> read_kernels(const std::filesystem::path& path) {
  try {
    return kernels_in(nlohmann::json::parse(read_file(path)));
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kInvalidInput,
                "Cannot read " + path.string() + ": " + error.what() + ". Delete it, and profile the program again.");
  }
}

std::vector<v2::Lesson> kernel_lessons(std::span<const ProfiledKernel> kernels, uint64_t seed, double weight) {
  std::vector<size_t> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  std::vector<v2::Lesson> lessons;
  for (size_t first = 0; first < order.size(); first += kKernelsInLesson) {
    Plan plan;
    plan.features.columns = kKernelFeatures;
    std::vector<Sum> sums;
    for (const size_t index : std::span(order).subspan(first, std::min(kKernelsInLesson, order.size() - first))) {
      const ProfiledKernel& kernel = kernels[index];
      sums.push_back({{{static_cast<uint32_t>(plan.features.rows++), kernel.terms}},
                      std::log(kernel.time_us),
                      kernel.terms[kProducts] > 0 ? kProductWeight : 1});
      plan.features.values.insert(plan.features.values.end(), kernel.features.begin(), kernel.features.end());
      plan.opcodes.push_back(kernel.kind);
    }
    const double share = weight / kKernelsInLesson;
    lessons.push_back({std::move(plan), [share, sums = std::move(sums)](const Matrix& outputs, Matrix& gradient) {
                         double loss = 0;
                         for (const Sum& sum : sums) {
                           const double time = sum.time_us(outputs) + kProfilerUs;
                           const double error = std::log(time) - sum.wanted;
                           loss += share * sum.weight * v2::smooth_error(error);
                           sum.add_gradient(gradient, share * sum.weight * v2::smooth_slope(error) / time);
                         }
                         return loss;
                       }});
  }
  return lessons;
}

v2::Lesson program_lesson(const v2::Net& net, const Program& program) {
  const v2::Lowered lowered = v2::lower_for_cpu(program.module);
  v2::Planner planner(net);
  std::vector<Sum> runs;
  for (size_t config = 0; config < program.configs.size(); ++config) {
    if (!(program.configs.runtime_ns(config) > 0)) continue;
    const KernelQuestion question =
        kernel_question(schedule_of(lowered, v2::choices_of(program, {&program.configs, config})));
    Sum& run = runs.emplace_back(Sum{.wanted = std::log(program.configs.runtime_ns(config))});
    for (size_t kernel = 0; const uint32_t state : planner.add(question.graph)) {
      run.parts.emplace_back(state, question.terms[kernel++]);
    }
  }
  return {planner.take(), [runs = std::move(runs)](const Matrix& outputs, Matrix& gradient) {
            return ranking_loss(runs, outputs, gradient);
          }};
}

}  // namespace hlorank::v3
