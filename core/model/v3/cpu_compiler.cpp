#include "model/v3/cpu_compiler.hpp"

#include "features/v3/pinning.hpp"

namespace hlorank::v3 {

v2::Forecast CpuCompiler::run(const v2::Lowered& lowered, const v2::Choices& choices) {
  v2::Forecast forecast{.simplified = with_pins(lowered, choices)};
  Schedule schedule = predicted_schedule(forecast.simplified.flow);
  const KernelQuestion question = kernel_question(schedule);
  const std::vector<float> factors = memo_.run(question.graph);
  for (size_t kernel = 0; kernel < schedule.kernels.size(); ++kernel) {
    double& time_us = forecast.times_us.emplace_back();
    for (size_t term = 0; term < kTerms; ++term) {
      time_us += double{question.terms[kernel][term]} * factors[(kernel * kTerms) + term];
    }
  }
  forecast.copied.flow = std::move(schedule.flow);
  forecast.kernels = std::move(schedule.kernels);
  return forecast;
}

Schedule schedule_of(const v2::Lowered& lowered, const v2::Choices& choices) {
  v2::Simplified pinned = with_pins(lowered, choices);
  return predicted_schedule(pinned.flow);
}

}  // namespace hlorank::v3
