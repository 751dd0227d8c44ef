#pragma once

#include <vector>

#include "model/model.hpp"
#include "model/v2/choices.hpp"
#include "model/v2/forecast.hpp"
#include "model/v2/piecewise.hpp"
#include "model/v2/surroundings.hpp"
#include "model/v2/windows.hpp"

namespace hlorank::v2 {

// What a column of a config lays out. All is empty for a kind that the model does not score.
struct Column {
  int instruction = -1;
  std::array<const Shape*, kTensorsPerNode> tensors{};
};

// Its costs are microseconds. Its nodes are the lowered values, so layers that call one function can still be edited
// apart.
class CompilerProblem : public Problem {
 public:
  CompilerProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
                  bool hands_out_plans = false);

  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) override;
  size_t usual_budget() const override;
  size_t node_count() const override { return lowered_.flow.size(); }
  std::span<const uint32_t> nodes_of(size_t column) const override { return nearby_[column]; }
  std::vector<uint32_t> nodes_affected_by(std::span<const uint32_t> columns) const override;
  std::unique_ptr<Guide> guide() const override;
  Breakdown break_down(ConfigRef config, double score) override;
  GraphView view(ConfigRef config) override;
  std::optional<Account> account(std::span<const ArgumentOrder> orders) override;
  std::vector<std::string> warnings() const override;

  // Adds each node's part of it to `node_costs`, if that is not null.
  double time_us(ConfigRef config, float* node_costs);
  size_t work_done() const { return workshop_.values_forecast; }  // In values forecast.

  Forecast forecast(ConfigRef config);  // Always of the whole program.
  const Forecast& default_forecast() const { return default_; }
  std::optional<Draft> draft(ConfigRef config) const;  // None if it repeats the default.
  int instruction_of(const Value& value) const { return lowered_.sites[value.site].instruction; }
  int owner_of(const Flow& flow, const Fused& kernel) const { return instruction_of(v2::owner_of(flow, kernel)); }

 private:
  void warn_if_unfamiliar(const Experience& experience);
  bool repeats_the_default(const Choices::Pin& pin) const;
  bool repeats_the_default(const Choices::Argument& argument) const;
  bool changes_nothing(const Choices& choices) const;
  std::vector<uint32_t> nodes_round(std::span<const uint32_t> columns, Extent extent) const;
  double time_of(const Forecast& forecast, float* node_costs) const;
  std::vector<Windows::Change> changes_of(ConfigRef config) const;

  const Nets& nets_;
  const Program& program_;
  bool hands_out_plans_;
  Lowered lowered_;
  Forecaster forecaster_;
  Forecast default_;
  Workshop workshop_;
  std::optional<Piecewise> piecewise_;
  std::optional<Windows> windows_;
  std::vector<Column> columns_;
  std::vector<std::vector<int>> values_of_;    // By instruction: its lowered values.
  std::vector<int> node_of_site_;              // Its last value.
  std::vector<std::vector<uint32_t>> nearby_;  // By column.
};

}  // namespace hlorank::v2
