#pragma once

#include <vector>

#include "features/v3/loop_nest.hpp"

namespace hlorank::v3 {

// XLA:CPU has two ways to write a kernel. One that only moves and maps elements goes through small tiles, in the order
// of its output's dimensions. Any other is a plain nest of loops, in the order of memory.
bool is_tiled(const LoopNest& nest);

struct Tiling {
  struct Side {
    double size = 1;      // Of the tile,
    double extent = 1;    // and of the axis that it lies along.
    bool is_last = true;  // Of the tile's two dimensions, as its buffer's shape lists them.
  };
  Side written;  // Along the output's most minor axis,
  Side read;     // and along the input's.
  bool has_one_side = false;
  std::vector<Stride> reads;  // From tile to tile.
  std::vector<Stride> writes;

  double elements() const { return has_one_side ? std::max(written.size, read.size) : written.size * read.size; }
};

Tiling tiling_of(const Flow& flow, const Value& output, const LoopNest& nest, const Read& read);

}  // namespace hlorank::v3
