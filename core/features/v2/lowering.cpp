#include "features/v2/lowering.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "features/v2/inlining.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

Axes without_unit_axes(const Value& value) {
  Axes renamed;
  for (int axis = 0, next = 0; axis < value.axes; ++axis) renamed.push_back(value.sizes[axis] == 1 ? kNoAxis : next++);
  return renamed;
}

void drop_unit_axes(Flow& flow) {
  for (int index = 0; index < flow.size(); ++index) {
    const Axes renamed = without_unit_axes(flow[index]);
    for (Edge& edge : std::span(flow.edges).subspan(flow[index].first_edge, flow[index].edge_count)) {
      const Axes old = std::exchange(edge.to, {});
      for (int axis = 0; axis < old.size(); ++axis) {
        if (flow[edge.source].sizes[axis] != 1) edge.to.push_back(renamed[old[axis]]);
      }
    }
  }
  for (Value& value : flow.values) {
    const Value old = value;
    value.sizes = {};
    value.roles = {};
    value.dimensions = {};
    value.axes = 0;
    for (int axis = 0; axis < old.axes; ++axis) {
      if (old.sizes[axis] == 1) continue;
      value.add_axis(old.sizes[axis], old.roles[axis]);
      if (axis < old.rank) value.dimensions.push_back(axis);
    }
    value.rank = static_cast<uint8_t>(value.dimensions.size());
    value.layout = layout_from(value, Dims(old.layout.order.begin(), old.layout.order.end()));
  }
}

void add_values(const Module& module, Lowered& lowered) {
  const auto unbounded = std::ranges::find_if(module.instructions, [](const Instruction& one) {
    return std::ranges::count(one.shape.dynamic, DimensionKind::kUnbounded) > 0;
  });
  if (unbounded != module.instructions.end()) {
    lowered.warnings.push_back("The size of " + excerpt(unbounded->name) +
                               " is unknown, and counts as 1. Lower the program with the sizes that it runs at.");
  }
  Flow& flow = lowered.flow;
  const std::vector<StatedSharding> shardings = inline_calls(module, lowered);
  if (!shardings.empty() && !lowered.is_compiled) flow = partitioned(flow, shardings);
  drop_unit_axes(flow);
  flow.finish();
}

}  // namespace

bool is_compiled_for_tpu(const Module& module) {
  const auto is_tiled = [](const Instruction& one) { return one.shape.layout_details.starts_with("T("); };
  const auto is_late = [](const Instruction& one) { return one.is(Opcode::kFusion, Opcode::kCopy, Opcode::kBitcast); };
  return std::ranges::any_of(module.instructions, is_tiled) &&
         (module.attributes.get(attr::kIsScheduled) || std::ranges::any_of(module.instructions, is_late));
}

Lowered lower(const Module& module, bool is_rewritten) {
  Lowered lowered{.is_compiled = !is_rewritten && is_compiled_for_tpu(module), .is_rewritten = is_rewritten};
  add_values(module, lowered);
  for (Value& value : lowered.flow.values) {
    if (!value.is(Kind::kArgument, Kind::kResult) || lowered.is_compiled) continue;
    const Layout usual = compact_layout(value);
    // An argument that the file states in another order costs what a config that chooses that order does.
    value.is_chosen = value.is_fixed && value.number >= 0 && value.layout != usual;
    if (!value.is_fixed) value.layout = usual;
    value.is_fixed = true;
  }
  return lowered;
}

Lowered lower_for_cpu(const Module& module, bool is_compiled) {
  Lowered lowered{.is_compiled = is_compiled};
  add_values(module, lowered);
  return lowered;
}

}  // namespace hlorank::v2
