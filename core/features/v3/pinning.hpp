#pragma once

#include "features/v2/simplify.hpp"
#include "features/v3/loop_nest.hpp"

namespace hlorank::v3 {

// The program with a value for each pin, without what is equal or unused, and row-major wherever nothing is stated.
// A value in any other order is marked as chosen, even where only dimensions of size 1 move.
v2::Simplified with_pins(const v2::Lowered& lowered, const v2::Choices& choices);

}  // namespace hlorank::v3
