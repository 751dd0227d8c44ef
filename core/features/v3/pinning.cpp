#include "features/v3/pinning.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/hash.hpp"

namespace hlorank::v3 {
namespace {

bool takes_its_users_layout(const Value& value) {
  return value.is(Kind::kMap, Kind::kSlice, Kind::kDynamicSlice, Kind::kConcatenate, Kind::kPad, Kind::kReverse,
                  Kind::kUpdate, Kind::kCarry);
}

void spread_upstream(Flow& flow) {
  for (int index = flow.size() - 1; index >= 0; --index) {
    const Value& value = flow[index];
    if (!value.is_chosen || value.is(Kind::kCarry) || !(value.is(Kind::kPin) || takes_its_users_layout(value)))
      continue;
    for (const Edge& edge : flow.operands(index)) {
      Value& source = flow[edge.source];
      if (source.is_fixed || !takes_its_users_layout(source) || source.full_rank != value.full_rank) continue;
      source.layout = v2::layout_from(source, v2::dimensions_in_order(value, value.layout));
      source.is_fixed = source.is_chosen = true;
    }
  }
}

// What a loop does not change is computed before it.
void hoist_from_loops(Flow& flow) {
  std::vector<double> changes(flow.size());  // How often each value does.
  for (int index = 0; index < flow.size(); ++index) {
    Value& value = flow[index];
    const bool is_border = value.is(Kind::kCarry, Kind::kResult, Kind::kCustom, Kind::kCollective);
    changes[index] = !is_border ? 1 : value.runs * (value.edge_count == 2 ? std::max(value.work, 1.0) : 1);
    for (const Edge& edge : flow.operands(index)) changes[index] = std::max(changes[index], changes[edge.source]);
    if (!is_border) value.runs = std::min(value.runs, changes[index]);
  }
}

class Pinner {
 public:
  Pinner(const v2::Lowered& lowered, const v2::Choices& choices)
      : lowered_(lowered), in_(lowered.flow), made_(in_.size()), pinned_(in_.size()) {
    for (const v2::Choices::Pin& pin : choices.pins) pins_[pin.instruction].push_back(&pin);
    for (const v2::Choices::Argument& argument : choices.arguments) arguments_[argument.number] = &argument;
    out_.values.reserve(in_.size() + choices.pins.size());
    known_.reserve(in_.size());
  }

  v2::Simplified run() {
    for (int index = 0; index < in_.size(); ++index) visit(index);
    for (int index = 0; index < in_.size(); ++index) {
      if (in_[index].edge_count != 2 || in_.operands(index)[1].source < index) continue;
      out_.edges[out_[made_[index]].first_edge + 1].source = pinned_[in_.operands(index)[1].source];
    }
    const std::vector<int> renamed = out_.finish();
    spread_upstream(out_);
    hoist_from_loops(out_);
    std::vector<v2::View> views;
    views.reserve(in_.size());
    for (int index = 0; index < in_.size(); ++index) {
      views.push_back({renamed[made_[index]], Axes::identity(in_[index].rank), in_[index].bits});
    }
    return {std::move(out_), std::move(views)};
  }

 private:
  int pinned(int source, const Value& user, int operand) {
    const auto found = pins_.empty() ? pins_.end() : pins_.find(lowered_.sites[user.site].instruction);
    if (found == pins_.end() || user.is(Kind::kResult, Kind::kCollective, Kind::kDynamicSlice)) return source;
    const auto own = std::ranges::find(found->second, operand, &v2::Choices::Pin::operand);
    if (own == found->second.end() || out_[source].rank == 0) return source;
    Value pin = v2::shaped_like(out_[source], Kind::kPin);
    pin.layout = v2::layout_from(pin, (*own)->minor_to_major);
    pin.is_fixed = true;
    pin.is_chosen = !std::ranges::is_sorted((*own)->minor_to_major, std::greater());
    pin.site = user.site;
    pin.runs = user.runs;
    pin.number = operand;
    return out_.add(pin, {{v2::whole(out_, source)}});
  }

  void visit(int index) {
    Value value = in_[index];
    const auto chosen = arguments_.find(value.number);
    if (chosen != arguments_.end() && chosen->second->minor_to_major) {
      value.layout = v2::layout_from(value, *chosen->second->minor_to_major);
      value.is_fixed = true;
    }
    const v2::Layout row_major = v2::layout_from(value, {});
    if (!value.is_fixed) value.layout = row_major;
    value.is_chosen = value.layout != row_major;
    if (value.is(Kind::kCopy)) value.kind = Kind::kView;
    const auto is_summed = [](Role role) { return role == Role::kContracted || role == Role::kTap; };
    if (value.opcode == Opcode::kDot && value.is(Kind::kProduct) && std::ranges::none_of(value.roles, is_summed)) {
      value.kind = Kind::kMap;
    }

    uint64_t key =
        hash_with(value.signature, (static_cast<uint64_t>(value.kind) << 16) | (value.full_rank << 8) | value.bits);
    key = hash_with(key, std::bit_cast<uint64_t>(value.runs));
    for (int axis = 0; axis < value.axes; ++axis) key = (key * 0x9e3779b97f4a7c15ULL) + value.sizes[axis];
    edges_.clear();
    for (Edge edge : in_.operands(index)) {
      edge.source = edge.source >= index ? 0 : pinned(pinned_[edge.source], value, static_cast<int>(edges_.size()));
      key = hash_with(hash_with(key, edge.source), v2::hash_of({edge.to}));
      edges_.push_back(edge);
    }
    const bool is_unique =
        value.is(Kind::kArgument, Kind::kResult, Kind::kCarry, Kind::kPin, Kind::kCustom, Kind::kCollective);
    made_[index] = is_unique ? out_.size() : known_.try_emplace(key, out_.size()).first->second;
    if (made_[index] == out_.size()) out_.add(value, edges_);
    pinned_[index] = pinned(made_[index], value, -1);
  }

  const v2::Lowered& lowered_;
  const Flow& in_;
  std::unordered_map<int, std::vector<const v2::Choices::Pin*>> pins_;  // By instruction.
  std::unordered_map<int, const v2::Choices::Argument*> arguments_;     // By number.
  Flow out_;
  std::vector<int> made_;
  std::vector<int> pinned_;  // As their users see them.
  std::unordered_map<uint64_t, int> known_;
  std::vector<Edge> edges_;
};

}  // namespace

v2::Simplified with_pins(const v2::Lowered& lowered, const v2::Choices& choices) {
  return Pinner(lowered, choices).run();
}

}  // namespace hlorank::v3
