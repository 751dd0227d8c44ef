#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/matrix.hpp"
#include "nn/steps.hpp"

namespace hlorank {

// None of these changes a score.
struct ScorerOptions {
  size_t segment_nodes = 8192;
  size_t batch_configs = 2048;   // For one plan; fewer where that would take too much memory.
  bool share = true;             // See PlanOptions.
  bool hands_out_plans = false;  // Even where the model would be quicker running its networks itself.
};

// One run of one of a model's networks on a plan. Without a plan it is only a pause, for a job that runs its networks
// itself, and its outputs are empty.
struct Pass {
  size_t network = 0;  // As Model::onnx numbers them.
  const Steps* steps = nullptr;
  const Weights* weights = nullptr;
  const Plan* plan = nullptr;
  KeptValues* earlier = nullptr;  // Where the plan builds on earlier ones. Only the core can then run it.

  double multiply_adds() const;
  Matrix run() const;
};

// Work that goes a pass at a time, so that the caller can report progress, stop, or run the network elsewhere.
class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual std::optional<Pass> next_pass() = 0;  // Null when all is done. Its plan lives until `submit`.
  virtual void submit(const Matrix& outputs) = 0;
  virtual double fraction_done() const = 0;

  void run_to_end() {
    while (const std::optional<Pass> pass = next_pass()) submit(pass->run());
  }
};

// Scores some configs. Its results are in their order.
class Job : public Stepper {
 public:
  virtual const std::vector<double>& log_costs() const = 0;
  virtual const Matrix& node_costs() const = 0;  // [configs, nodes], executions included, if they were asked for.
};

}  // namespace hlorank
