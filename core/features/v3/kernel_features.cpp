#include "features/v3/kernel_features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "features/v2/effort.hpp"
#include "features/v3/tiling.hpp"

namespace hlorank::v3 {
namespace {

using v2::Graph;

constexpr double kStartNs = 60;
constexpr double kNsPerMultiplyAdd = 0.015;
constexpr double kNsPerGroupedMultiplyAdd = 1;
constexpr double kNsPerByte = 0.012;
constexpr double kNsPerStridedElement = 0.25;
constexpr double kNsPerTrip = 0.5;
constexpr std::array kNsPerOperation = {0.02, 0.4, 1.5};

constexpr double kLineBytes = 64;
constexpr double kVectorElements = 8;
constexpr size_t kStridesDescribed = 3;
constexpr size_t kProductFeatures = 17;
constexpr size_t kReadFeatures = 9 + (10 * kStridesDescribed);

double bytes_each(const Value& value) { return std::max<int>(value.bits, 8) / 8.0; }

int twos_in(double count) { return std::countr_zero(static_cast<uint64_t>(std::clamp(count, 1.0, 0x1p60))); }
bool is_power_of_two(double count) {
  return std::has_single_bit(static_cast<uint64_t>(std::clamp(count, 1.0, 0x1p60)));
}

// Whether the code has to divide a loop's counter to find this stride's.
bool is_split(const Read& read, size_t place) {
  return place + 1 < read.strides.size() && read.strides[place + 1].loop == read.strides[place].loop;
}

// The share of a read that cannot be loaded a vector at a time.
double scatter_of(const Read& read) {
  if (read.strides.empty()) return 0;
  if (is_split(read, 0) || read.strides[0].step > 1) return 1;
  return read.reorders() ? std::min(1.0, kVectorElements / 2 / read.run()) : 0;
}

// The lines that a read touches before it comes back to the first, and the share of a cache's sets that they can use.
struct Reuse {
  double lines = 1;
  double twos = 0;
  double trips = 1;  // Of the stride that comes back.
  double depth = 0;
};

Reuse reuse_of(std::span<const Stride> strides, double element_bytes) {
  Reuse reuse{.twos = 20};
  for (const Stride& stride : strides) {
    if (stride.step == 0) continue;
    const double bytes = stride.step * element_bytes;
    if (bytes < kLineBytes && reuse.depth > 0) {
      reuse.trips = stride.trips;
      return reuse;
    }
    reuse.lines *= bytes < kLineBytes ? std::ceil(stride.trips * bytes / kLineBytes) : stride.trips;
    if (bytes < kLineBytes) continue;
    reuse.twos = std::min<double>(reuse.twos, twos_in(bytes));
    ++reuse.depth;
  }
  return {};
}

double pressure_on(double sets, double ways, const Reuse& reuse) {
  const double skipped = std::ldexp(1.0, static_cast<int>(std::max(reuse.twos - 6, 0.0)));
  return reuse.lines / (ways * std::max(1.0, sets / skipped));
}

class KernelDescriber {
 public:
  explicit KernelDescriber(const Schedule& schedule) : schedule_(schedule), flow_(schedule.flow) {}

  KernelQuestion run() {
    graph_.features.reserve(schedule_.kernels.size() * kKernelFeatures);
    for (size_t place = 0; place < schedule_.kernels.size(); ++place) {
      const v2::Fused& kernel = schedule_.kernels[place];
      const Value& output = flow_[kernel.outputs[0]];
      ns_ = {kStartNs};
      const Kind kind = output.is_library ? describe_call(kernel) : describe_loops(output, schedule_.nests[place]);
      if (graph_.features.size() > (place + 1) * kKernelFeatures)
        throw std::logic_error("A kernel has too many features.");
      graph_.features.resize((place + 1) * kKernelFeatures);
      graph_.close(kind);
      Terms& terms = terms_.emplace_back();
      for (size_t term = 0; term < kTerms; ++term) terms[term] = static_cast<float>(ns_[term] * output.runs / 1e3);
    }
    return {std::move(graph_), std::move(terms_)};
  }

 private:
  void describe_size(double count) {
    graph_.add_log(count, 5, 3);
    graph_.add(std::min(twos_in(count), 4) / 2.0 - 1);
  }

  void describe_work(const Value& output, double elements, const std::array<double, 3>& operations, double bytes) {
    ns_[kWrites] = elements * bytes_each(output) * kNsPerByte;
    ns_[kPlainWork] = operations[0] * kNsPerOperation[0];
    ns_[kSpecialWork] = (operations[1] * kNsPerOperation[1]) + (operations[2] * kNsPerOperation[2]);
    graph_.flag(output.is_library);
    graph_.add_log(elements, 14, 4);
    // Against a first-level cache, a second-level one, and the last.
    const double held = Graph::rough_log2(bytes + (elements * bytes_each(output)));
    for (const double level : {15.5, 19.5, 23.5}) graph_.add(std::clamp(held - level, -1.5, 1.5) / 1.5);
    graph_.add(Graph::rough_log2(bytes_each(output)) - 2);
    for (const double count : operations) graph_.add_log(1 + (count / std::max(elements, 1.0)), 0, 1.5);
  }

  Kind describe_loops(const Value& output, const LoopNest& nest) {
    double bytes = 0;
    std::vector<const Read*> scattered;
    double broadcasts = 0;
    for (const Read& read : nest.reads) {
      const Value& source = flow_[read.value];
      const double distinct = std::min(read.elements, source.elements());
      bytes += distinct * bytes_each(source);
      ns_[kStridedReads] += scatter_of(read) * read.elements * kNsPerStridedElement;
      if (scatter_of(read) > 0) scattered.push_back(&read);
      if (2 * distinct <= read.elements) ++broadcasts;
    }
    const double inner = nest.loops.empty() ? 1 : std::max(nest.loops[0], 1.0);
    ns_[kReads] = bytes * kNsPerByte;
    ns_[kTrips] = nest.elements / inner * kNsPerTrip;
    describe_work(output, nest.elements, nest.operations, bytes);
    graph_.skip(kProductFeatures);

    graph_.add_log(static_cast<double>(nest.loops.size() + 1), 2, 0.5);
    for (size_t loop = 0; loop < 2; ++loop) describe_size(loop < nest.loops.size() ? nest.loops[loop] : 1);
    graph_.add_log(static_cast<double>(nest.reads.size() + 1), 1, 1);
    graph_.add_log(static_cast<double>(scattered.size() + 1), 0, 1);
    graph_.flag(broadcasts > 0);
    for (const Kind kind : {Kind::kReduce, Kind::kUpdate, Kind::kConcatenate, Kind::kPad, Kind::kGather}) {
      graph_.flag(nest.count(kind) > 0);
    }
    graph_.flag(nest.count(Kind::kSlice) + nest.count(Kind::kDynamicSlice) + nest.count(Kind::kReverse) > 0);
    if (is_tiled(nest)) {
      const Read& main = *std::ranges::max_element(nest.reads, {}, [&](const Read& read) {
        return std::pair(read.elements / read.run(), flow_[read.value].layout.unit_lane);
      });
      graph_.skip(kReadFeatures);
      describe_tiles(output, nest, main);
      return Kind::kView;
    }
    if (scattered.empty()) return Kind::kMap;
    describe_read(**std::ranges::max_element(scattered, {}, [&](const Read* read) {
      return scatter_of(*read) * std::min(read->elements, flow_[read->value].elements());
    }));
    return Kind::kCopy;
  }

  void describe_reuse(const Reuse& reuse) {
    graph_.add_log(reuse.lines, 0, 4);
    for (const double pressure : {pressure_on(64, 12, reuse), pressure_on(1024, 16, reuse)}) {
      graph_.add(std::clamp(Graph::rough_log2(pressure) + 2, 0.0F, 5.0F) / 2);
    }
  }

  // `rows` of a tile lie `row_step` apart.
  void describe_moves(std::span<const Stride> strides, double rows, double row_step, double element_bytes) {
    const double first = strides.empty() ? 1 : strides[0].step * element_bytes;
    graph_.add(std::min(Graph::rough_log2(first), 14.0F) / 4 - 2);
    graph_.add(std::clamp(twos_in(first) - 6, 0, 7) / 3.0);
    graph_.add(rows > 1 ? std::clamp(twos_in(row_step * element_bytes) - 6, 0, 7) / 3.0 : 0);
    std::vector<Stride> all(strides.begin(), strides.end());
    if (rows > 1 && row_step * element_bytes >= kLineBytes) all.insert(all.begin(), {rows, row_step});
    describe_reuse(reuse_of(all, element_bytes));
  }

  void describe_tiles(const Value& output, const LoopNest& nest, const Read& read) {
    const Tiling tiling = tiling_of(flow_, output, nest, read);
    double tiles = 1;
    double divisions = 0;
    for (const Stride& stride : tiling.reads) {
      tiles *= stride.trips;
      divisions += &stride != &tiling.reads.back() && !is_power_of_two(stride.trips) ? 1 : 0;
    }
    ns_[kTrips] = tiles * kNsPerTrip;
    ns_[kStridedReads] = tiling.has_one_side ? 0 : nest.elements * kNsPerStridedElement / 4;
    graph_.flag(tiling.has_one_side);
    graph_.add_log(tiling.elements(), 3, 2);
    for (const Tiling::Side& side : {tiling.written, tiling.read}) {
      graph_.add_log(side.size, 2, 1);
      graph_.flag(side.size == 1);
      graph_.flag(!side.is_last);
      graph_.add(2 * (1 - (side.extent / side.size / std::ceil(side.extent / side.size))));
      graph_.flag(std::fmod(side.extent, side.size) != 0);
      graph_.add_log(side.extent, 5, 3);
    }
    graph_.flag(std::ranges::any_of(read.digits, &Stride::is_regrouped));
    graph_.flag(output.layout.unit_lane);
    graph_.flag(flow_[read.value].layout.unit_lane);
    graph_.add(divisions / 2);
    graph_.add(static_cast<double>(tiling.reads.size()) / 2 - 1);
    describe_size(tiling.reads.empty() ? 1 : tiling.reads[0].trips);
    double written_step = 1;
    for (const Stride& stride : read.strides) {
      if (stride.step == 1) break;
      written_step *= stride.trips;
    }
    const double read_step = read.strides.empty() ? 1 : read.strides[0].step;
    describe_moves(tiling.reads, tiling.has_one_side ? 1 : tiling.written.size, read_step,
                   bytes_each(flow_[read.value]));
    describe_moves(tiling.writes, tiling.has_one_side ? 1 : tiling.read.size, written_step, bytes_each(output));
  }

  void describe_read(const Read& read) {
    const Value& source = flow_[read.value];
    graph_.add(scatter_of(read));
    graph_.add_log(read.run(), 0, 3);
    graph_.add_log(std::min(source.elements() / read.elements, 1.0), 0, 4);
    for (size_t place = 0; place < kStridesDescribed; ++place) {
      if (place >= read.strides.size()) {
        graph_.skip(10);
        continue;
      }
      const Stride& stride = read.strides[place];
      const double bytes = std::max(stride.step, 1.0) * bytes_each(source);
      describe_size(stride.trips);
      graph_.flag(stride.trips <= 8);
      graph_.flag(stride.step == 0);
      graph_.flag(stride.step == 1);
      graph_.flag(stride.step > 1 && stride.step <= 8);
      graph_.add(std::min(Graph::rough_log2(bytes), 14.0F) / 4 - 2);
      graph_.add(std::clamp(twos_in(bytes) - 6, 0, 8) / 3.0);
      graph_.flag(is_split(read, place));
      graph_.flag(is_split(read, place) && !is_power_of_two(stride.trips));
    }
    const Reuse reuse = reuse_of(read.strides, bytes_each(source));
    describe_reuse(reuse);
    graph_.add_log(reuse.trips, 3, 3);
    graph_.add(reuse.depth / 2);
    const auto splits = std::ranges::count_if(
        read.strides, [&](const Stride& stride) { return is_split(read, &stride - read.strides.data()); });
    graph_.add(static_cast<double>(splits) / 2);
  }

  Kind describe_call(const v2::Fused& kernel) {
    std::array<double, 3> operations{};
    double bytes = 0;
    int main = kernel.outputs[0];
    for (const int index : kernel.members) {
      const Value& value = flow_[index];
      double most = value.elements();
      for (const Edge& edge : flow_.operands(index)) {
        const Value& source = flow_[edge.source];
        if (source.is_stored) bytes += source.elements() * bytes_each(source);
        most = std::max(most, source.elements());
      }
      if (value.is(Kind::kView, Kind::kReshape, Kind::kCopy, Kind::kStore)) continue;
      if (value.is(Kind::kProduct)) {
        ns_[kProducts] += value.work * (value.is_grouped ? kNsPerGroupedMultiplyAdd : kNsPerMultiplyAdd);
      } else {
        operations[value.is(Kind::kMap) ? static_cast<int>(v2::effort_of(value.opcode)) : 0] +=
            value.is(Kind::kWindow) ? std::max(most, value.work * value.elements()) : most;
      }
      if (!value.is(Kind::kMap) && !flow_[main].is(Kind::kProduct)) main = index;
    }
    ns_[kReads] = bytes * kNsPerByte;
    const Value& output = flow_[kernel.outputs[0]];
    describe_work(output, output.elements(), operations, bytes);
    if (flow_[main].is(Kind::kProduct, Kind::kReduce)) describe_sums(main);
    return flow_[main].kind;
  }

  // The operand that has the result's most minor axis is the library's second.
  void describe_sums(int index) {
    const Value& value = flow_[index];
    const int minor = value.layout.order[0];
    std::array<double, v2::kRoles> sizes{};
    sizes.fill(1);
    for (int axis = 0; axis < value.axes; ++axis) sizes[static_cast<int>(value.roles[axis])] *= value.sizes[axis];
    const auto size_of = [&](Role role) { return sizes[static_cast<int>(role)]; };
    const bool is_swapped = minor >= 0 && value.roles[minor] == Role::kLeft && value.opcode == Opcode::kDot;
    describe_size(size_of(is_swapped ? Role::kRight : Role::kLeft) * size_of(Role::kSpatial));
    describe_size(size_of(is_swapped ? Role::kLeft : Role::kRight));
    describe_size(size_of(Role::kContracted) * size_of(Role::kReduced));
    graph_.add_log(size_of(Role::kBatch), 0, 3);
    graph_.add_log(size_of(Role::kTap), 0, 3);
    graph_.flag(value.is_grouped);
    graph_.flag(std::ranges::count(value.roles, Role::kSpatial) > 2);
    graph_.flag(value.opcode == Opcode::kConvolution);
    for (int place = 0; place < std::min(value.edge_count, 2); ++place) {
      const Edge& edge = flow_.operands(index)[is_swapped ? value.edge_count - 1 - place : place];
      const Value& source = flow_[edge.source];
      graph_.flag(edge.to[source.layout.order[0]] >= value.rank);
      graph_.add_log(source.size_of(source.layout.order[0]), 5, 3);
      graph_.add(Graph::rough_log2(bytes_each(source)) - 2);
    }
  }

  const Schedule& schedule_;
  const Flow& flow_;
  Graph graph_;
  std::vector<Terms> terms_;
  std::array<double, kTerms> ns_{};
};

}  // namespace

KernelQuestion kernel_question(const Schedule& schedule) { return KernelDescriber(schedule).run(); }

}  // namespace hlorank::v3
