#pragma once

#include <bit>
#include <cstdint>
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
  void add_log(double amount, double centre, double scale) { add((rough_log2(amount) - centre) / scale); }
  void add_chip(const Chip& chip);  // Every row starts with these.

  // Within 0.01, and the same on every platform.
  static float rough_log2(double amount) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(std::clamp(amount, 0x1p-20, 0x1p60)));
    const float fraction = static_cast<float>(bits & 0x7fffffU) * 0x1p-23F;
    return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction + (0.346F * fraction * (1 - fraction));
  }
};

// A value that decides something, and that another reaches through values that do not.
struct Landmark {
  int value = 0;
  Axes to;  // For each axis of the other, inner ones too, the landmark's.
  int distance = 0;
};

// The few nearest to each value, among its operands' operands or its users' users. They let a message cross a long
// chain of elementwise operations in one round.
class Landmarks {
 public:
  Landmarks(const Flow& flow, bool upstream);

  std::span<const Landmark> of(int value) const { return std::span(lists_[value].items).first(lists_[value].count); }

 private:
  struct List {
    std::array<Landmark, 4> items;
    size_t count = 0;

    void offer(const Landmark& landmark);
  };
  std::vector<List> lists_;
};

bool is_landmark(const Value& value);

}  // namespace hlorank::v2
