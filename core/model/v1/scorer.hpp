#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/job.hpp"
#include "model/v1/network.hpp"
#include "plan/planner.hpp"

namespace hlorank::v1 {

// A network and a graph, ready to score any configs of that graph. Both must outlive it.
class Scorer {
 public:
  Scorer(const Network& network, const ModelGraph& graph, const ScorerOptions& options = {});

  const Network& network() const { return *network_; }
  const ModelGraph& graph() const { return *graph_; }
  const ScorerOptions& options() const { return options_; }
  const std::vector<Segment>& segments() const { return segments_; }
  PlanOptions plan_options() const;

  // Freezes the normalisers of cross-config attention on a sample of these configs, whatever their order. A network
  // with that attention needs this before it scores; any other ignores it.
  void set_reference(const ConfigSet& configs);

  std::vector<double> log_costs(const ConfigSet& configs, std::vector<uint32_t> indices) const;
  std::vector<double> log_costs(const ConfigSet& configs) const;

 private:
  const Network* network_;
  const ModelGraph* graph_;
  ScorerOptions options_;
  std::vector<Segment> segments_;
  ConfigSet reference_;
  std::vector<uint32_t> reference_indices_;
};

// The states of a graph that have been computed.
struct Memo {
  StatePlanner planner;
  KeptValues values;
  std::vector<float> costs;  // By last state.
};

// A pass for each segment and batch.
class ScoringJob final : public Job {
 public:
  // The scorer and the configs must outlive it. Node costs need Head::kNodeCosts. It takes up the memo on the shelf,
  // and leaves its own there when it is done, so jobs that take turns share none.
  ScoringJob(const Scorer& scorer, const ConfigSet& configs, std::vector<uint32_t> indices,
             bool keep_node_costs = false, std::unique_ptr<Memo>* shelf = nullptr);

  std::optional<Pass> next_pass() override;
  void submit(const Matrix& outputs) override;
  double fraction_done() const override;
  const std::vector<double>& log_costs() const override { return log_costs_; }
  const Matrix& node_costs() const override { return node_costs_; }

  const Sums& last_sums() const { return sums_; }  // Of the last batch.

 private:
  void make_plan();
  void keep_node_costs(const Plan& plan, std::span<const float> costs);

  const Scorer* scorer_;
  const ConfigSet* configs_;
  std::vector<uint32_t> indices_;
  size_t batch_begin_ = 0;  // The configs whose sums are being gathered over all segments.
  size_t segment_ = 0;
  size_t next_ = 0;  // The first config of the batch that this segment has still to do.
  bool remembers_;   // From plan to plan.
  size_t plan_configs_;
  std::unique_ptr<Memo>* shelf_;
  std::unique_ptr<Memo> memo_;
  bool has_plan_ = false;
  Sums sums_;
  std::vector<double> log_costs_;
  Matrix node_costs_;
};

}  // namespace hlorank::v1
