#pragma once

#include "features/v3/loop_nest.hpp"

namespace hlorank::v3 {

// Marks more values as stored. The others are computed again in each kernel that needs them.
void choose_buffers(Flow& flow);

}  // namespace hlorank::v3
