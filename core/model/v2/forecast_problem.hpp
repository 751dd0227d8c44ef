#pragma once

#include <memory>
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

// It scores a config by a forecast of the compiler's kernels. Its costs are microseconds. Its nodes are the lowered
// values, so layers that call one function can still be edited apart.
class ForecastProblem : public Problem {
 public:
  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) override;
  size_t usual_budget() const override;
  size_t node_count() const override { return lowered_.flow.size(); }
  std::span<const uint32_t> nodes_of(size_t column) const override { return nearby_[column]; }
  std::vector<uint32_t> nodes_affected_by(std::span<const uint32_t> columns) const override;
  std::unique_ptr<Guide> guide() const override;
  GraphView view(ConfigRef config) override;
  std::vector<std::string> warnings() const override { return lowered_.warnings; }

  // Adds each node's part of it to `node_costs`, if that is not null.
  double time_us(ConfigRef config, float* node_costs);
  size_t work_done() const { return workshop_.values_forecast; }  // In values forecast.

  Forecast forecast(ConfigRef config);  // Always of the whole program.
  const Forecast& default_forecast() const { return default_; }
  int instruction_of(const Value& value) const { return lowered_.sites[value.site].instruction; }
  int owner_of(const Flow& flow, const Fused& kernel) const { return instruction_of(v2::owner_of(flow, kernel)); }

 protected:
  ForecastProblem(std::unique_ptr<Compiler> compiler, const Program& program, Lowered lowered,
                  const Sections& sections);

  virtual bool changes_nothing(const Choices& choices) const = 0;
  virtual bool pads() const = 0;
  virtual std::vector<int> copies_in(const Forecast& forecast) const = 0;  // Values, for the view.

  bool is_forecast_whole() const { return !piecewise_ && !windows_; }
  std::map<int, double> costs_of(const Forecast& forecast, double score) const;  // See Breakdown.

  // `features` has a row for each of the default's kernels.
  void warn_if_unfamiliar(const Experience& experience, std::span<const float> features);

  const Program& program_;
  std::unique_ptr<Compiler> compiler_;
  Lowered lowered_;
  Forecast default_;
  std::vector<std::vector<int>> values_of_;  // By instruction: its lowered values.

 private:
  std::vector<uint32_t> nodes_round(std::span<const uint32_t> columns, Extent extent) const;
  double time_of(const Forecast& forecast, float* node_costs) const;
  double default_us(float* node_costs);
  std::vector<Windows::Change> changes_of(ConfigRef config) const;

  Workshop workshop_;
  std::optional<Piecewise> piecewise_;
  std::optional<Windows> windows_;
  std::vector<Column> columns_;
  std::vector<int> node_of_site_;              // Its last value.
  std::vector<std::vector<uint32_t>> nearby_;  // By column.
  std::vector<float> default_costs_;           // By node.
  double default_us_ = 0;
};

}  // namespace hlorank::v2
