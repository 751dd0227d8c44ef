#include "nn/adamw.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hlorank {
namespace {

constexpr float kMeanDecay = 0.9F;
constexpr float kSquareDecay = 0.99F;
constexpr float kEpsilon = 1e-8F;
constexpr double kLeastRate = 0.02;  // Of the peak.

// The moments of a rarely used weight would decay into denormal numbers, which are slow.
float flushed(float value) { return std::abs(value) < 1e-30F ? 0 : value; }

}  // namespace

double learning_rate_at(const AdamWOptions& options, double progress) {
  const double past_peak = std::min(progress, 1.0) - options.warm_up;
  const double height = past_peak < 0
                            ? progress / options.warm_up
                            : (1 + std::cos(std::numbers::pi * past_peak / std::max(1 - options.warm_up, 1e-9))) / 2;
  return options.learning_rate * std::lerp(kLeastRate, 1.0, height);
}

double clip_gradient(std::span<float> gradient, double max_norm) {
  double squares = 0;
  for (const float slope : gradient) squares += static_cast<double>(slope) * slope;
  const double norm = std::sqrt(squares);
  if (max_norm > 0 && norm > max_norm) {
    const auto factor = static_cast<float>(max_norm / norm);
    for (float& slope : gradient) slope *= factor;
  }
  return norm;
}

void adamw_step(const AdamWOptions& options, double progress, std::span<const float> gradient, Weights& weights,
                AdamWState& state, size_t first_weight) {
  const auto steps = static_cast<double>(++state.steps);
  const double rate = learning_rate_at(options, progress);
  const auto stride =
      static_cast<float>(rate * std::sqrt(1 - std::pow(kSquareDecay, steps)) / (1 - std::pow(kMeanDecay, steps)));
  // Early on the average has a short memory, or a short run would return mostly its first weights.
  const auto pull = static_cast<float>(1 - std::min(options.average_decay, (steps - 1) / (steps + 9)));

  for (const Parameter& parameter : weights.parameters) {
    if (!parameter.trained || parameter.offset < first_weight) continue;
    const auto kept = static_cast<float>(parameter.decays ? 1 - rate * options.weight_decay : 1);
    for (size_t i = parameter.offset; i < parameter.offset + parameter.size(); ++i) {
      state.mean[i] = flushed(kMeanDecay * state.mean[i] + (1 - kMeanDecay) * gradient[i]);
      state.square[i] = flushed(kSquareDecay * state.square[i] + (1 - kSquareDecay) * gradient[i] * gradient[i]);
      weights.values[i] = kept * weights.values[i] - stride * state.mean[i] / (std::sqrt(state.square[i]) + kEpsilon);
      state.average[i] += pull * (weights.values[i] - state.average[i]);
    }
  }
}

}  // namespace hlorank
