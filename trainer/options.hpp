#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "model/losses.hpp"
#include "nn/adamw.hpp"

namespace hlorank {

enum class Cut : uint8_t { kTopological, kMetis };

// Graph Segment Training. A graph of at most `nodes` nodes is one segment, and its gradient is exact.
struct SegmentOptions {
  size_t nodes = 2048;
  Cut cut = Cut::kTopological;
  size_t trained = 1;         // The segments of a graph that gradients flow through in a step.
  size_t history_mb = 256;    // The table that stands in for the other segments; at 0 they are run afresh.
  uint64_t history_age = 32;  // In steps. An older entry counts as unwritten.
  uint64_t visit_steps = 16;  // With the table, a batch is trained on for up to this many steps in a row.
  double stale_dropout = 0;   // The chance that a segment without gradients is left out of the sum.
  uint64_t head_steps = 0;    // Spent on a pooled head alone, after training.
};

struct TrainOptions {
  // With `steps`, the schedule counts steps and `max_seconds` only cuts it short. With neither, the data's size
  // decides.
  uint64_t steps = 0;
  double max_seconds = 0;
  uint64_t seed = 0;

  size_t graphs_per_step = 4;
  size_t configs_per_graph = 128;
  double clip = 1;  // The longest gradient of one graph, so that none outvotes the rest; 0 for no limit.
  LossOptions loss;
  AdamWOptions optimizer;
  SegmentOptions segments;

  size_t checks = 20;             // Validations, spread evenly over the run.
  size_t patience = 8;            // Checks in a row below the best before it stops; 0 never stops early.
  bool fit_input_scaling = true;  // Off for a network that is already trained.

  // None of these changes the result.
  size_t threads = 0;  // 0 takes every core.
  size_t plan_cache_mb = 512;
  std::string checkpoint;  // A file to keep up to date, or empty.
  bool resume = true;      // From that file, if it exists.
  double checkpoint_seconds = 30;
};

}  // namespace hlorank
