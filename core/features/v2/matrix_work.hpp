#pragma once

#include "features/v2/flow.hpp"
#include "targets/chips.hpp"

namespace hlorank::v2 {

// A product as the matrix unit does it. One operand is held there, and the other streams past it, eight rows at a time.
struct MatrixWork {
  int value = -1;
  double lanes = 1;  // The sizes in the result's lanes, which the held operand has,
  double sublanes = 1;
  double depth = 1;  // and of the contraction.
  double taps = 1;   // Further sums for each element of the result.
  bool holds_left = false;
  double cycles = 0;           // With short contractions of several taps side by side,
  double unpacked_cycles = 0;  // and one after the other.
};

MatrixWork matrix_work_of(const Flow& flow, int product, const Chip& chip);

}  // namespace hlorank::v2
