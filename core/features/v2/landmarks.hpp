#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/v2/flow.hpp"

namespace hlorank::v2 {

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

  std::span<const Landmark> of(int value) const {
    return std::span(all_).subspan(ranges_[value].first, ranges_[value].count);
  }

 private:
  struct Range {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  void reach(const Flow& flow, Range& range, int neighbour, const Axes& to);
  void offer(Range& range, const Landmark& landmark);

  std::vector<Landmark> all_;
  std::vector<Range> ranges_;  // By value.
};

bool is_landmark(const Value& value);

}  // namespace hlorank::v2
