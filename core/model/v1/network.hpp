#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/matrix.hpp"
#include "features/v1/model_graph.hpp"
#include "nn/steps.hpp"
#include "plan/plan.hpp"

namespace hlorank::v1 {

enum class Head : uint8_t {
  kNodeCosts,  // The sum of a cost for each node.
  kPooled,     // A feed-forward head on the sum and the mean of the nodes' states.
};

struct Architecture {
  GraphOptions graph;
  int width = 64;  // A multiple of 16.
  int rounds = 2;
  bool channel_attention = false;
  bool config_attention = false;
  Head head = Head::kNodeCosts;

  // The TpuGraphs paper's model: the whole graph, its raw features, and the pooled head.
  static Architecture baseline(Hardware hardware, Task task);

  bool operator==(const Architecture&) const = default;
};

// A config's log cost comes in three stages, so that segments can run apart:
//   run:    plan -> one row of outputs for each last state
//   pool:   outputs -> one row of sums for each config; the sums of a graph's segments add up
//   finish: the whole graph's sums -> log costs
// All are const, and safe to call from several threads. Gradients are laid out as weights().values is.
class Network {
 public:
  // Throws a usage error for an architecture out of range. Without a seed no weights are drawn.
  Network(const Architecture& architecture, std::optional<uint64_t> seed);

  const Architecture& architecture() const { return architecture_; }
  const Steps& trunk() const { return trunk_; }  // What `run` runs.
  const Weights& weights() const { return weights_; }
  Weights& weights() { return weights_; }
  size_t head_offset() const { return head_offset_; }  // The weights from here on belong to `finish`.
  size_t output_width() const { return trunk_.list.back().columns; }
  size_t sum_width() const;
  PlanOptions plan_options() const { return {.by_node = architecture_.config_attention}; }

  // Sets the fixed scaling that brings the raw features of these rows to unit variance. Call it once, before training.
  void fit_input_scaling(const Matrix& features);

  Matrix run(const Plan& plan, Tape* tape = nullptr) const;
  void run_backward(const Plan& plan, const Tape& tape, Matrix output_gradient, std::vector<float>& gradient) const;

  Sums pool(const Plan& plan, const Matrix& outputs) const;
  Matrix pool_backward(const Plan& plan, const Sums& sum_gradient) const;

  std::vector<double> finish(const ModelGraph& graph, const Sums& sums) const;
  Sums finish_backward(const ModelGraph& graph, const Sums& sums, std::span<const double> log_cost_gradient,
                       std::vector<float>& gradient) const;

 private:
  Architecture architecture_;
  Weights weights_;
  Steps trunk_;
  Steps head_;
  size_t head_offset_ = 0;
};

// By last state: its cost for one execution. Only for Head::kNodeCosts.
std::vector<float> state_costs(const Plan& plan, const Matrix& outputs);

// Their sum for each config. `costs` has those of the plan's known states too.
Sums pool_costs(const Plan& plan, std::span<const float> costs);

}  // namespace hlorank::v1
