#include "features/v2/kernel_tally.hpp"

#include <algorithm>
#include <utility>

#include "features/v2/copies.hpp"
#include "features/v2/effort.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

// The compiler writes a reduction that is broadcast again as a window over the whole axis.
bool spans_an_axis(const Value& value) {
  for (int axis = 0; value.is(Kind::kWindow) && axis < value.rank; ++axis) {
    if (value.roles[axis] == Role::kChanged && value.work == (2.0 * value.sizes[axis]) - 1) return true;
  }
  return false;
}

double written_share(const Flow& flow, int index) {
  const Value& value = flow[index];
  if (!value.is(Kind::kUpdate, Kind::kScatter)) return 1;
  double updated = 1;
  for (const Edge& edge : flow.operands(index).subspan(std::min(value.edge_count, 1))) {
    updated = std::max(updated, flow[edge.source].elements());
  }
  return std::min(1.0, updated / std::max(value.elements(), 1.0));
}

double stored_share(const Flow& flow, int index) {
  const bool passes_on = flow[index].is(Kind::kStore) && flow[index].edge_count > 0;
  return written_share(flow, passes_on ? flow.operands(index)[0].source : index);
}

// One of three jobs, for a change along the lanes, the sublanes or another axis.
VectorJob along_changed_axis(const Value& value, VectorJob lanes) {
  const auto is_changed = [&](int axis) { return axis >= 0 && value.roles[axis] == Role::kChanged; };
  return static_cast<VectorJob>(lanes + (is_changed(value.layout.lane())      ? 0
                                         : is_changed(value.layout.sublane()) ? 1
                                                                              : 2));
}

Emitter emitter_of(const Flow& flow, const Tally& tally, bool converts) {
  if (tally.has(Kind::kProduct)) return Emitter::kProduct;
  if (tally.has(Kind::kGather, Kind::kScatter, Kind::kSort, Kind::kCustom, Kind::kCollective, Kind::kReshape)) {
    return Emitter::kOther;
  }
  if (tally.has(Kind::kUpdate) || (tally.steps == 1 && tally.has(Kind::kDynamicSlice))) return Emitter::kInPlace;
  if (tally.steps != 1) return tally.steps == 0 ? Emitter::kLone : Emitter::kFusion;
  if (tally.copy >= 0) {
    return kind_of_copy(flow, tally.copy) >= CopyKind::kSwapsMinorTwo ? Emitter::kTranspose : Emitter::kLone;
  }
  const bool is_wrapped =
      converts || tally.has(Kind::kWindow, Kind::kConcatenate) || (tally.has(Kind::kMap) && tally.inputs.size() <= 1);
  return is_wrapped ? Emitter::kFusion : Emitter::kLone;
}

}  // namespace

bool Tally::is_all_fast() const {
  return std::ranges::all_of(inputs, &Port::is_fast) && std::ranges::all_of(outputs, &Port::is_fast);
}

Tallier::Tallier(const Flow& flow, const Doubts& doubts, const Chip& chip)
    : flow_(flow), doubts_(doubts), chip_(chip), member_of_(flow.size(), -1), side_(flow.size()), read_(flow.size()) {}

const Tally& Tallier::count(const Fused& kernel) {
  ++number_;
  // The lists keep their room.
  tally_ = {std::move(tally_.inputs), std::move(tally_.outputs), std::move(tally_.products)};
  tally_.inputs.clear();
  tally_.outputs.clear();
  tally_.products.clear();
  for (const int index : kernel.members) {
    member_of_[index] = number_;
    side_[index] = kJobs;
    tally_.pinned_padding += flow_[index].pinned_padding;
    if (!doubts_.fusion.empty()) count_doubts(index);
  }
  for (auto member = kernel.members.rbegin(); member != kernel.members.rend(); ++member) {
    count_work(*member);
    count_reads(*member);
  }
  for (Port& input : tally_.inputs) {
    input.bytes *= std::min(std::exchange(read_[input.value], 0), 1.0);
    if (flow_[input.value].is(Kind::kArgument)) tally_.pinned_padding += flow_[input.value].pinned_padding;
    tally_.jobs[kLoads] += input.bytes / kRegisterBytes;
  }
  for (const int index : kernel.outputs) {
    tally_.outputs.push_back(port_of(index, padded_bytes(flow_[index]) * stored_share(flow_, index), false));
    tally_.jobs[kStores] += tally_.outputs.back().bytes / kRegisterBytes;
  }
  std::ranges::stable_sort(tally_.inputs, std::greater(), &Port::bytes);
  std::ranges::stable_sort(tally_.outputs, std::greater(), &Port::bytes);
  std::ranges::stable_sort(tally_.products, std::greater(), &MatrixWork::cycles);
  count_steps(kernel);
  return tally_;
}

bool Tallier::computes(int index) const {
  const Value& value = flow_[index];
  return member_of_[index] == number_ && !value.is(Kind::kCopy) && !value.narrows_argument() && !is_alias(value);
}

Port Tallier::port_of(int index, double bytes, bool is_read) const {
  const bool is_stated = doubts_.fusion.empty();
  const int buffer = is_stated ? index : buffer_of(flow_, index);
  const auto chance = [&](FusionOutput which, bool is_so) {
    return is_stated ? (is_so ? 1 : 0) : doubts_.chance(buffer, which);
  };
  const double fast = is_stated || can_be_fast(flow_, buffer) ? chance(kFast, flow_[index].is_fast) : 0;
  const double prefetched = is_read ? (1 - fast) * chance(kPrefetched, flow_[index].is_prefetched) : 0;
  return {index, bytes, fast + prefetched, prefetched};
}

void Tallier::count_reads(int index) {
  const Value& value = flow_[index];
  for (int place = 0; const Edge& edge : flow_.operands(index)) {
    const Value& source = flow_[edge.source];
    const bool is_first = place++ == 0;
    if (member_of_[edge.source] == number_) {
      side_[edge.source] = !value.is(Kind::kProduct) ? side_[index] : is_first ? kBeforeLeft : kBeforeRight;
      continue;
    }
    if (source.rank == 0) continue;
    double share = 1;
    if (is_first && value.is(Kind::kSlice, Kind::kDynamicSlice, Kind::kGather)) {
      share = value.elements() / std::max(source.elements(), 1.0);
    } else if (is_first && value.is(Kind::kUpdate, Kind::kScatter)) {
      share = value.is(Kind::kUpdate) ? 0 : written_share(flow_, index);
    }
    if (read_[edge.source] == 0) tally_.inputs.push_back(port_of(edge.source, padded_bytes(source), true));
    read_[edge.source] += std::max(share, 1e-12);
  }
}

void Tallier::count_work(int index) {
  std::array<double, kJobs>& jobs = tally_.jobs;
  const Value& value = flow_[index];
  const double registers = registers_of(value, value.layout) * written_share(flow_, index);
  const std::span<const Edge> edges = flow_.operands(index);
  if (side_[index] != kJobs && value.is(Kind::kMap, Kind::kProduct) && !value.narrows_argument()) {
    jobs[side_[index]] += registers;
  }
  for (const Edge& edge : value.is(Kind::kMap, Kind::kBroadcast, Kind::kStore) ? edges : edges.first(0)) {
    if (edge.to.size() == 0 || edge.to.size() == value.rank) continue;
    if (!edge.to.contains(value.layout.lane())) {
      jobs[kLaneBroadcast] += registers;
    } else if (!edge.to.contains(value.layout.sublane())) {
      jobs[kSublaneBroadcast] += registers;
    }
  }
  switch (value.kind) {
    case Kind::kMap:
    case Kind::kIota:
      if (value.opcode != Opcode::kConvert) jobs[static_cast<int>(effort_of(value.opcode))] += registers;
      break;
    case Kind::kReduce:
      for (const Edge& edge : edges) {
        const Value& source = flow_[edge.source];
        const bool across_lanes = edge.to[source.layout.lane()] >= value.rank;
        const bool across_sublanes = edge.to[source.layout.sublane()] >= value.rank;
        const double read = registers_of(source, source.layout);
        jobs[across_lanes ? kAcrossLanes : across_sublanes ? kAcrossSublanes : kAcrossRegisters] += read;
        if (across_lanes || across_sublanes)
          jobs[kReducedRows] += value.elements() / (across_lanes ? kSublanes : kLanes);
      }
      break;
    case Kind::kProduct:
      tally_.products.push_back(matrix_work_of(flow_, index, chip_));
      for (const Edge& edge : edges) {
        const Value& source = flow_[edge.source];
        tally_.fed_registers += registers_of(source, source.layout) * (computes(edge.source) ? 1 : 0.5);
      }
      break;
    case Kind::kConcatenate:  // The compiler pads each part, and takes the maximum.
      jobs[along_changed_axis(value, kLaneShift)] += registers * value.edge_count;
      jobs[kPlain] += registers * (value.edge_count - 1);
      break;
    case Kind::kSlice:
    case Kind::kDynamicSlice:
    case Kind::kUpdate:
    case Kind::kPad:
    case Kind::kReverse:
      jobs[along_changed_axis(value, kLaneShift)] += registers;
      break;
    case Kind::kCopy:
      if (tally_.copy < 0 || value.elements() > flow_[tally_.copy].elements()) tally_.copy = index;
      jobs[kMajorCopy + std::max(static_cast<int>(kind_of_copy(flow_, index)) - 1, 0)] += registers;
      break;
    case Kind::kReshape:
      if (!is_alias(value)) jobs[kRegroup] += registers;
      break;
    case Kind::kWindow:
      if (spans_an_axis(value)) {
        jobs[along_changed_axis(value, kAcrossLanes)] += registers;
      } else {
        jobs[kWindowTaps] += registers * value.work;
      }
      break;
    case Kind::kGather:
    case Kind::kScatter:
      jobs[kLookUp] += registers;
      break;
    case Kind::kSort:
      jobs[kSorting] += edges.empty() ? registers : registers_of(flow_[edges[0].source], flow_[edges[0].source].layout);
      break;
    case Kind::kCollective:
      tally_.sent_bytes += std::max(value.work, 1.0);
      break;
    case Kind::kCustom:
      jobs[kOpaque] += registers;
      break;
    default:
      break;
  }
}

void Tallier::count_doubts(int index) {
  const Value& value = flow_[index];
  const double registers = registers_of(value, value.layout);
  if (value.is_respaced && value.is(Kind::kCopy)) tally_.respaced_registers += registers;
  if (value.is_respaced && value.is(Kind::kProduct, Kind::kWindow) && value.edge_count > 0) {
    const Value& image = flow_[flow_.operands(index)[0].source];
    tally_.respaced_registers += registers_of(image, image.layout) / 2;
  }
  if (value.is_stored || is_alias(value) || value.is(Kind::kIota)) return;
  const double chance = doubts_.chance(index, kStored);
  tally_.unfused += chance;
  tally_.unfused_registers += chance * registers;
}

void Tallier::count_steps(const Fused& kernel) {
  const auto sweep = [&](double registers) { tally_.swept = std::max(tally_.swept, registers); };
  const auto unpacked = [](const Value& value) { return padded_bytes(value, value.layout, 32) / kRegisterBytes; };
  bool converts = false;
  for (const int index : kernel.members) {
    const Value& value = flow_[index];
    const bool feeds_product = side_[index] != kJobs;
    for (const Edge& edge : flow_.operands(index)) {
      const Value& source = flow_[edge.source];
      converts = converts || (source.bits != value.bits && edge.to.size() > 0 && !value.is(Kind::kStore));
      if (value.is(Kind::kReduce, Kind::kWindow) && !feeds_product) sweep(unpacked(source));
    }
    if (!feeds_product && !is_alias(value)) sweep(unpacked(value) * stored_share(flow_, index));
    if (value.is(Kind::kStore, Kind::kBroadcast) || is_alias(value) || value.opcode == Opcode::kConvert) continue;
    ++tally_.steps;
    tally_.kinds[static_cast<int>(spans_an_axis(value) ? Kind::kReduce : value.kind)] = true;
  }
  tally_.emitter = emitter_of(flow_, tally_, converts);
  if (tally_.emitter != Emitter::kLone && tally_.emitter != Emitter::kTranspose) return;
  for (const int index : kernel.outputs) sweep(registers_of(flow_[index], flow_[index].layout));
  for (const Port& input : tally_.inputs) {
    if (!tally_.has(Kind::kSlice)) sweep(registers_of(flow_[input.value], flow_[input.value].layout));
  }
}

}  // namespace hlorank::v2
