#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "nn/steps.hpp"

namespace hlorank {

struct AdamWOptions {
  double learning_rate = 3e-3;  // At its peak.
  double weight_decay = 0.05;
  double warm_up = 0.05;        // The share of the run over which the rate rises. It then falls along a cosine.
  double average_decay = 0.99;  // Of the running average of the weights; 0 makes it the latest weights.
};

// The vectors are laid out as the weights are.
struct AdamWState {
  uint64_t steps = 0;
  std::vector<float> mean;
  std::vector<float> square;
  std::vector<float> average;

  AdamWState() = default;
  explicit AdamWState(const Weights& weights)
      : mean(weights.values.size()), square(weights.values.size()), average(weights.values) {}
};

// `progress` runs from 0 to 1, and may count steps or time.
double learning_rate_at(const AdamWOptions& options, double progress);

// Shortens the gradient to `max_norm`, unless that is 0. Returns its length before.
double clip_gradient(std::span<float> gradient, double max_norm);

// The weights before `first_weight` are left as they are.
void adamw_step(const AdamWOptions& options, double progress, std::span<const float> gradient, Weights& weights,
                AdamWState& state, size_t first_weight = 0);

}  // namespace hlorank
