#pragma once

#include <optional>

#include "model/model.hpp"
#include "model/v1/scorer.hpp"

namespace hlorank::v1 {

class GraphProblem final : public Problem {
 public:
  GraphProblem(const Network& network, const Program& program, const ScorerOptions& options);
  GraphProblem(const GraphProblem&) = delete;
  GraphProblem& operator=(const GraphProblem&) = delete;

  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) override;

  // Recomputes only the states in which this config differs from the last.
  double log_cost(ConfigRef config) override;
  size_t rows_of_last_cost() const { return last_rows_; }

  bool needs_reference() const override { return architecture().config_attention; }
  void set_reference(const ConfigSet& configs) override { scorer_.set_reference(configs); }

  bool shares_work() const override { return true; }
  void forget() override { memo_.reset(); }

  size_t node_count() const override { return graph_.nodes.size(); }
  bool has_node_costs() const override { return architecture().head == Head::kNodeCosts; }
  std::span<const uint32_t> nodes_of(size_t column) const override { return graph_.of_column.of(column); }
  std::vector<uint32_t> nodes_affected_by(std::span<const uint32_t> columns) const override;
  std::unique_ptr<Guide> guide() const override;

  Breakdown break_down(ConfigRef config, double score) override;
  GraphView view(ConfigRef config) override;

 private:
  const Architecture& architecture() const { return scorer_.network().architecture(); }
  const ModelGraph& linked_graph();

  const Program& program_;
  ModelGraph graph_;
  Scorer scorer_;
  std::unique_ptr<Memo> memo_;
  std::optional<ModelGraph> linked_;
  ConfigSet last_config_;
  Sums last_sums_;
  size_t last_rows_ = 0;
};

}  // namespace hlorank::v1
