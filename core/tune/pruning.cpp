#include "tune/pruning.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/sort.hpp"
#include "tune/like_changes.hpp"

namespace hlorank {
namespace {

constexpr size_t kBest = 4;
constexpr size_t kMostGroups = 48;
constexpr double kPrice = 0.005;
constexpr double kPriceOutsideSource = 0.02;

}  // namespace

Pruning::Pruning(const ConfigSet& configs, std::span<const double> log_costs, const Program& program,
                 const Guide& guide)
    : sections_(configs.sections()), program_(program), guide_(guide) {
  for (size_t config = 0; config < configs.size(); ++config) {
    entries_.push_back({configs.config(config), log_costs[config]});
  }
}

Pruning::Entry* Pruning::next_to_prune() {
  std::multimap<double, Entry*> gainers;
  for (Entry& entry : entries_) {
    if (entry.log_cost < entries_[0].log_cost - kPrice) gainers.emplace(entry.log_cost, &entry);
  }
  std::set<uint64_t> better;
  for (const auto& [log_cost, entry] : gainers) {
    if (better.size() == kBest) break;
    if (!entry->is_pruned) return entry;
    better.insert(hash_of(entry->config));
  }
  return nullptr;
}

std::vector<Pruning::Group> Pruning::groups_of(const Config& config, size_t most) const {
  ConfigSet alone(sections_);
  const auto class_of = [&](size_t column) { return guide_.class_of(column); };
  std::vector<Group> groups;
  for (const std::vector<Alteration>& changes : like_changes(program_, {&alone, alone.add(config)}, class_of)) {
    Group& group = groups.emplace_back();
    group.price = changes[0].obstacle.empty() ? kPrice : kPriceOutsideSource;
    for (const Alteration& change : changes) {
      group.slots.push_back(change.slot);
      group.stake += guide_.stake({change.slot, change.slot.in(config[change.slot.column])[0]});
    }
  }
  sort_stably(groups, std::greater(), &Group::stake);
  for (; groups.size() > most; groups.pop_back()) {
    Group& rest = groups[most - 1];
    rest.slots.insert(rest.slots.end(), groups.back().slots.begin(), groups.back().slots.end());
    rest.price = std::max(rest.price, groups.back().price);
  }
  return groups;
}

Config Pruning::without_groups(std::span<const Group> groups) const {
  Config config = current_->config;
  for (const Group& group : groups) {
    for (const Slot slot : group.slots) config = without(std::move(config), slot);
  }
  return config;
}

ConfigSet Pruning::plan(size_t most) {
  ConfigSet batch(sections_);
  while (!is_joint_) {
    current_ = most < 4 ? nullptr : next_to_prune();
    if (current_ == nullptr) return batch;
    current_->is_pruned = true;
    groups_ = groups_of(current_->config, std::min(kMostGroups, most / 2));
    if (groups_.size() > 1) break;
  }
  for (size_t place = 0; place < groups_.size(); ++place) {
    batch.add(without_groups(std::span(groups_).first(place + 1).last(is_joint_ ? place + 1 : 1)));
  }
  return batch;
}

void Pruning::judge(std::span<const double> log_costs) {
  if (!is_joint_) {
    for (size_t place = 0; place < groups_.size(); ++place) groups_[place].loss = log_costs[place] - current_->log_cost;
    std::erase_if(groups_, [](const Group& group) { return !(group.loss < group.price); });
    sort_stably(groups_, {}, [](const Group& group) { return group.loss - group.price; });
    is_joint_ = !groups_.empty();
    return;
  }
  is_joint_ = false;
  size_t dropped = 0;
  double best = current_->log_cost;
  double saved = 0;
  for (size_t place = 0; place < groups_.size(); ++place) {
    saved += groups_[place].price;
    if (!(log_costs[place] - saved < best)) continue;
    best = log_costs[place] - saved;
    dropped = place + 1;
  }
  if (dropped == 0) return;
  current_->config = without_groups(std::span(groups_).first(dropped));
  current_->log_cost = log_costs[dropped - 1];
}

ConfigSet Pruning::result(std::vector<double>& log_costs) const {
  ConfigSet configs(sections_);
  log_costs.clear();
  std::set<uint64_t> seen;
  for (const Entry& entry : entries_) {
    if (!seen.insert(hash_of(entry.config)).second) continue;
    configs.add(entry.config);
    log_costs.push_back(entry.log_cost);
  }
  return configs;
}

}  // namespace hlorank
