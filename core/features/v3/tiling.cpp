#include "features/v3/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace hlorank::v3 {
namespace {

constexpr uint64_t kLongestSide = 8;

// A tile cannot hang over the end of an axis that a reshape joins to another.
Tiling::Side side_along(double extent, bool must_divide) {
  const auto whole = static_cast<uint64_t>(std::clamp(extent, 1.0, 0x1p40));
  const uint64_t size = must_divide ? uint64_t{1} << std::countr_zero(whole) : std::bit_ceil(whole);
  return {static_cast<double>(std::min(size, kLongestSide)), extent};
}

}  // namespace

bool is_tiled(const LoopNest& nest) {
  const auto uses = [&](Kind kind) { return nest.count(kind) > 0; };
  using enum Kind;
  return !nest.broadcasts && !nest.reads.empty() &&
         std::ranges::none_of(
             std::array{kReduce, kProduct, kSlice, kDynamicSlice, kUpdate, kPad, kConcatenate, kReverse, kGather},
             uses);
}

Tiling tiling_of(const Flow& flow, const Value& output, const LoopNest& nest, const Read& read) {
  Tiling tiling;
  std::vector<Stride> reads = read.digits;
  std::vector<Stride> writes = reads;
  double step = 1;
  for (size_t place = 0; place < reads.size(); ++place) {
    writes[place].step = step;
    step *= reads[place].trips;
    const bool starts_loop = place == 0 || reads[place - 1].loop != reads[place].loop;
    const bool is_written = place == 0 && !output.layout.unit_lane;
    const bool is_read = reads[place].step == 1 && starts_loop && !flow[read.value].layout.unit_lane;
    if (!is_written && !is_read) continue;
    const Tiling::Side side = side_along(reads[place].trips, reads[place].is_regrouped);
    if (is_written) tiling.written = side;
    if (is_read) tiling.read = side;
    if (is_read && place > 0) {
      tiling.read.is_last =
          flow[read.value].is(Kind::kProduct, Kind::kCopy) || reads[place].input_axis > reads[0].input_axis;
      tiling.written.is_last = nest.dimensions[reads[0].loop] > nest.dimensions[reads[place].loop];
    }
    tiling.has_one_side = tiling.has_one_side || (is_written && is_read);
    for (Stride* stride : {&reads[place], &writes[place]}) {
      stride->trips = std::ceil(stride->trips / side.size);
      stride->step *= side.size;
    }
  }
  std::vector<size_t> order(reads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t place) { return nest.dimensions[reads[place].loop]; });
  for (const size_t place : order) {
    if (reads[place].trips <= 1) continue;
    tiling.reads.push_back(reads[place]);
    tiling.writes.push_back(writes[place]);
  }
  return tiling;
}

}  // namespace hlorank::v3
