#pragma once

#include <optional>
#include <vector>

#include "compiled/timeline.hpp"
#include "model/v2/forecast.hpp"

// What the compiler did, in the terms of the simplified program, so that it can be set against a forecast.
namespace hlorank::v2 {

struct Buffer {
  int value = -1;                // -1 if it stands for nothing in the program.
  std::optional<Layout> layout;  // None if the compiler gave it other dimensions.
  double bytes = 0;              // Padded, times its runs.
  bool is_made = false;          // By a kernel,
  bool is_copy = false;          // and by one that only changes a layout.
  bool is_fast = false;
  bool is_prefetched = false;
  bool joins = false;
};

struct Spent {
  int value = -1;
  int buffer = -1;  // Of a copy.
  double time_us = 0;
};

struct Truth {
  std::vector<std::optional<Layout>> layouts;  // By value, as it is computed.
  std::vector<uint32_t> contractions;          // By value: the size of a product's; else 0.
  std::vector<Buffer> buffers;
  std::vector<Spent> spent;
  double time_us = 0;
};

// The optimised module names the program's instructions in `op_name`.
struct Pair {
  const Module& module;
  const Lowered& lowered;
  const Simplified& simplified;
};

Truth truth_of(const Pair& program, const Pair& optimised, const Timeline& timeline);

// By buffer: the value of the forecast, copies included, that stands for it; or -1.
std::vector<int> place_buffers(const Truth& truth, const Copied& copied);

// The same, for learning: a real copy may also stand for one that is forecast a few elementwise steps away.
std::vector<int> place_buffers_loosely(const Truth& truth, const Copied& copied);

}  // namespace hlorank::v2
