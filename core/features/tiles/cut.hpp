#pragma once

#include <array>
#include <optional>
#include <vector>

#include "configs/tile.hpp"
#include "features/tiles/product.hpp"
#include "targets/chips.hpp"

// The ways to cut a product into steps, and the fast memory that each takes.
namespace hlorank::tiles {

// What one step covers, in elements. The matrices' sides are whole registers.
struct Cut {
  std::array<int32_t, kMostOuter> output{};  // By outer dimension.
  std::array<int32_t, kMostOuter> kernel{};
  int32_t rows = 0;
  int32_t columns = 0;
  int32_t depth = 0;

  bool operator==(const Cut&) const = default;
};

// One tensor's part in a step.
struct Block {
  double elements = 1;  // Padded.
  double pieces = 1;    // That are contiguous in main memory.
};

struct Steps {
  Block input;
  Block kernel;
  Block output;
  double batches = 1;  // How many steps there are along what all three tensors have,
  double rows = 1;     // the input and the output,
  double columns = 1;  // the kernel and the output,
  double depths = 1;   // and the input and the kernel.

  double count() const { return batches * rows * columns * depths; }
};

Steps steps_of(const Product& product, const Cut& cut);

Tile tile_of(const Product& product, const Cut& cut);

// None unless the tile has a bound for each dimension, and its kernel and output agree on those that they share.
std::optional<Cut> cut_of(const Product& product, const Tile& tile);

// With one buffer for each tensor that is in main memory. No tile fits in less.
double least_bytes(const Product& product, const Steps& steps);

// With a second buffer for each tensor that the steps move through, and one for partial sums.
double pipelined_bytes(const Product& product, const Steps& steps);

inline double usual_limit_bytes(const Chip& chip) { return chip.scoped_memory_mib * (1 << 20); }

// Whether it is safe to propose. The compiler needs scratch space too: where all three tensors are in main memory, its
// own tiles seldom take more than this share.
inline bool is_roomy(const Product& product, const Steps& steps, double limit_bytes) {
  constexpr double kUsableShare = 0.75;
  return pipelined_bytes(product, steps) <= kUsableShare * limit_bytes;
}

// The roomy ones. As the compiler does, they cut each dimension into near-equal parts.
std::vector<Cut> fitting_cuts(const Product& product, double limit_bytes);

}  // namespace hlorank::tiles
