#pragma once

#include <span>
#include <vector>

#include "features/v2/flow.hpp"

namespace hlorank::v2 {

// Values that are computed together. One that is not stored may be computed again in several kernels.
struct Fused {
  std::vector<int> members;  // Ascending.
  std::vector<int> outputs;
};

// Marks the values by the outputs of the fusion network, a row for each, and forms the kernels.
std::vector<Fused> fuse(Flow& flow, std::span<const float> outputs);

// The kernels that a compiled program states.
std::vector<Fused> stated_kernels(const Flow& flow);

// If the kernel only changes a layout, the copy that does it; else -1.
int lone_copy(const Flow& flow, const Fused& kernel);

// The value that a kernel's time is put down to.
const Value& owner_of(const Flow& flow, const Fused& kernel);

// The value whose buffer this one names.
int buffer_of(const Flow& flow, int index);

}  // namespace hlorank::v2
