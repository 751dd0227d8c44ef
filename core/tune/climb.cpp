#include "tune/climb.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/sort.hpp"

namespace hlorank {
namespace {

constexpr size_t kRoundConfigs = 64;
constexpr size_t kMaxNodeCosts = size_t{8} << 20;
constexpr size_t kEditsPerConfig = 24;
constexpr size_t kListedPerConfig = 256;
constexpr size_t kMaxIdleRounds = 2;

// Shares of the cost round an edit. A smaller gain is the model's noise, and not worth a pin.
constexpr double kGainToPin = 0.02;
constexpr double kLossToUnpin = 0.005;
// The cost round a tiny instruction counts as that of this many average ones, up to half of the program.
constexpr double kLeastInstructions = 4;

uint64_t hash_of_edit(const Edit& edit, const Config& before) {
  uint64_t hash = 0;
  for (const auto& [column, choice] : edit) hash = hash_of(choice, hash_of(before[column], hash_with(hash, column)));
  return hash;
}

struct Queue {
  uint32_t column = 0;
  std::vector<std::pair<double, Choice>> choices;  // By ascending promise.
  std::vector<uint32_t> nodes;
};

// Of the columns with the largest tensors, as far as a sweep can hope to come.
std::vector<Queue> single_pins(const Spaces& spaces, const Guide& guide, size_t most) {
  std::vector<std::pair<double, uint32_t>> columns;
  for (uint32_t column = 0; column < spaces.columns(); ++column) {
    double promise = 0;
    for (int part = 0; part < kTensorsPerNode; ++part) {
      promise = std::max(promise, guide.promise({{static_cast<int>(column), part}}));
    }
    if (promise > 0) columns.emplace_back(-promise, column);
  }
  std::ranges::sort(columns);
  std::vector<Queue> queues;
  for (size_t listed = 0; const auto& [promise, column] : columns) {
    if (listed >= most) break;
    Queue queue{column};
    for (Choice& choice : spaces.of(column).single_choices(column)) {
      queue.choices.emplace_back(guide.promise(spaces.pins(column, choice).front()), std::move(choice));
    }
    std::ranges::sort(queue.choices);
    listed += queue.choices.size();
    if (!queue.choices.empty()) queues.push_back(std::move(queue));
  }
  return queues;
}

Edit merged(const std::vector<const Trial*>& trials) {
  Edit all;
  for (const Trial* trial : trials) all.insert(trial->edit.begin(), trial->edit.end());
  return all;
}

}  // namespace

Climb::Climb(const Problem& problem, const Spaces& spaces, Random& random)
    : problem_(problem),
      spaces_(spaces),
      random_(random),
      reach_(problem, spaces.columns()),
      current_(spaces.columns()) {
  weigh_columns({});
}

void Climb::weigh_columns(std::span<const float> node_costs) {
  std::vector<double> weights(current_.size());
  for (uint32_t column = 0; column < weights.size(); ++column) {
    weights[column] = spaces_.of(column).can_change(column) ? 1e-9 : 0;
    if (node_costs.empty() || weights[column] == 0) continue;
    for (const uint32_t node : problem_.nodes_of(column)) weights[column] += node_costs[node];
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  draw_bounds_.clear();
  if (!(total > 0) || !std::isfinite(total)) return;
  double bound = 0;
  for (const double weight : weights) {
    const double root = std::sqrt(weight / total);
    draw_bounds_.push_back(bound += root * std::sqrt(root));  // The power 3/4, which std::pow rounds by platform.
  }
}

uint32_t Climb::draw_column() {
  const double point = (1 - random_.uniform()) * draw_bounds_.back();
  return static_cast<uint32_t>(std::ranges::lower_bound(draw_bounds_, point) - draw_bounds_.begin());
}

bool Climb::is_banned(const Edit& edit) const {
  return !banned_.empty() && std::ranges::any_of(edit, [&](const auto& entry) {
    return std::ranges::any_of(spaces_.pins(entry.first, entry.second),
                               [&](const Pin& pin) { return banned_.contains(pin); });
  });
}

ConfigSet Climb::plan_trials(size_t most) {
  const bool by_node = problem_.has_node_costs();
  const size_t nodes = std::max<size_t>(1, problem_.node_count());
  const size_t configs = std::min({kRoundConfigs, most, std::max<size_t>(8, kMaxNodeCosts / nodes)});
  trials_.clear();
  ConfigSet batch(spaces_.sections());
  batch.add(current_);
  std::vector<size_t> taken_by(nodes);
  for (size_t attempt = 1; attempt < configs; ++attempt) {
    const size_t first = trials_.size();
    for (size_t draw = 0; draw < 2 * kEditsPerConfig && trials_.size() - first < (by_node ? kEditsPerConfig : 1);
         ++draw) {
      Trial trial{.edit = spaces_.draw_edit(current_, draw_column(), random_), .config = batch.size()};
      const uint64_t hash = hash_of_edit(trial.edit, current_);
      // Late draws may repeat a trial, since its neighbours can have changed since.
      if (trial.edit.empty() || is_banned(trial.edit) || (draw < kEditsPerConfig && tried_.contains(hash))) continue;
      const auto is_taken = [&](uint32_t node) { return taken_by[node] == attempt; };
      const auto meets_another = [&](const auto& entry) {
        return std::ranges::any_of(reach_.of(entry.first), is_taken);
      };
      if (by_node && std::ranges::any_of(trial.edit, meets_another)) continue;
      trial.nodes = by_node ? reach_.of(trial.edit) : std::vector<uint32_t>{0};
      for (const uint32_t node : trial.nodes) taken_by[node] = attempt;
      tried_.insert(hash);
      trials_.push_back(std::move(trial));
    }
    if (trials_.size() == first) continue;
    const size_t config = batch.add_again(0);
    for (const Trial& trial : std::span(trials_).subspan(first)) {
      for (const auto& [column, choice] : trial.edit) batch.set_choice(config, column, choice);
    }
  }
  return batch;
}

ConfigSet Climb::plan_sweep(size_t most, const Guide& guide) {
  const size_t nodes = std::max<size_t>(1, problem_.node_count());
  const size_t configs = problem_.has_node_costs() ? std::min(most, std::max<size_t>(8, kMaxNodeCosts / nodes)) : 0;
  std::vector<Queue> queues = single_pins(spaces_, guide, configs * kListedPerConfig);
  for (Queue& queue : queues) queue.nodes = problem_.nodes_affected_by({&queue.column, 1});
  trials_.clear();
  ConfigSet batch(spaces_.sections());
  batch.add(current_);
  std::vector<size_t> taken_by(nodes);
  while (batch.size() < configs && !queues.empty()) {
    const size_t config = batch.add_again(0);
    sort_stably(queues, {}, [](const Queue& queue) { return -queue.choices.back().first; });
    for (Queue& queue : queues) {
      if (std::ranges::any_of(queue.nodes, [&](uint32_t node) { return taken_by[node] == config; })) continue;
      for (const uint32_t node : queue.nodes) taken_by[node] = config;
      batch.set_choice(config, queue.column, queue.choices.back().second);
      trials_.push_back({{{queue.column, std::move(queue.choices.back().second)}}, queue.nodes, config});
      queue.choices.pop_back();
    }
    std::erase_if(queues, [](const Queue& queue) { return queue.choices.empty(); });
  }
  return batch;
}

bool Climb::helps(const Trial& trial, double cost_around) const {
  double added_pins = 0;
  for (const auto& [column, choice] : trial.edit) {
    added_pins += static_cast<double>(std::ssize(spaces_.pins(column, choice)) -
                                      std::ssize(spaces_.pins(column, current_[column])));
  }
  return trial.change <
         cost_around * (added_pins < 0 ? kLossToUnpin : -kGainToPin * std::sqrt(std::max(0.1, added_pins)));
}

// Greedily, in the order given.
std::vector<const Trial*> Climb::compatible(std::span<const Trial* const> trials) const {
  std::vector<bool> taken(std::max<size_t>(1, problem_.node_count()));
  std::vector<const Trial*> chosen;
  for (const Trial* trial : trials) {
    if (std::ranges::any_of(trial->nodes, [&](uint32_t node) { return taken[node]; })) continue;
    for (const uint32_t node : trial->nodes) taken[node] = true;
    chosen.push_back(trial);
  }
  return chosen;
}

Outcome Climb::judge_trials(const Matrix& costs) {
  Outcome outcome{.cost = std::accumulate(costs.row(0), costs.row(1), 0.0)};
  const double least = outcome.cost * std::min(0.5, kLeastInstructions / static_cast<double>(current_.size()));
  for (Trial& trial : trials_) {
    double before = 0;
    for (const uint32_t node : trial.nodes) {
      before += costs.row(0)[node];
      trial.change += static_cast<double>(costs.row(trial.config)[node]) - costs.row(0)[node];
    }
    trial.helps = helps(trial, std::max(before, least));
    if (std::isfinite(trial.change)) outcome.trials.push_back(&trial);
  }
  sort_stably(outcome.trials, {}, &Trial::change);

  std::vector<const Trial*> mild(outcome.trials.begin(), outcome.trials.begin() + std::ssize(outcome.trials) / 3);
  random_.shuffle(mild);
  outcome.side_step = merged(compatible(mild));

  std::vector<const Trial*> helpful = outcome.trials;
  std::erase_if(helpful, [](const Trial* trial) { return !trial->helps; });
  outcome.step = merged(compatible(helpful));
  if (!helpful.empty() && helpful.front()->change < best_.change) best_ = *helpful.front();
  return outcome;
}

void Climb::take_step(const Edit& step) {
  for (const auto& [column, choice] : step) spaces_.of(column).note_success(column, choice);
  current_ = edited(std::move(current_), step);
  idle_rounds_ = step.empty() ? idle_rounds_ + 1 : 0;
  if (idle_rounds_ == kMaxIdleRounds) restart();
}

void Climb::restart() {
  for (const auto& [column, choice] : best_.edit) {
    for (const Pin& pin : spaces_.pins(column, choice)) banned_.insert(pin);
  }
  if (!best_.edit.empty()) tried_.clear();
  current_.assign(current_.size(), {});
  best_ = {};
  idle_rounds_ = 0;
}

}  // namespace hlorank
