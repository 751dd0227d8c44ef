#include "features/v3/schedule.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "base/hash.hpp"
#include "features/v3/buffers.hpp"
#include "features/v3/library.hpp"

namespace hlorank::v3 {
namespace {

constexpr size_t kMostInCall = 256;

// `order` is in the product's axes. Those of one role become one dimension of a dot's matrix.
void lay_out_operand(Value& copy, const Value& product, const Edge& edge, const Axes& order) {
  copy.layout = {};
  for (const int axis : order) copy.layout.order.add(edge.to.find(axis));
  for (const int axis : Axes::row_major(copy.rank)) copy.layout.order.add(axis);
  for (int axis = 0; product.opcode == Opcode::kDot && axis < copy.rank; ++axis) {
    if (edge.to[axis] >= 0) copy.roles[axis] = product.roles[edge.to[axis]];
  }
}

class Scheduler {
 public:
  explicit Scheduler(Flow& pinned) : in_(pinned), calls_(library_calls(in_)), renamed_(in_.size()) {}

  Schedule run() {
    add_copies();
    store_joined_rows();
    choose_buffers(out_.flow);
    list_kernels();
    return std::move(out_);
  }

 private:
  void add_copies() {
    Flow& flow = out_.flow;
    flow.values.reserve(in_.size() + (in_.size() / 2));
    std::vector<Edge> edges;
    for (int index = 0; index < in_.size(); ++index) {
      if (in_[index].is(Kind::kProduct)) in_[index].layout = {result_order(in_, index)};
      edges.clear();
      for (const Edge& edge : in_.operands(index)) {
        edges.push_back(edge.source >= index ? edge : read(index, edge, in_[index].runs, edges.empty()));
      }
      Value value = in_[index];
      if (is_widened(value)) value.bits = 32;
      value.is_library = calls_[index] >= 0 && !is_looped_dot(value);
      value.is_stored = calls_[index] >= 0 ? calls_[index] == index : needs_buffer(value);
      renamed_[index] = flow.add(value, edges);
    }
    for (int index = 0; index < in_.size(); ++index) {
      if (in_[index].edge_count != 2 || in_.operands(index)[1].source < index) continue;
      const Edge next = read(index, in_.operands(index)[1], in_[index].runs * in_[index].work, false);
      flow.edges[flow[renamed_[index]].first_edge + 1] = next;
    }
    flow.finish();
  }

  // Such a concatenation is a kernel of its own, and computes nothing.
  void store_joined_rows() {
    Flow& flow = out_.flow;
    for (int index = 0; index < flow.size(); ++index) {
      if (!joins_rows(flow[index])) continue;
      for (const Edge& edge : flow.operands(index)) flow[edge.source].is_stored = true;
    }
  }

  static bool joins_rows(const Value& value) {
    return value.is(Kind::kConcatenate) && value.rank > 0 && value.roles[value.layout.order[0]] == Role::kChanged;
  }

  static bool needs_buffer(const Value& value) {
    return joins_rows(value) || value.is(Kind::kArgument, Kind::kConstant, Kind::kCarry, Kind::kResult, Kind::kPin,
                                         Kind::kUpdate, Kind::kTwin);
  }

  Edge read(int user, Edge edge, double runs, bool is_first) {
    const Value& reader = in_[user];
    const Axes order = reader.is(Kind::kProduct) ? operand_order(in_, user, edge).then(edge.to) : Axes();
    // A matrix and its transpose can share a copy.
    while (reader.is(Kind::kProduct) && is_transpose(in_, edge.source)) {
      const Edge& inner = in_.operands(edge.source)[0];
      if (in_[inner.source].bits != in_[edge.source].bits) break;
      edge = {inner.source, inner.to.then(edge.to), edge.bits};
    }
    const int source = edge.source;
    const bool is_border = reader.is(Kind::kCarry, Kind::kResult) || (reader.is(Kind::kUpdate) && is_first);
    const bool is_input = calls_[user] >= 0 && calls_[source] != calls_[user] &&
                          (reader.is(Kind::kProduct) || !is_broadcast(in_, source));
    if (in_[source].rank == 0 || !(is_border || is_input)) return {renamed_[source], edge.to, edge.bits};

    Value copy = v2::shaped_like(in_[source], Kind::kCopy);
    copy.layout = v2::layout_from(copy, {});
    if (reader.is(Kind::kProduct)) {
      lay_out_operand(copy, reader, edge, order);
      if (is_widened(reader)) copy.bits = 32;
    } else if (reader.is_fixed && edge.to == Axes::identity(reader.rank)) {
      copy.layout = reader.layout;
    }
    const bool overwrites = is_first && is_border && !(reader.is(Kind::kCarry) && reader.edge_count == 1);
    copy.is_donated = overwrites;
    copy.is_stored = true;
    copy.opcode = Opcode::kCopy;
    // What has not changed since before a loop is copied there.
    if (!is_border && (!in_[source].is(Kind::kCarry) || in_[source].edge_count == 1))
      runs = std::min(runs, in_[source].runs);
    copy.runs = runs;
    copy.site = reader.site;
    copy.is_chosen = is_border && reader.is_chosen;
    const uint64_t key = hash_with(hash_with(mix_bits(hash_of(copy.layout)), source), std::bit_cast<uint64_t>(runs));
    const auto [known, is_new] =
        copies_.try_emplace(hash_with(key, (2 * copy.bits) + (overwrites ? 1 : 0)), out_.flow.size());
    if (is_new) out_.flow.add(copy, {{v2::whole(out_.flow, renamed_[source])}});
    return {known->second, edge.to, edge.bits};
  }

  // A copy or a pin of what lies in that order already is another name for it.
  bool is_alias(int index, const LoopNest& nest) const {
    const Value& value = out_.flow[index];
    if (nest.reads.size() != 1 || nest.operations != std::array<double, 3>{}) return false;
    const Value& source = out_.flow[nest.reads[0].value];
    if (source.bits != value.bits) return false;
    const bool must_stay =
        value.is(Kind::kCopy) && value.is_donated && source.is(Kind::kArgument) && !source.is_donated;
    const Value& operand = out_.flow[out_.flow.operands(index)[0].source];
    // Orders that differ only in dimensions of size 1 get a copy too, unless a reshape makes the second.
    const bool is_reshaped = operand.is(Kind::kReshape) || (operand.opcode == Opcode::kDot && operand.full_rank > 2 &&
                                                            operand.roles[0] != Role::kBatch);
    const bool is_same = source.is_chosen ? value.is_chosen && &operand == &source : !value.is_chosen || is_reshaped;
    return is_same && nest.reads[0].run() == nest.elements && source.elements() == nest.elements && !must_stay;
  }

  std::vector<int> members_of_call(int output) const {
    std::vector<int> members = {output};
    for (size_t next = 0; next < members.size() && members.size() < kMostInCall; ++next) {
      for (const Edge& edge : out_.flow.operands(members[next])) {
        const Value& source = out_.flow[edge.source];
        if (source.is_library && !source.is_stored && std::ranges::find(members, edge.source) == members.end()) {
          members.push_back(edge.source);
        }
      }
    }
    std::ranges::sort(members);
    return members;
  }

  void list_kernels() {
    const Flow& flow = out_.flow;
    LoopTracer tracer(flow);
    for (int index = 0; index < flow.size(); ++index) {
      const Value& value = flow[index];
      if (!value.is_stored || value.is(Kind::kArgument, Kind::kConstant, Kind::kCarry, Kind::kResult, Kind::kTwin))
        continue;
      if (value.elements() == 0 || (value.rank == 0 && !value.is_library && !value.is(Kind::kReduce))) continue;
      LoopNest nest = value.is_library ? LoopNest() : tracer.nest_of(index);
      if (is_alias(index, nest)) continue;
      out_.kernels.push_back({value.is_library ? members_of_call(index) : std::vector{index}, {index}});
      out_.nests.push_back(std::move(nest));
    }
  }

  Flow& in_;
  std::vector<int> calls_;
  std::vector<int> renamed_;
  std::unordered_map<uint64_t, int> copies_;
  Schedule out_;
};

}  // namespace

Schedule predicted_schedule(Flow& pinned) { return Scheduler(pinned).run(); }

Schedule stated_schedule(const Module& module) {
  const Instruction& kernel_call = module.instructions[module.computations[module.entry].root];
  const bool is_library = kernel_call.is(Opcode::kFusion) ? kernel_call.get(attr::kFusionKind) == FusionKind::kCustom
                                                          : !kernel_call.is(Opcode::kCopy, Opcode::kConcatenate);
  Schedule schedule{v2::lower_for_cpu(module, true).flow};
  for (Value& value : schedule.flow.values) {
    value.is_stored = value.is(Kind::kArgument, Kind::kConstant, Kind::kStore);
    value.is_library = is_library && value.kernel >= 0;
  }
  schedule.kernels = v2::stated_kernels(schedule.flow);
  LoopTracer tracer(schedule.flow);
  for (const v2::Fused& kernel : schedule.kernels) {
    schedule.nests.push_back(is_library ? LoopNest() : tracer.nest_of(kernel.outputs[0]));
  }
  return schedule;
}

}  // namespace hlorank::v3
