#include "model/v2/windows.hpp"

#include <algorithm>
#include <numeric>

#include "base/hash.hpp"

namespace hlorank::v2 {
namespace {

constexpr Extent kWindow = {2, 128};
constexpr Extent kCore = {1, 12};  // Changes whose cores meet are forecast together.
constexpr size_t kLeastValuesPerChange = 24;
constexpr size_t kLeastValuesPerGroup = 48;
constexpr size_t kMostRemembered = size_t{1} << 15;

}  // namespace

Windows::Windows(Workshop& workshop, const Simplified& by_default)
    : workshop_(workshop),
      by_default_(by_default),
      cutter_(workshop.lowered),
      cores_{workshop.lowered.flow, kCore},
      surroundings_{workshop.lowered.flow, kWindow} {}

const std::vector<int>& Windows::Surroundings::of(int value) {
  if (known.size() > kMostRemembered) known.clear();
  std::vector<int>& members = known[value];
  if (members.empty()) members = surroundings_of(flow, value, extent);
  return members;
}

std::optional<double> Windows::added_us(std::span<const Change> changes, ConfigRef config, float* node_costs) {
  const size_t values = workshop_.lowered.flow.values.size();
  if (changes.size() * kLeastValuesPerChange > values) return std::nullopt;
  const std::vector<std::vector<Change>> groups = groups_of(changes);
  if (groups.size() * kLeastValuesPerGroup > values) return std::nullopt;
  double total_us = 0;
  for (const std::vector<Change>& group : groups) total_us += added_by(group, config, node_costs);
  return total_us;
}

std::vector<std::vector<Windows::Change>> Windows::groups_of(std::span<const Change> changes) {
  std::vector<size_t> leaders(changes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](size_t place) {
    while (leaders[place] != place) place = leaders[place] = leaders[leaders[place]];
    return place;
  };
  std::unordered_map<int, size_t> claims;  // By value.
  for (size_t place = 0; place < changes.size(); ++place) {
    for (const int value : cores_.of(changes[place].value))
      leaders[leader_of(place)] = leader_of(claims.try_emplace(value, place).first->second);
  }
  std::vector<std::vector<Change>> groups(changes.size());
  for (size_t place = 0; place < changes.size(); ++place) groups[leader_of(place)].push_back(changes[place]);
  std::erase_if(groups, [](const std::vector<Change>& group) { return group.empty(); });
  return groups;
}

void Windows::keep_default_layout(Value& value, int source) const {
  const View& view = by_default_.views[source];
  value.is_fixed = view.value >= 0 && view.to.size() == value.rank;
  if (!value.is_fixed) return;
  value.layout = by_default_.flow[view.value].layout;
  value.layout.order = value.layout.order.then(view.to);
}

Piece Windows::piece_round(std::span<const Change> group) {
  std::vector<int> members;
  for (const Change& change : group) {
    const std::vector<int>& own = surroundings_.of(change.value);
    members.insert(members.end(), own.begin(), own.end());
  }
  std::ranges::sort(members);
  members.erase(std::ranges::unique(members).begin(), members.end());
  Piece piece = cutter_.cut(members);
  Flow& flow = piece.lowered.flow;
  for (const int input : piece.inputs) keep_default_layout(flow[input], piece.source_of(input));
  for (int result = flow.size() - piece.outputs; result < flow.size(); ++result) {
    const bool is_product = flow[flow.operands(result)[0].source].is(Kind::kProduct);
    if (!is_product) keep_default_layout(flow[result], piece.source_of(result));
  }
  return piece;
}

double Windows::added_by(std::span<const Change> group, ConfigRef config, float* node_costs) {
  if (windows_.size() > kMostRemembered) windows_.clear();
  if (known_.size() > kMostRemembered) known_.clear();
  uint64_t hash = 0;
  for (const Change& change : group) hash = hash_with(hash, change.value);
  const auto [found, is_new] = windows_.try_emplace(hash);
  Window& window = found->second;
  std::optional<Piece> piece;
  if (is_new) {
    piece = piece_round(group);
    window = {likeness_of(*piece), piece->sources};
    std::unordered_map<int, int> sites;
    for (int site = 0; const int source : window.sources) sites[source] = site++;
    for (const Change& change : group) {
      if (sites.contains(change.value)) window.seats.push_back({change.column, sites[change.value]});
    }
  }
  const auto times_with = [&](std::span<const Seat> seats) -> const PieceTimes& {
    const auto [entry, is_unknown] = known_.try_emplace(hash_with_choices(window.likeness, seats, config));
    if (is_unknown && !piece) piece = piece_round(group);
    if (is_unknown && piece) entry->second = workshop_.time(*piece, seats, config);
    return entry->second;
  };
  const PieceTimes& before = times_with({});
  const PieceTimes& after = times_with(window.seats);
  if (node_costs != nullptr) {
    add_times(before, window.sources, -1, node_costs);
    add_times(after, window.sources, 1, node_costs);
  }
  return after.time_us - before.time_us;
}

}  // namespace hlorank::v2
