#pragma once

#include <span>
#include <vector>

#include "tune/climb.hpp"

namespace hlorank {

// For each of the best few classes of column that a single pin helped, that pin on the whole class. `trials` are of
// the blank config, the best first.
std::vector<Edit> repeated_in_like_columns(std::span<const Trial* const> trials, const Spaces& spaces,
                                           const Guide& guide);

}  // namespace hlorank
