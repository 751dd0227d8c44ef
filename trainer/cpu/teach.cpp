#include "trainer/cpu/teach.hpp"

#include <algorithm>
#include <cmath>

#include "model/v2/choices.hpp"
#include "trainer/corpus/scores.hpp"
#include "trainer/parallel.hpp"

namespace hlorank::v3 {
namespace {

struct Course {
  const char* name;
  int passes;
  size_t batch;
  double learning_rate;
};

constexpr Course kKernels = {"real kernels", 40, 1, 3e-3};
constexpr Course kTogether = {"programs", 10, 4, 2e-3};
constexpr double kWeightDecay = 0.3;
constexpr double kKernelWeight = 4;  // Beside a program's.
constexpr double kFineTuning = 0.2;  // Of the learning rate.
constexpr int kLayers = 2;

// With no features, the network can only scale the first guesses, by kind of kernel.
void hide_features(v2::Net& net, std::initializer_list<std::vector<v2::Lesson>*> courses) {
  for (std::vector<v2::Lesson>* lessons : courses) {
    for (v2::Lesson& lesson : *lessons) std::ranges::fill(lesson.plan.features.values, 0);
  }
  const Parameter& first = net.weights.parameters[net.steps.list[0].weight];
  std::ranges::fill(std::span(net.weights.values).subspan(first.offset, first.size()), 0);
}

std::optional<double> score_error(const v2::Net& net, std::span<const Program> programs) {
  std::vector<std::pair<double, double>> ratios;
  CpuCompiler compiler(net);
  for (const Program& program : programs) {
    const ConfigSet& configs = program.configs;
    const v2::Lowered lowered = v2::lower_for_cpu(program.module);
    const auto time_of = [&](size_t config) {
      return compiler.run(lowered, v2::choices_of(program, {&configs, config})).time_us();
    };
    const double default_us = time_of(0);
    for (size_t config = 1; config < configs.size() && configs.runtime_ns(0) > 0; ++config) {
      if (!(configs.runtime_ns(config) > 0)) continue;
      ratios.emplace_back(time_of(config) / default_us, configs.runtime_ns(config) / configs.runtime_ns(0));
    }
  }
  return v2::error_of(ratios);
}

}  // namespace

CpuModel teach(std::optional<CpuModel> start, const Timings& train, std::span<const Program> valid,
               const v2::TeachOptions& options) {
  const bool fits_constants = options.without.contains("kernels");
  std::vector<v2::Net> members;
  if (start) members.push_back(start->net);
  while (!start && std::ssize(members) < (fits_constants ? 1 : options.members)) {
    members.emplace_back(kKernelQuestion, v2::NetSize{options.width, 0, kLayers}, options.seed + members.size());
  }
  std::vector<v2::Lesson> kernels = kernel_lessons(train.kernels, options.seed, 1);
  std::vector<v2::Lesson> together(train.programs.size());
  parallel_for(together.size(), options.threads,
               [&](size_t place) { together[place] = program_lesson(members[0], train.programs[place]); });
  std::ranges::move(kernel_lessons(train.kernels, options.seed + 1, kKernelWeight), std::back_inserter(together));

  v2::Experience experience = start ? start->experience : v2::Experience();
  for (const v2::Lesson& lesson : together) {
    const Matrix& features = lesson.plan.features;
    for (size_t row = 0; row < features.rows; ++row) experience.meet({features.row(row), features.columns});
  }
  if (fits_constants) hide_features(members[0], {&kernels, &together});

  for (const auto& [course, lessons] : {std::pair(kKernels, &kernels), std::pair(kTogether, &together)}) {
    if (lessons->empty()) continue;
    options.note("Learning from " + std::string(course.name) + ".");
    parallel_for(members.size(), options.threads, [&](size_t member) {
      fit(members[member], *lessons,
          {.epochs = static_cast<int>(std::ceil(course.passes * options.passes)),
           .batch = course.batch,
           .optimiser = {.learning_rate = course.learning_rate * (start ? kFineTuning : 1),
                         .weight_decay = kWeightDecay},
           .seed = options.seed + member});
    });
  }
  CpuModel model(members.size() == 1 ? members[0] : averaged(members));
  model.experience = std::move(experience);
  if (!valid.empty()) model.experience.error = score_error(model.net, valid);
  return model;
}

}  // namespace hlorank::v3
