#pragma once

#include "features/v2/flow.hpp"

// The compiler fills a convolution's short batch with eight parts of one side of its image, and keeps that shape
// through the elementwise operations and windows that follow.
namespace hlorank::v2 {

// Marks those values, and gives them their new sizes.
void respace(Flow& flow);

// Whether it is the copy that cuts an image into parts.
bool starts_respacing(const Flow& flow, int index);

// With the sizes that the program gives it, to be shown.
Value as_written(Value value);

// What the first of them reads, from this edge's source.
Value respaced_operand(const Flow& flow, int convolution, const Edge& edge);

}  // namespace hlorank::v2
