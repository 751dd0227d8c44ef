#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hlo/shape.hpp"

namespace hlorank {

// Dimension numbers from minor to major, packed into a word. It may name only the most minor ones; empty leaves the
// choice to the compiler.
class Layout {
 public:
  static constexpr int kMaxRank = 15;

  constexpr int size() const { return static_cast<int>(bits_ & 15); }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr int operator[](int place) const { return static_cast<int>((bits_ >> (4 * place + 4)) & 15); }
  constexpr uint64_t bits() const { return bits_; }
  constexpr void push_back(int dimension) { bits_ += (static_cast<uint64_t>(dimension) << (4 * size() + 4)) + 1; }

  // The whole permutation for a tensor of this rank: the dimensions that are not named follow in descending order.
  constexpr Layout completed(int rank) const {
    unsigned named = 0;
    for (int place = 0; place < size(); ++place) named |= 1U << (*this)[place];
    Layout whole = *this;
    for (int dimension = rank - 1; dimension >= 0; --dimension) {
      if ((named >> dimension & 1U) == 0) whole.push_back(dimension);
    }
    return whole;
  }

  constexpr auto operator<=>(const Layout&) const = default;

 private:
  uint64_t bits_ = 0;
};

// One configurable instruction's layouts: its output, then its first two operands.
inline constexpr int kTensorsPerNode = 3;
using NodePins = std::array<Layout, kTensorsPerNode>;

struct Tile {
  Dims kernel;
  Dims output;
  Dims input;
  auto operator<=>(const Tile&) const = default;
};

enum class Problem : uint8_t { kLayout, kTile };

// Many configs, held by column: each configurable instruction has a list of its distinct choices, and a narrow id per
// config. A tile problem has one column, whose choices are tiles.
class ConfigSet {
 public:
  ConfigSet() = default;
  ConfigSet(Problem problem, size_t columns);

  Problem problem() const;
  size_t size() const;
  size_t columns() const;

  // Both return the new config's index. `pins` has one entry per column. A runtime of 0 means untimed.
  size_t add(std::span<const NodePins> pins, double runtime_ns = 0, std::string name = {});
  size_t add(const Tile& tile, double runtime_ns = 0, std::string name = {});

  // Choice 0 is always "no pins", or the empty tile.
  size_t choice_count(size_t column) const;
  uint32_t choice(size_t config, size_t column) const;
  void gather_choices(size_t column, std::span<const uint32_t> configs, uint32_t* out) const;
  const NodePins& pins_of_choice(size_t column, uint32_t choice) const;
  const Tile& tile_of_choice(uint32_t choice) const;

  std::vector<NodePins> pins(size_t config) const;
  const Tile& tile(size_t config) const;

  std::string name(size_t config) const;  // Its own, else "default" for the default, else "c" and its index.
  double runtime_ns(size_t config) const;
  double normalizer_ns(size_t config) const;  // What a tile's runtime is divided by; 1 where there is none.
  bool is_default(size_t config) const;       // It pins nothing, or its file marks it as the compiler's choice.
};

}  // namespace hlorank
