#pragma once

#include <vector>

#include "features/v3/loop_nest.hpp"

// What XLA:CPU hands to a library, and the orders that a library takes.
namespace hlorank::v3 {

// By value: the output of the library call that it is part of, or -1. A large reduction takes its elementwise
// neighbours with it, unless a pin orders them or they have three operands.
std::vector<int> library_calls(const Flow& flow);

// A dot with a vector takes its operands as a library would, but the compiler writes its loops.
bool is_looped_dot(const Value& value);

// A product of a narrow type that runs in f32, between conversions.
bool is_widened(const Value& value);

bool is_broadcast(const Flow& flow, int index);
bool is_transpose(const Flow& flow, int index);

// From minor to major, in the operand's axes.
Axes operand_order(const Flow& flow, int product, const Edge& edge);
Axes result_order(const Flow& flow, int product);

}  // namespace hlorank::v3
