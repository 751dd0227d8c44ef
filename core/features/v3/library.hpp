#pragma once

#include <vector>

#include "features/v3/loop_nest.hpp"

// What XLA:CPU hands to a library, and the orders that a library takes.
namespace hlorank::v3 {

// By value: the output of the library call that it is part of, or -1. A large reduction takes its elementwise
// neighbours with it.
std::vector<int> library_calls(const Flow& flow);

bool is_broadcast(const Flow& flow, int index);
bool is_transpose(const Flow& flow, int index);

// From minor to major, in the operand's axes.
Axes operand_order(const Flow& flow, int product, const Edge& edge);
Axes result_order(const Flow& flow, int product);

}  // namespace hlorank::v3
