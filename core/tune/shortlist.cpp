#include "tune/shortlist.hpp"

#include <algorithm>

#include "tune/repeats.hpp"

namespace hlorank {
namespace {

constexpr size_t kBestTrialsPerRound = 8;
constexpr size_t kSinglePinsPerSlot = 3;
constexpr double kMostColumnsFilled = 24;
constexpr size_t kMaxStoredChoices = size_t{4} << 20;

}  // namespace

void Shortlist::note(const Config& config, const Outcome& outcome) {
  if (std::ranges::all_of(config, &Choice::empty)) {
    for (const Trial* trial : outcome.trials) note_single_pin(*trial);
  }
  if (bases_.empty()) repeats_ = repeated_in_like_columns(outcome.trials, spaces_, guide_);
  if (bases_.empty() || bases_.back() != config) bases_.push_back(config);
  const size_t base = bases_.size() - 1;
  for (const Trial* trial : std::span(outcome.trials).first(std::min(outcome.trials.size(), kBestTrialsPerRound))) {
    best_trials_.emplace(outcome.cost + trial->change, Entry{base, trial->edit});
  }
  steps_.push_back({base, outcome.side_step});
  if (!outcome.step.empty()) steps_.push_back({base, outcome.step});
  // A long search on a large graph forgets its worst entries before it runs out of memory.
  if (bases_.size() * config.size() > kMaxStoredChoices && bases_.size() > 2) forget_worse_half();
}

void Shortlist::note_single_pin(const Trial& trial) {
  const auto& [column, choice] = *trial.edit.begin();
  const std::vector<Pin> pins = spaces_.pins(column, choice);
  if (trial.edit.size() != 1 || pins.size() != 1 || guide_.stake(pins[0]) < guide_.largest_stake() / 8) return;
  auto& tried = single_pins_[pins[0].slot];
  tried.emplace(trial.change, choice);
  if (tried.size() > kSinglePinsPerSlot) tried.erase(std::prev(tried.end()));
}

// The best single pins of each large tensor, even those that seem to lose: that is where the model misses gains.
std::vector<Edit> Shortlist::single_pins() const {
  std::multimap<double, Edit> by_change;
  for (const auto& [slot, tried] : single_pins_) {
    for (const auto& [change, choice] : tried) by_change.emplace(change, Edit{{slot.column, choice}});
  }
  std::vector<Edit> edits;
  edits.reserve(by_change.size());
  for (auto& [change, edit] : by_change) edits.push_back(std::move(edit));
  return edits;
}

void Shortlist::forget_worse_half() {
  std::vector<bool> kept(bases_.size());
  size_t count = 0;
  for (const auto& [cost, entry] : best_trials_) {
    if (kept[entry.base] || count == bases_.size() / 2) continue;
    kept[entry.base] = true;
    ++count;
  }
  std::vector<size_t> renumbered(bases_.size());
  std::vector<Config> bases;
  for (size_t base = 0; base < bases_.size(); ++base) {
    renumbered[base] = bases.size();
    if (kept[base]) bases.push_back(std::move(bases_[base]));
  }
  bases_ = std::move(bases);
  std::erase_if(steps_, [&](const Entry& entry) { return !kept[entry.base]; });
  std::erase_if(best_trials_, [&](const auto& best) { return !kept[best.second.base]; });
  for (Entry& entry : steps_) entry.base = renumbered[entry.base];
  for (auto& [cost, entry] : best_trials_) entry.base = renumbered[entry.base];
}

ConfigSet Shortlist::finalists(const Config& last, size_t count, Random& random) const {
  ConfigSet batch(spaces_.sections());
  std::set<uint64_t> seen;
  const auto add = [&](const Config& base, const Edit& edit, size_t limit) {
    if (batch.size() >= limit) return;
    const Config config = edited(base, edit);
    if (seen.insert(hash_of(config)).second) batch.add(config);
  };
  const Config blank(last.size());
  add(blank, {}, count);
  add(last, {}, count);
  if (!best_trials_.empty()) {
    const Entry& best = best_trials_.begin()->second;
    add(bases_[best.base], {}, count);
    add(bases_[best.base], best.edit, count);
  }
  Edit together;
  for (const Edit& edit : repeats_) {
    together.insert(edit.begin(), edit.end());
    add(blank, edit, count / 2);
    add(blank, together, count / 2);
  }
  add(last, together, count);
  const std::vector<Edit> singles = single_pins();
  for (const Edit& edit : singles) add(blank, edit, count / 4);
  for (const Entry& entry : steps_) add(bases_[entry.base], entry.edit, count / 2);
  for (const auto& [cost, entry] : best_trials_) add(bases_[entry.base], entry.edit, count * 4 / 5);
  for (const Edit& edit : singles) add(blank, edit, count * 4 / 5);

  // Hundreds of random pins never gain, and are slow to score.
  const double thinning = std::min(1.0, kMostColumnsFilled / static_cast<double>(last.size() + 1));
  for (const double density : {0.1, 0.5}) {
    if (batch.size() == count) break;
    const ConfigSet fill = spaces_.random_configs(count - batch.size() + 1, density * thinning, random.next());
    for (size_t config = 0; config < fill.size(); ++config) add(fill.config(config), {}, count);
  }
  return batch;
}

}  // namespace hlorank
