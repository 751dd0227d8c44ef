#pragma once

#include <cstddef>
#include <vector>

#include "features/v2/flow.hpp"

namespace hlorank::v2 {

struct Extent {
  int products = 0;  // No way goes on past so many.
  size_t values = 0;
};

// The values with a layout that are nearest to one, itself first.
std::vector<int> surroundings_of(const Flow& flow, int start, Extent extent);

// Whether a value serves all layers, as a mask does, and so is no way from one to another.
bool is_hub(const Flow& flow, int index);

}  // namespace hlorank::v2
