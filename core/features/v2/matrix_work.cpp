#include "features/v2/matrix_work.hpp"

#include <algorithm>
#include <cmath>

#include "features/v2/padding.hpp"

namespace hlorank::v2 {

MatrixWork matrix_work_of(const Flow& flow, int product, const Chip& chip) {
  const Value& value = flow[product];
  MatrixWork work{.value = product};
  // No estimated product of the corpus has a dimension of size 1 in the lanes, so nothing is charged for that.
  const Layout layout = value.layout.unit_lane ? Layout{value.layout.order} : value.layout;
  const int lane = layout.lane();
  const int sublane = layout.sublane();
  work.lanes = value.size_of(lane);
  work.sublanes = value.size_of(sublane);
  work.holds_left =
      lane >= 0 ? value.roles[lane] != Role::kRight : sublane >= 0 && value.roles[sublane] == Role::kRight;
  if (value.narrow_group > 1) (work.holds_left ? work.sublanes : work.lanes) = value.narrow_group;
  if (value.is_respaced && !work.holds_left && work.sublanes < kSublanes) work.sublanes *= kSublanes;
  work.depth = value.size_of(value.contraction < 0 ? value.axis_with(Role::kContracted) : value.contraction);
  work.taps = value.work / std::max(value.elements() * work.depth, 1.0);

  const double side = chip.matrix_size;
  const double pushes =
      value.elements() / fill_of(work.lanes, side) / fill_of(work.sublanes, kSublanes) / side / kSublanes;
  const double cycles_of_push = 2 * kSublanes * side * side * chip.clock_mhz / (chip.matrix_tflops * 1e6);
  const double passes = work.taps * std::ceil(work.depth / side);
  const double packed = std::max(work.taps * rounded_up(work.depth, kSublanes) / side, 1.0);
  work.unpacked_cycles = pushes * cycles_of_push * passes;
  work.cycles = pushes * cycles_of_push * (2 * work.depth <= side ? std::min(packed, passes) : passes);
  // Each channel of a depthwise convolution has its own weights, so the vector unit does it.
  if (value.is_grouped && work.depth == 1) work.cycles = 2 * registers_of(value, value.layout) * work.taps / chip.cores;
  return work;
}

}  // namespace hlorank::v2
