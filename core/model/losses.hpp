#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hlorank {

enum class RankingLoss : uint8_t { kHinge, kListMle };

struct LossOptions {
  RankingLoss ranking = RankingLoss::kHinge;
  double scale = 0.3;       // The hinge's margin, or ListMLE's temperature.
  bool relative = true;     // Whether the scale counts in the program's spread, or in plain log cost.
  double regression = 0.3;  // The weight of the term that keeps differences of scores true as log ratios.
};

struct Loss {
  double value = 0;
  std::vector<double> gradient;  // By config, with respect to its log cost.
};

// The mean distance of log runtimes from their median, with a floor at the size of timing noise.
double spread_of(std::span<const double> log_runtimes);

// Each is a mean over pairs or configs, and ignores a shift of all the log costs.
Loss pairwise_hinge(std::span<const double> log_costs, std::span<const double> log_runtimes, double margin);
Loss list_mle(std::span<const double> log_costs, std::span<const double> log_runtimes, double temperature);
Loss centred_huber(std::span<const double> log_costs, std::span<const double> log_runtimes, double unit);

// The mix that the options ask for, on some configs of a program with this spread.
Loss training_loss(const LossOptions& options, std::span<const double> log_costs, std::span<const double> log_runtimes,
                   double spread);

}  // namespace hlorank
