#pragma once

#include <cstddef>
#include <vector>

#include "nn/steps.hpp"

namespace hlorank {

// One step on a run of its level's rows. A value of the same level points at the run's first row, and one of the level
// below at row 0.
struct LayerCall {
  const Step* step = nullptr;
  const Weights* weights = nullptr;
  const Plan* plan = nullptr;
  size_t first_row = 0;
  size_t rows = 0;
  const float* x = nullptr;
  size_t x_columns = 0;
  const float* z = nullptr;
  bool z_is_below = false;
};

// The gradients of a whole level. Those of x and z are added to, and that of y may be overwritten.
struct LayerGradients {
  float* y = nullptr;
  float* x = nullptr;  // Null where nothing before it is trained.
  float* z = nullptr;
  float* weights = nullptr;
};

// A dense step's weights as its forward pass reads them; empty for other steps.
std::vector<float> pack_weights(const Step& step, const Weights& weights);

void layer_forward(const LayerCall& call, const float* packed_weights, float* y);
void layer_backward(const LayerCall& call, const float* y, const LayerGradients& gradients);

}  // namespace hlorank
