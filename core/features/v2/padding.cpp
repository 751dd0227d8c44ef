#include "features/v2/padding.hpp"

#include <cmath>

namespace hlorank::v2 {
namespace {

double small_tile(double rows, int bits) {
  double tile = std::min(kSublanes, 32.0 / std::max(bits, 1));
  while (tile < std::min(rows, kSublanes)) tile *= 2;
  return std::max(tile, 1.0);
}

double padded_elements(const Value& value, const Layout& layout, double tile_rows) {
  if (value.rank <= 1 && !layout.unit_lane) return rounded_up(value.elements(), kLanes);
  return value.elements() / fill_of(value.size_of(layout.lane()), kLanes) /
         fill_of(value.size_of(layout.sublane()), tile_rows);
}

}  // namespace

double rounded_up(double size, double unit) { return std::ceil(size / unit) * unit; }

double tile_rows_of(const Value& value, const Layout& layout, int bits) {
  if (value.tile_rows > 0 && layout == value.layout) return value.tile_rows;
  return small_tile(value.size_of(layout.sublane()), bits);
}

double padded_bytes(const Value& value, const Layout& layout, int bits) {
  return std::round(padded_elements(value, layout, tile_rows_of(value, layout, bits)) * bits / 8);
}

double registers_of(const Value& value, const Layout& layout) {
  return std::ceil(padded_elements(value, layout, kSublanes) / (kLanes * kSublanes));
}

Layout compact_layout(const Value& value) {
  Dims best;
  double best_fill = 0;
  for (int lane = value.full_rank - 1; lane >= 0; --lane) {
    const double lane_fill = fill_of(value.size_of(value.dimensions.find(lane)), kLanes);
    if (lane_fill <= best_fill) continue;
    for (int sublane = value.full_rank - 1; sublane >= 0; --sublane) {
      if (sublane == lane) continue;
      const double rows = value.size_of(value.dimensions.find(sublane));
      const double fill = lane_fill * fill_of(rows, small_tile(rows, value.bits));
      if (fill <= best_fill * (1 + 1e-9)) continue;
      best = {lane, sublane};
      best_fill = fill;
    }
  }
  return layout_from(value, best);
}

}  // namespace hlorank::v2
