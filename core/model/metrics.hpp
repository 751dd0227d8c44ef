#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace hlorank {

struct Metrics {
  size_t timed = 0;
  std::optional<double> kendall_tau;  // Tau-b; absent where either order is constant.
  std::optional<double> ordered_pair_accuracy;
  double top1_slowdown = 0;  // As fractions: 0.02 is 2% slower than the fastest.
  double top5_slowdown = 0;
  double top10_slowdown = 0;
};

// Configs with a runtime of 0 are untimed, and left out. Takes n log n time.
Metrics metrics_of(std::span<const double> scores, std::span<const double> runtimes);

}  // namespace hlorank
