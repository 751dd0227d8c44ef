#pragma once

#include "model/v2/forecast_problem.hpp"

namespace hlorank::v2 {

// A program on a TPU.
class CompilerProblem : public ForecastProblem {
 public:
  CompilerProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
                  bool hands_out_plans = false);

  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) override;
  Breakdown break_down(ConfigRef config, double score) override;
  std::optional<Account> account(std::span<const ArgumentOrder> orders) override;
  std::vector<std::string> warnings() const override;

  std::optional<Draft> draft(ConfigRef config) const;  // None if it repeats the default.

 private:
  bool changes_nothing(const Choices& choices) const override;
  bool pads() const override { return true; }
  std::vector<int> copies_in(const Forecast& forecast) const override;
  bool repeats_the_default(const Choices::Pin& pin) const;
  bool repeats_the_default(const Choices::Argument& argument) const;

  const Nets& nets_;
  Forecaster& forecaster_;
  bool hands_out_plans_;
};

}  // namespace hlorank::v2
