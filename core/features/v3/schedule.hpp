#pragma once

#include <vector>

#include "features/v2/kernels.hpp"
#include "features/v2/lowering.hpp"
#include "features/v3/loop_nest.hpp"

namespace hlorank::v3 {

// The kernels that XLA:CPU runs. Each has one output; only a library's lists its other members.
struct Schedule {
  Flow flow;
  std::vector<v2::Fused> kernels;
  std::vector<LoopNest> nests;  // By kernel. That of a library is empty.
};

// It adds a copy wherever a library, a loop or a result needs a buffer, and fuses all else into its users.
// The products of `pinned` get their layouts.
Schedule predicted_schedule(Flow& pinned);

// Of an optimised module whose root is its only kernel.
Schedule stated_schedule(const Module& module);

}  // namespace hlorank::v3
