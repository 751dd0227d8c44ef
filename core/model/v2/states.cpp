#include "model/v2/states.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/hash.hpp"
#include "nn/layers.hpp"

namespace hlorank::v2 {
namespace {

constexpr uint64_t kOdd = 0x9e3779b97f4a7c15ULL;
constexpr size_t kBlockRows = 60;

// A graph runs in segments, and what is remembered is dropped between two once it is too much.
constexpr size_t kSegmentNodes = 8192;

uint64_t fold(uint64_t hash, uint64_t word) { return std::rotl((hash ^ word) * kOdd, 29); }

uint64_t hash_of_row(std::span<const float> row, uint32_t kind) {
  std::array<uint64_t, 4> lanes = {kind, 1, 2, 3};
  for (size_t column = 0; column < row.size(); column += 2) {
    uint64_t word = 0;
    std::memcpy(&word, &row[column], sizeof word);
    lanes[(column / 2) % 4] = fold(lanes[(column / 2) % 4], word);
  }
  return hash_with(hash_with(hash_with(mix_bits(lanes[0]), lanes[1]), lanes[2]), lanes[3]);
}

}  // namespace

uint32_t Planner::Index::find_or_add(uint64_t hash, uint32_t state) {
  if (2 * count_ >= slots_.size()) {
    const auto old = std::exchange(slots_, decltype(slots_)(std::max<size_t>(256, 2 * slots_.size())));
    count_ = 0;
    for (const auto& [key, known] : old) {
      if (key != 0) find_or_add(key, known);
    }
  }
  hash |= uint64_t{1} << 63;
  size_t slot = hash & (slots_.size() - 1);
  while (slots_[slot].first != 0 && slots_[slot].first != hash) slot = (slot + 1) & (slots_.size() - 1);
  if (slots_[slot].first == 0) {
    slots_[slot] = {hash, state};
    ++count_;
  }
  return slots_[slot].second;
}

Planner::Planner(const Net& net) : relations_(net.question.relations), indices_(net.size.rounds + 1) {
  plan_.features.columns = net.question.features;
  plan_.rounds.resize(net.size.rounds);
}

std::vector<uint32_t> Planner::add(const Graph& graph, size_t first, size_t last) {
  const auto messages_of = [&](uint32_t node) {
    return std::span(graph.messages).subspan(graph.offsets[node], graph.offsets[node + 1] - graph.offsets[node]);
  };
  // The segment, then each ring of its halo. A level needs one ring fewer than the one before.
  std::vector<uint32_t> nodes;
  std::vector<bool> is_listed(graph.nodes());
  for (size_t node = first; node < last; ++node) {
    nodes.push_back(static_cast<uint32_t>(node));
    is_listed[node] = true;
  }
  std::vector<size_t> ends = {nodes.size()};
  for (size_t next = 0; ends.size() <= plan_.rounds.size(); ends.push_back(nodes.size())) {
    for (; nodes.size() < graph.nodes() && next < ends.back(); ++next) {
      for (const Graph::Message& message : messages_of(nodes[next])) {
        if (!is_listed[message.source]) nodes.push_back(message.source);
        is_listed[message.source] = true;
      }
    }
  }

  std::vector<uint32_t> states(graph.nodes());
  std::vector<uint32_t> below(graph.nodes());
  // All of a level's hashes come before its look-ups, whose cache misses then overlap.
  std::vector<uint64_t> hashes(graph.nodes());
  const auto row_of = [&](uint32_t node) {
    return std::span(graph.features).subspan(graph.row_of(node) * plan_.features.columns, plan_.features.columns);
  };
  for (const uint32_t node : nodes) hashes[node] = hash_of_row(row_of(node), graph.kinds[node]);
  for (const uint32_t node : nodes) {
    const auto row = row_of(node);
    const auto fresh = static_cast<uint32_t>(plan_.opcodes.size());
    states[node] = indices_[0].find_or_add(hashes[node], fresh);
    if (states[node] != fresh) continue;
    plan_.opcodes.push_back(graph.kinds[node]);
    plan_.features.values.insert(plan_.features.values.end(), row.begin(), row.end());
    ++plan_.features.rows;
  }
  for (size_t level = 1; Round& round : plan_.rounds) {
    std::swap(states, below);
    ends.pop_back();
    const auto source_of = [&](const Graph::Message& message) {
      return static_cast<uint32_t>((below[message.source] * relations_) + message.relation);
    };
    for (const uint32_t node : std::span(nodes).first(ends.back())) {
      uint64_t hash = below[node];
      for (const Graph::Message& message : messages_of(node)) {
        hash = fold(hash, (uint64_t{source_of(message)} << 32) | std::bit_cast<uint32_t>(message.weight));
      }
      hashes[node] = mix_bits(hash);
    }
    for (const uint32_t node : std::span(nodes).first(ends.back())) {
      const auto fresh = static_cast<uint32_t>(round.states());
      states[node] = indices_[level].find_or_add(hashes[node], fresh);
      if (states[node] != fresh) continue;
      round.self.push_back(below[node]);
      for (const Graph::Message& message : messages_of(node)) {
        round.sources.push_back(source_of(message));
        round.weights.push_back(message.weight);
      }
      round.offsets.push_back(static_cast<uint32_t>(round.sources.size()));
    }
    ++level;
  }
  return {states.begin() + static_cast<ptrdiff_t>(first), states.begin() + static_cast<ptrdiff_t>(last)};
}

Memo::Memo(const Net& net)
    : net_(net), planner_(net), values_(net.steps.list.size()), is_kept_(values_.size()), done_(net.size.rounds + 1) {
  is_kept_.back() = true;
  for (const Step& step : net.steps.list) {
    packed_.push_back(pack_weights(step, net.weights));
    for (const int value : {step.input, step.other}) {
      if (value > 0 && net.steps.level_of(value) < step.level) is_kept_[value - 1] = true;
    }
  }
}

std::vector<float> Memo::run(const Graph& graph) {
  const size_t columns = net_.question.outputs;
  std::vector<float> outputs(graph.nodes() * columns);
  for (size_t first = 0; first < graph.nodes(); first += kSegmentNodes) {
    if (floats_remembered() > most_floats_) {
      planner_ = Planner(net_);
      std::ranges::fill(done_, 0);
    }
    const std::vector<uint32_t> states = planner_.add(graph, first, std::min(first + kSegmentNodes, graph.nodes()));
    compute_new_states();
    for (size_t node = first; const uint32_t state : states) {
      std::copy_n(&values_.back()[state * columns], columns, &outputs[node++ * columns]);
    }
  }
  return outputs;
}

size_t Memo::floats_remembered() const {
  size_t floats = planner_.plan().features.values.size();
  for (size_t index = 0; const Step& step : net_.steps.list) {
    if (is_kept_[index++]) floats += done_[step.level] * step.columns;
  }
  return floats;
}

void Memo::compute_new_states() {
  const Plan& plan = planner_.plan();
  const std::vector<Step>& steps = net_.steps.list;
  for (size_t begin = 0, end = 0; begin < steps.size(); begin = end) {
    const size_t level = steps[begin].level;
    const size_t rows = plan.states(level);
    for (; end < steps.size() && steps[end].level == level; ++end) {
      const size_t known = is_kept_[end] ? done_[level] : 0;
      values_[end] = room_.extend(end, known, is_kept_[end] ? rows - known : kBlockRows, steps[end].columns);
    }
    computed_rows_ += rows - done_[level];
    for (size_t first = std::exchange(done_[level], rows); first < rows; first += kBlockRows) {
      const auto rows_at = [&](int value) -> float* {
        if (value <= 0) return nullptr;
        const bool is_offset = is_kept_[value - 1] && steps[value - 1].level == level;
        return values_[value - 1] + (is_offset ? first * steps[value - 1].columns : 0);
      };
      for (size_t index = begin; index < end; ++index) {
        const Step& step = steps[index];
        layer_forward({.step = &step,
                       .weights = &net_.weights,
                       .plan = &plan,
                       .first_row = first,
                       .rows = std::min(kBlockRows, rows - first),
                       .x = step.input == 0 ? plan.features.row(first) : rows_at(step.input),
                       .x_columns = step.input == 0 ? plan.features.columns : steps[step.input - 1].columns,
                       .z = rows_at(step.other),
                       .z_is_below = step.other != Step::kNone && net_.steps.level_of(step.other) < level},
                      packed_[index].data(), rows_at(static_cast<int>(index) + 1));
      }
    }
  }
}

}  // namespace hlorank::v2
