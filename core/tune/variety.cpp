#include "tune/variety.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/sort.hpp"

namespace hlorank {
namespace {

constexpr size_t kCandidates = 48;
constexpr size_t kLeastCandidates = 33;
constexpr size_t kTop = 10;
constexpr double kTopDistance = 0.45;
constexpr int kBetsOnOneTensor = 3;
constexpr double kLeastStake = 0.2;  // Of the largest, for a config without a clear gain.
// No model here resolves a smaller gain, so such a config is only the default with idle pins.
constexpr double kLeastGain = 0.005;
constexpr double kClearGain = 0.02;

struct Bet {
  struct Staked : Pin {
    double stake;
  };
  std::vector<Staked> pins;  // By slot.
  double stake = 0;
};

Bet bet_of(ConfigRef config, const Spaces& spaces, const Guide& guide) {
  Bet bet;
  for (uint32_t column = 0; column < spaces.columns(); ++column) {
    for (const Pin& pin : spaces.pins(column, config.choice(column))) {
      bet.pins.push_back({pin, guide.stake(pin)});
      bet.stake += bet.pins.back().stake;
    }
  }
  return bet;
}

// The share of the larger bet that the other does not make too.
double distance(const Bet& first, const Bet& second) {
  double common = 0;
  auto other = second.pins.begin();
  for (const Bet::Staked& pin : first.pins) {
    while (other != second.pins.end() && other->slot < pin.slot) ++other;
    if (other != second.pins.end() && other->slot == pin.slot && other->value == pin.value) common += pin.stake;
  }
  return 1 - common / std::max({first.stake, second.stake, 1e-9});
}

}  // namespace

std::vector<uint32_t> varied_configs(const ConfigSet& configs, std::span<const double> log_costs, const Spaces& spaces,
                                     const Guide& guide) {
  std::vector<uint32_t> order(configs.size() - 1);
  std::iota(order.begin(), order.end(), 1U);
  std::erase_if(order, [&](uint32_t config) { return !std::isfinite(log_costs[config]); });
  sort_stably(order, {}, [&](uint32_t config) { return log_costs[config]; });
  const auto gain = [&](uint32_t config) { return log_costs[0] - log_costs[config]; };

  std::vector<uint32_t> material = order;
  std::erase_if(material, [&](uint32_t config) { return gain(config) > 0 && gain(config) < kLeastGain; });
  if (material.size() >= kLeastCandidates) order = std::move(material);

  std::vector<Bet> bets;
  bets.reserve(configs.size());
  for (size_t config = 0; config < configs.size(); ++config) bets.push_back(bet_of({&configs, config}, spaces, guide));

  // The bar comes down until enough pass it; at 0 every config does.
  for (double bar = 1;; bar = bar > 0.01 ? bar / 2 : 0) {
    std::vector<uint32_t> chosen{0};
    std::map<Slot, int> bets_on;
    const auto adds_variety = [&](uint32_t config) {
      const Bet& bet = bets[config];
      if (bar == 0 || bet.pins.empty()) return true;
      if (gain(config) < kClearGain && bet.stake < bar * kLeastStake * guide.largest_stake() &&
          !(chosen.size() == 1 && gain(config) > 0))
        return false;
      const auto is_near = [&](uint32_t other) {
        return log_costs[other] == log_costs[config] || distance(bet, bets[other]) < bar * kTopDistance;
      };
      if (std::ranges::any_of(chosen, is_near)) return false;
      const Bet::Staked& main = *std::ranges::max_element(bet.pins, {}, &Bet::Staked::stake);
      return main.stake < bet.stake / 2 || ++bets_on[main.slot] * bar <= kBetsOnOneTensor;
    };
    for (const uint32_t config : order) {
      if (chosen.size() < kCandidates && (chosen.size() > kTop || adds_variety(config))) chosen.push_back(config);
    }
    if (chosen.size() >= kLeastCandidates || bar == 0) return chosen;
  }
}

}  // namespace hlorank
