#pragma once

#include "model/v2/forecast_problem.hpp"
#include "model/v3/cpu_compiler.hpp"

namespace hlorank::v3 {

// A program on XLA:CPU.
class CpuProblem final : public v2::ForecastProblem {
 public:
  CpuProblem(const v2::Net& net, const v2::Experience& experience, const Program& program, const Sections& sections);

  Breakdown break_down(ConfigRef config, double score) override;

 private:
  // Even a pin that moves nothing stops fusion.
  bool changes_nothing(const v2::Choices& choices) const override {
    return choices.pins.empty() && choices.arguments.empty();
  }
  bool pads() const override { return false; }
  std::vector<int> copies_in(const v2::Forecast& /*forecast*/) const override { return {}; }

  Copy copy_of(const Flow& flow, int output, const Read& read) const;
};

}  // namespace hlorank::v3
