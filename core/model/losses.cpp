#include "model/losses.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>

namespace hlorank {
namespace {

constexpr double kLeastSpread = 0.002;

Loss zero_loss(size_t configs) { return {.gradient = std::vector<double>(configs)}; }

Loss mean_over(size_t terms, Loss sum) {
  const auto count = static_cast<double>(std::max<size_t>(terms, 1));
  sum.value /= count;
  for (double& slope : sum.gradient) slope /= count;
  return sum;
}

double log_add_exp(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

double spread_of(std::span<const double> log_runtimes) {
  if (log_runtimes.empty()) return kLeastSpread;
  std::vector<double> sorted(log_runtimes.begin(), log_runtimes.end());
  std::ranges::sort(sorted);
  double distance = 0;
  for (const double value : sorted) distance += std::abs(value - sorted[sorted.size() / 2]);
  return std::max(distance / static_cast<double>(sorted.size()), kLeastSpread);
}

Loss pairwise_hinge(std::span<const double> log_costs, std::span<const double> log_runtimes, double margin) {
  Loss loss = zero_loss(log_costs.size());
  const double slope = 1 / margin;
  size_t pairs = 0;
  for (size_t i = 0; i < log_costs.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const int order = (log_runtimes[i] > log_runtimes[j]) - (log_runtimes[i] < log_runtimes[j]);
      if (order == 0) continue;
      ++pairs;
      const double shortfall = 1 - order * slope * (log_costs[i] - log_costs[j]);
      if (shortfall <= 0) continue;
      loss.value += shortfall;
      loss.gradient[i] -= order * slope;
      loss.gradient[j] += order * slope;
    }
  }
  return mean_over(pairs, loss);
}

// The likelihood of picking the configs one by one, fastest first. All sums are kept as logarithms, so none overflows.
Loss list_mle(std::span<const double> log_costs, std::span<const double> log_runtimes, double temperature) {
  const size_t count = log_costs.size();
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::stable_sort(order, {}, [&](size_t config) { return log_runtimes[config]; });
  const auto merit = [&](size_t place) { return -log_costs[order[place]] / temperature; };
  constexpr double kLogZero = -std::numeric_limits<double>::infinity();

  Loss loss = zero_loss(count);
  std::vector<double> remaining(count + 1, kLogZero);
  for (size_t place = count; place-- > 0;) remaining[place] = log_add_exp(remaining[place + 1], merit(place));
  double inverses = kLogZero;
  for (size_t place = 0; place < count; ++place) {
    loss.value += remaining[place] - merit(place);
    inverses = log_add_exp(inverses, -remaining[place]);
    loss.gradient[order[place]] = (1 - std::exp(merit(place) + inverses)) / temperature;
  }
  return mean_over(count, loss);
}

Loss centred_huber(std::span<const double> log_costs, std::span<const double> log_runtimes, double unit) {
  const auto count = static_cast<double>(log_costs.size());
  double offset = 0;
  for (size_t i = 0; i < log_costs.size(); ++i) offset += (log_costs[i] - log_runtimes[i]) / count;

  Loss loss = zero_loss(log_costs.size());
  double mean_slope = 0;
  for (size_t i = 0; i < log_costs.size(); ++i) {
    const double error = (log_costs[i] - log_runtimes[i] - offset) / unit;
    const double bounded = std::clamp(error, -1.0, 1.0);
    loss.value += bounded * (error - bounded / 2);
    loss.gradient[i] = bounded / unit;
    mean_slope += loss.gradient[i] / count;
  }
  for (double& slope : loss.gradient) slope -= mean_slope;
  return mean_over(log_costs.size(), loss);
}

Loss training_loss(const LossOptions& options, std::span<const double> log_costs, std::span<const double> log_runtimes,
                   double spread) {
  const double scale = options.scale * (options.relative ? spread : 1);
  Loss loss = (options.ranking == RankingLoss::kHinge ? pairwise_hinge : list_mle)(log_costs, log_runtimes, scale);
  if (options.regression == 0) return loss;

  const Loss regression = centred_huber(log_costs, log_runtimes, options.relative ? spread : scale);
  loss.value += options.regression * regression.value;
  for (size_t i = 0; i < log_costs.size(); ++i) loss.gradient[i] += options.regression * regression.gradient[i];
  return loss;
}

}  // namespace hlorank
