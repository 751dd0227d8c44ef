#pragma once

#include <bit>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "features/v2/flow.hpp"
#include "targets/chips.hpp"

namespace hlorank::v2 {

inline constexpr size_t kChipFeatures = 6;

// What a network reads. Each node hears from others, by relation; relation 0 is the node itself.
struct Graph {
  struct Message {
    uint32_t source = 0;
    uint32_t relation = 0;
    float weight = 1;
  };

  std::vector<float> features;  // A row for each node.
  std::vector<uint32_t> rows;   // Where nodes share rows, each one's. Else empty.
  std::vector<uint32_t> kinds;
  std::vector<uint32_t> offsets{0};  // By node: its range of messages.
  std::vector<Message> messages;
  std::vector<int> first_node;  // By value, and one more: its range of nodes.

  size_t nodes() const { return kinds.size(); }
  size_t row_of(size_t node) const { return rows.empty() ? node : rows[node]; }
  size_t columns() const { return kinds.empty() ? 0 : features.size() / kinds.size(); }
  bool has(int value) const { return first_node[value + 1] > first_node[value]; }

  void hear(int source, uint32_t relation, float weight = 1) {
    messages.push_back({static_cast<uint32_t>(source), relation, weight});
  }

  // Ends a node. The weights of each relation come to at most 1.
  void close(Kind kind);

  void add(double feature) { features.push_back(static_cast<float>(feature)); }
  void flag(bool feature) { features.push_back(feature ? 1.0F : 0.0F); }
  void skip(size_t count) { features.resize(features.size() + count); }
  void repeat(size_t first, size_t count);  // Earlier features.
  void add_log(double amount, double centre, double scale) { add((rough_log2(amount) - centre) / scale); }
  void add_chip(const Chip& chip);  // Every row starts with these.

  // Within 0.01, and the same on every platform.
  static float rough_log2(double amount) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(std::clamp(amount, 0x1p-20, 0x1p60)));
    const float fraction = static_cast<float>(bits & 0x7fffffU) * 0x1p-23F;
    return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction + (0.346F * fraction * (1 - fraction));
  }
};

// A large graph keeps each distinct row of features once.
class RowSharing {
 public:
  RowSharing(Graph& graph, size_t nodes, size_t columns);

  void share_new_rows();  // Those that were written since the last call.

 private:
  Graph& graph_;
  size_t columns_;
  bool is_large_;
  std::unordered_map<uint64_t, uint32_t> known_;  // By hash.
};

}  // namespace hlorank::v2
