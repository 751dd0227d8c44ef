#include "features/v2/graph.hpp"

#include <algorithm>

namespace hlorank::v2 {
namespace {

constexpr size_t kMostOwnRows = 100'000;

}  // namespace

void Graph::close(Kind kind) {
  const auto own = std::span(messages).subspan(offsets.back());
  std::array<float, 16> totals{};
  for (const Message& message : own) totals[message.relation] += message.weight;
  for (Message& message : own) message.weight /= std::max(totals[message.relation], 1.0F);
  kinds.push_back(static_cast<uint32_t>(kind));
  offsets.push_back(static_cast<uint32_t>(messages.size()));
}

void Graph::repeat(size_t first, size_t count) {
  skip(count);
  std::copy_n(&features[first], count, &features[features.size() - count]);
}

void Graph::add_chip(const Chip& chip) {
  add_log(chip.matrix_tflops / chip.clock_mhz, -2, 1.5);
  add_log(chip.memory_gb_per_s / chip.clock_mhz, 0, 1);
  add_log(chip.fast_memory_mib, 6, 1.5);
  add_log(chip.kernel_cycles, 10, 1.5);
  add_log(chip.matrix_size, 7, 1);
  add_log(chip.cores, 0, 1);
}

RowSharing::RowSharing(Graph& graph, size_t nodes, size_t columns)
    : graph_(graph), columns_(columns), is_large_(nodes > kMostOwnRows) {
  if (!is_large_) graph.features.reserve(nodes * columns);
}

void RowSharing::share_new_rows() {
  if (!is_large_) return;
  std::vector<float>& features = graph_.features;
  for (size_t at = known_.size() * columns_; at < features.size(); at += columns_) {
    uint64_t hash = 0;
    for (const float value : std::span(features).subspan(at, columns_)) {
      hash = std::rotl((hash + std::bit_cast<uint32_t>(value) + 1) * 0x9e3779b97f4a7c15ULL, 29);
    }
    const auto [row, is_new] = known_.try_emplace(hash, known_.size());
    graph_.rows.push_back(row->second);
    if (is_new && row->second * columns_ < at) std::copy_n(&features[at], columns_, &features[row->second * columns_]);
  }
  features.resize(known_.size() * columns_);
}

}  // namespace hlorank::v2
