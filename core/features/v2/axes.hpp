#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace hlorank::v2 {

inline constexpr int kMaxAxes = 16;
inline constexpr int kNoAxis = -1;

// A short list of axes: an order of them, or a map from one value's to another's.
class Axes {
 public:
  static Axes identity(int count) {
    Axes axes;
    for (int axis = 0; axis < count; ++axis) axes.push_back(axis);
    return axes;
  }

  static Axes row_major(int count) {
    Axes axes;
    for (int axis = count - 1; axis >= 0; --axis) axes.push_back(axis);
    return axes;
  }

  static Axes unmapped(int count) {
    Axes axes;
    for (int axis = 0; axis < count; ++axis) axes.push_back(kNoAxis);
    return axes;
  }

  int size() const { return size_; }
  const int8_t* begin() const { return items_.data(); }
  const int8_t* end() const { return items_.data() + size_; }

  // kNoAxis outside the list, so that maps compose without checks.
  int operator[](int place) const { return place >= 0 && place < size_ ? items_[place] : kNoAxis; }
  void set(int place, int axis) { items_[place] = static_cast<int8_t>(axis); }
  void push_back(int axis) { items_[size_++] = static_cast<int8_t>(axis); }

  // Unless it is there already, or is no axis.
  void add(int axis) {
    if (axis >= 0 && !contains(axis)) push_back(axis);
  }

  int find(int axis) const {
    for (int place = 0; axis >= 0 && place < size_; ++place) {
      if (items_[place] == axis) return place;
    }
    return kNoAxis;
  }
  bool contains(int axis) const { return find(axis) >= 0; }

  // Each item, looked up in `next`.
  Axes then(const Axes& next) const {
    Axes axes;
    for (const int axis : *this) axes.push_back(next[axis]);
    return axes;
  }

  Axes inverse(int count) const {
    Axes axes;
    for (int axis = 0; axis < count; ++axis) axes.push_back(find(axis));
    return axes;
  }

  bool operator==(const Axes&) const = default;

 private:
  std::array<int8_t, kMaxAxes> items_{};
  uint8_t size_ = 0;
};

// A TPU keeps the two most minor dimensions in a register's 128 lanes and 8 sublanes. A dimension of size 1 is no axis,
// and matters only in those two places.
struct Layout {
  Axes order;  // From minor to major.
  bool unit_lane = false;
  bool unit_sublane = false;

  int lane() const { return unit_lane ? kNoAxis : order[0]; }
  int sublane() const { return unit_sublane ? kNoAxis : order[unit_lane ? 0 : 1]; }
  bool has_units() const { return unit_lane || unit_sublane; }

  bool operator==(const Layout&) const = default;
};

inline uint64_t hash_of(const Layout& layout) {
  uint64_t hash = (layout.unit_lane ? 2 : 0) + (layout.unit_sublane ? 1 : 0) + 4;
  for (const int axis : layout.order) hash = (hash * 19) + axis + 2;
  return hash;
}

}  // namespace hlorank::v2
