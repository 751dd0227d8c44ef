#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "features/v2/flow.hpp"

// Feature version 3 forecasts XLA:CPU. It shares the lowered program with version 2.
namespace hlorank::v3 {

using v2::Axes;
using v2::Edge;
using v2::Flow;
using v2::Kind;
using v2::Role;
using v2::Use;
using v2::Value;

// A run of a loop's trips that moves through a buffer in equal steps.
struct Stride {
  double trips = 1;
  double step = 0;  // In elements.
  int loop = 0;     // Where one loop has several strides, the code divides its counter.
  int output_axis = 0;
  int input_axis = 0;
  bool is_regrouped = false;  // A reshape splits its axis, or joins it to another.
};

struct Read {
  int value = 0;
  double elements = 0;          // With repeats.
  std::vector<Stride> digits;   // From the innermost loop outwards, one for each piece of an axis.
  std::vector<Stride> strides;  // The same, joined where one goes on from another.

  double run() const;  // The elements that it takes in sequence, from the start.
  bool reorders() const;
};

// A fused kernel loops over its output in the order of memory, and computes each element from stored values.
struct LoopNest {
  std::vector<double> loops;    // The innermost first.
  std::vector<int> dimensions;  // By loop: its place in the output's shape, or any numbers in that order.
  bool broadcasts = false;
  double elements = 0;
  std::vector<Read> reads;
  std::array<double, 3> operations{};  // Elements computed, by v2::Effort.
  std::array<int, v2::kKinds> kinds{};

  int count(Kind kind) const { return kinds[static_cast<int>(kind)]; }
};

class LoopTracer {
 public:
  explicit LoopTracer(const Flow& flow) : flow_(flow), seen_(flow.size()) {}

  // Neighbouring axes of a copy that have one of a product's roles make one loop.
  LoopNest nest_of(int root);

 private:
  struct Digit {
    double trips;
    double step;  // Along `axis` of the value at hand,
    int8_t axis;  // which is kNoAxis where that value does not move.
    int8_t loop;
    int8_t origin;
    bool is_regrouped;
  };
  using Digits = std::vector<Digit>;

  void compute(int index, const Digits& digits, double share);
  void follow(const Edge& edge, Digits digits, double share);
  Digits regrouped(int reshape, const Digits& digits) const;

  const Flow& flow_;
  LoopNest nest_;
  std::vector<uint64_t> seen_;  // By value: how it was last reached.
  uint64_t turn_ = 0;
  int visits_ = 0;
};

}  // namespace hlorank::v3
