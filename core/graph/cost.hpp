#pragma once

#include <array>

#include "graph/layouts.hpp"
#include "graph/node_class.hpp"
#include "graph/options.hpp"
#include "graph/plan.hpp"
#include "hlo/module.hpp"

// The analytic cost models, in simulated nanoseconds. The network learns a factor for each term.

namespace hlorank {

// Of an instruction: its arithmetic, then the traffic of each tensor. Of a link: its chain, then each of its copies.
// Of a tiled kernel: arithmetic, traffic, the overhead of its steps, and filling and draining the pipeline.
using CostTerms = std::array<float, kCostTerms>;

CostTerms cost_terms(const GraphOptions& options, const NodeClass& node, const Choice& choice);

// For an instruction that is not in the graph.
double unmodelled_cost(Target target, const Instruction& instruction);

// The layouts that a link's tensor takes in turn, in the consumer's dimension numbers: as the producer leaves it, under
// the producer's pin, under the consumer's pin, and as the consumer needs it. A copy lies between any two that differ.
struct Route {
  static constexpr int kCopies = 3;

  std::array<Layout, kCopies + 1> layouts;
  std::array<bool, kCopies> copies{};
  const Tensor* tensor = nullptr;  // The consumer's.
  double bytes = 0;                // Of the smaller end, where a copy is cheapest.

  Move move(int copy) const { return move_between(tensor->dims, layouts[copy], tensor->dims, layouts[copy + 1]); }
};

Route route_of(Target target, const NodeClass& link, const NodePins& pins);

// Whether a reshape has to move data.
bool reshape_copies(Target target, const NodeClass& reshape, const NodePins& pins);

}  // namespace hlorank
