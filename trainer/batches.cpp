#include "trainer/batches.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.hpp"
#include "trainer/segmenting.hpp"

namespace hlorank {
namespace {

template <class... Vectors>
size_t heap_bytes(const Vectors&... vectors) {
  constexpr size_t kAllocatorBytes = 16;
  return ((vectors.capacity() * sizeof(typename Vectors::value_type) + kAllocatorBytes) + ...);
}

size_t bytes_of(const Plan& plan) {
  size_t bytes = heap_bytes(plan.features.values, plan.opcodes, plan.readout.terms.values, plan.readout.entries);
  for (const Round& round : plan.rounds) {
    bytes += heap_bytes(round.self, round.offsets, round.sources, round.weights, round.node_offsets, round.shares);
  }
  for (const Readout::Entry& entry : plan.readout.entries) bytes += heap_bytes(entry.states, entry.picks);
  return bytes;
}

}  // namespace

Batches::Batches(std::span<const Example> examples, const TrainOptions& options, int rounds)
    : seed_(options.seed), segments_(examples.size()) {
  Random random(options.seed, 1);
  double total = 0;
  for (const uint32_t index : shuffled_indices(examples.size(), random.next())) {
    const Example& example = examples[index];
    segments_[index] = cut_into_segments(example.graph, options.segments, rounds);
    const std::vector<uint32_t> order = shuffled_indices(example.configs.size(), random.next());
    const size_t count = (order.size() + options.configs_per_graph - 1) / options.configs_per_graph;
    const double spread = spread_of(example.log_runtimes);
    for (size_t part = 0; part < count; ++part) {
      TrainingBatch batch{static_cast<uint32_t>(batches_.size()), &example, &segments_[index]};
      batch.configs.assign(order.begin() + order.size() * part / count,
                           order.begin() + order.size() * (part + 1) / count);
      for (const uint32_t config : batch.configs) batch.log_runtimes.push_back(example.log_runtimes[config]);
      batch.spread = spread;
      batches_.push_back(std::move(batch));
      ends_.push_back(total += example.weight / static_cast<double>(count));
    }
  }
  for (double& end : ends_) end /= total;
  per_step_ = std::min(options.graphs_per_step, batches_.size());

  // In a large collection a batch comes round long after its entries have gone stale. So it stays while they are fresh,
  // for about as many steps as it takes to train each segment of a typical graph once.
  if (options.segments.history_mb == 0) return;
  std::vector<size_t> counts;
  counts.reserve(segments_.size());
  for (const std::vector<Segment>& segments : segments_) counts.push_back(segments.size());
  std::ranges::sort(counts);
  visit_steps_ =
      std::clamp<uint64_t>(counts[counts.size() / 2] / options.segments.trained, 1, options.segments.visit_steps);
}

// Each draw has its own equal slice of the weight, and walks it by the golden ratio. That visits the batches as evenly
// as epochs would, with no state to save, and gives the processes equal work.
std::vector<Draw> Batches::draw(uint64_t step, size_t processes) const {
  const double share = 1 / static_cast<double>(per_step_);
  const uint64_t visit = step / visit_steps_;
  Random starts(seed_, 2);
  std::vector<Draw> draws;
  for (size_t slice = 0; slice < per_step_; ++slice) {
    const double within = std::fmod(starts.uniform() + static_cast<double>(visit) * std::numbers::phi, 1.0);
    const double point = (static_cast<double>(slice) + within) * share;
    const size_t index = std::min<size_t>(std::ranges::upper_bound(ends_, point) - ends_.begin(), ends_.size() - 1);
    if (draws.empty() || draws.back().batch != &batches_[index]) {
      draws.push_back({.batch = &batches_[index], .rank = rank_of(index, processes)});
    }
    draws.back().share += share;
  }
  return draws;
}

size_t Batches::rank_of(size_t batch, size_t processes) const {
  const double middle = (ends_.at(batch) + (batch == 0 ? 0 : ends_[batch - 1])) / 2;
  return std::min(static_cast<size_t>(middle * static_cast<double>(processes)), processes - 1);
}

std::shared_ptr<const Plan> PlanCache::plan(const TrainingBatch& batch, uint32_t segment) {
  const std::pair key(batch.id, segment);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  }
  const Example& example = *batch.example;
  auto plan = std::make_shared<const Plan>(
      build_plan(example.graph, (*batch.segments)[segment], {&example.configs, batch.configs}, options_).value());
  const size_t bytes = bytes_of(*plan);
  const std::scoped_lock lock(mutex_);
  if (bytes <= free_bytes_ && plans_.emplace(key, plan).second) free_bytes_ -= bytes;
  return plan;
}

}  // namespace hlorank
