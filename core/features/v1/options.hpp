#pragma once

#include <cstdint>

// Feature version 1 is frozen: stored models depend on its graph, features and costs, faults and all. It has its own
// copy of every figure and rule that it reads, and a test holds it to the hash in its FeatureVersion.
namespace hlorank::v1 {

enum class Hardware : uint8_t { kTpu, kCpu };
enum class Task : uint8_t { kLayout, kTile };

// The switches, as the trainer's flags and a model file have them. Some do several things: see Recipe.
struct GraphOptions {
  static constexpr int kKeepAll = -1;

  Hardware hardware = Hardware::kTpu;
  Task task = Task::kLayout;
  bool links = true;
  int radius = 0;
  int max_degree = 4;

  bool raw_features = false;
  bool minus_one_padding = true;
  bool log_encoding = true;
  bool layout_order = true;
  bool extra_features = true;
  bool analytic_prior = true;

  bool operator==(const GraphOptions&) const = default;
};

struct Machine;

// What the switches come to. Each field means one thing, and the graph, the costs and the features read only these.
struct Recipe {
  explicit Recipe(const GraphOptions& options = {});

  const Machine* machine;
  bool is_kernel;  // The program is one kernel, and its config is a tile.

  bool link_nodes;         // Each layout-preserving chain is a node between its two ends.
  bool instruction_edges;  // Instructions hear their operands and users.
  bool pin_copy_nodes;     // The copy to or from a pin is a node,
  bool arithmetic_nodes;   // and so are the multiplications of a dot or a convolution.
  bool folds_transposes;   // A transpose next to a dot is part of the dot.
  int radius;              // Instructions this many hops from a configurable one are kept, or kKeepAll.
  int max_degree;          // A node hears from at most this many neighbours in each direction.

  bool scales_costs;  // The network scales an analytic cost, and does not predict from nothing.

  bool hides_idle_pins;    // Features leave out the pins that the analytic cost ignores.
  bool cost_features;      // The analytic terms.
  bool link_features;      // A link's ends and chain.
  bool raw_features;       // TpuGraphs' 140 node features and its 18 or 24 config features.
  bool minus_one_padding;  // The raw lists of dimension numbers are padded with -1 in place of 0.
  bool log_encoding;       // Sizes enter as logarithms.
  bool layout_order;       // Each tensor's sizes in the order of its layout.
  bool extra_features;     // Dimension roles, padding, matrix-unit use and layout mismatches.
};

}  // namespace hlorank::v1
