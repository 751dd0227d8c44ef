#include "features/v2/respacing.hpp"

#include <algorithm>

namespace hlorank::v2 {
namespace {

constexpr uint32_t kParts = 8;
constexpr int kRespacingReach = 4;  // A pin or a custom kernel within so many steps of a convolution prevents it.

// Both are axes of the value.
struct Cut {
  int batch = kNoAxis;  // None where it has one image.
  int side = kNoAxis;
};

Cut cut_for(const Value& convolution) {
  Cut cut;
  for (int axis = 0; axis < convolution.axes; ++axis) {
    const uint32_t size = convolution.sizes[axis];
    if (convolution.roles[axis] == Role::kLeft) cut.batch = axis;
    if (convolution.roles[axis] == Role::kSpatial && size >= convolution.size_of(cut.side)) cut.side = axis;
  }
  return convolution.size_of(cut.side) > kParts && !convolution.is_weight_gradient() ? cut : Cut();
}

bool is_stopped(const Flow& flow, int index, int reach) {
  const std::span<const Use> uses = flow.uses(index);
  return reach > 0 && std::ranges::any_of(uses.first(std::min<size_t>(uses.size(), 4)), [&](const Use& use) {
           const Value& user = flow[use.user];
           return user.is(Kind::kPin, Kind::kCustom) ||
                  (!user.is(Kind::kProduct) && is_stopped(flow, use.user, reach - 1));
         });
}

void apply(const Cut& cut, Value& value) {
  value.is_respaced = true;
  if (cut.batch < 0 || cut.side < 0) return;
  value.respacing = {static_cast<int8_t>(cut.batch), static_cast<int8_t>(cut.side), value.sizes[cut.batch],
                     value.sizes[cut.side]};
  value.sizes[cut.batch] *= kParts;
  value.sizes[cut.side] = (value.sizes[cut.side] + kParts - 1) / kParts;
}

}  // namespace

void respace(Flow& flow) {
  std::vector<Cut> cuts(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    Value& value = flow[index];
    Cut& cut = cuts[index];
    if (value.opcode == Opcode::kConvolution && value.is(Kind::kProduct)) {
      const Cut own = cut_for(value);
      if (value.size_of(own.batch) < kParts && !is_stopped(flow, index, kRespacingReach)) cut = own;
    }
    for (const Edge& edge : flow.operands(index).first(value.is(Kind::kMap, Kind::kWindow) ? value.edge_count : 0)) {
      const Cut& before = cuts[edge.source];
      if (before.side >= 0 && edge.to.size() == value.rank) cut = {edge.to[before.batch], edge.to[before.side]};
    }
    if (cut.side >= 0) apply(cut, value);
  }
}

bool starts_respacing(const Flow& flow, int index) {
  return flow[index].is(Kind::kCopy) && flow[index].is_respaced && !flow[flow.operands(index)[0].source].is_respaced;
}

Value as_written(Value value) {
  const Value::Respacing& old = value.respacing;
  if (old.batch < 0) return value;
  value.sizes[old.batch] = old.batch_size;
  value.sizes[old.side] = old.side_size;
  return value;
}

Value respaced_operand(const Flow& flow, int convolution, const Edge& edge) {
  Value operand = shaped_like(flow[edge.source], Kind::kCopy);
  Cut cut;
  for (int axis = 0; axis < operand.rank; ++axis) {
    const Role role = edge.to[axis] < 0 ? Role::kPlain : flow[convolution].roles[edge.to[axis]];
    if (role == Role::kLeft) cut.batch = axis;
    if (role == Role::kSpatial && operand.sizes[axis] >= operand.size_of(cut.side)) cut.side = axis;
  }
  apply(cut, operand);
  return operand;
}

}  // namespace hlorank::v2
