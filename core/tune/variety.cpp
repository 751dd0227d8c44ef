#include "tune/variety.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace hlorank {
namespace {

constexpr size_t kCandidates = 48;
constexpr size_t kLeastCandidates = 33;
constexpr size_t kTop = 10;
constexpr double kTopDistance = 0.2;
// No model here resolves a smaller gain, so such a config is only the default with idle pins.
constexpr double kLeastGain = 0.005;

}  // namespace

double config_distance(const ConfigSet& configs, size_t first, size_t second, std::span<const double> weights) {
  double distance = 0;
  for (size_t column = 0; column < configs.columns(); ++column) {
    if (configs.choice(first, column) != configs.choice(second, column)) distance += weights[column];
  }
  return distance;
}

std::vector<uint32_t> varied_configs(const ConfigSet& configs, std::span<const double> log_costs,
                                     std::span<const double> weights) {
  std::vector<uint32_t> order(configs.size() - 1);
  std::iota(order.begin(), order.end(), 1U);
  std::erase_if(order, [&](uint32_t config) { return !std::isfinite(log_costs[config]); });
  std::ranges::stable_sort(order, {}, [&](uint32_t config) { return log_costs[config]; });

  std::vector<uint32_t> material = order;
  std::erase_if(material, [&](uint32_t config) {
    return log_costs[config] < log_costs[0] && log_costs[config] > log_costs[0] - kLeastGain;
  });
  if (material.size() >= kLeastCandidates) order = std::move(material);

  // The bar comes down until enough pass it; at 0 every config does.
  for (double bar = kTopDistance;; bar = bar > 1e-3 ? bar / 2 : 0) {
    std::vector<uint32_t> chosen{0};
    for (const uint32_t config : order) {
      const bool is_top = chosen.size() <= kTop;
      const auto is_near = [&](uint32_t other) {
        // The default is no reason to drop the best config, however few its pins.
        if (other == 0 && log_costs[config] < log_costs[0] && chosen.size() == 1) return false;
        return bar > 0 &&
               (log_costs[other] == log_costs[config] || config_distance(configs, config, other, weights) < bar);
      };
      if (chosen.size() < kCandidates && !(is_top && std::ranges::any_of(chosen, is_near))) chosen.push_back(config);
    }
    if (chosen.size() >= kLeastCandidates || bar == 0) return chosen;
  }
}

}  // namespace hlorank
