#include "features/v2/layout_rules.hpp"

#include <algorithm>

#include "features/v2/landmarks.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/reshape.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kMostPaddedTable = 128 << 20;
constexpr double kSummedLanes = 0.9;  // What a layout is worth if a sum then runs across its lanes.

// The source's axes in the user's order. Those that the user's result lacks keep their places, or go to the major end.
Axes reordered(const Axes& held, const Edge& edge, const Axes& order, bool others_stay) {
  Axes mapped;
  for (const int axis : order) mapped.add(edge.to.find(axis));
  Axes result = others_stay ? Axes() : mapped;
  for (int next = 0; const int axis : held) result.add(others_stay && mapped.contains(axis) ? mapped[next++] : axis);
  return result;
}

Layout normalised(const Value& value, Layout layout) {
  if (value.rank == 0) return {};
  if (value.rank == 1 && !layout.unit_lane) layout.unit_sublane = false;
  return layout;
}

// The matrix unit reads the contraction and one free axis from the lanes and sublanes, either way round.
Layout needed_by_product(const Value& product, const Layout& own, const Edge& edge, const Layout& held,
                         bool is_pinned) {
  Axes pair;
  pair.add(edge.to.find(product.contraction));
  for (const int axis : {own.order[0], own.order[1]}) {
    if (pair.size() < 2) pair.add(edge.to.find(axis));
  }
  if (pair.size() == 0) return held;
  // A convolution does so even where one of the two has size 1.
  const bool is_plain_convolution = !product.is_grouped && product.axis_with(Role::kTap) >= 0;
  const bool lacks_channels = is_plain_convolution && product.contraction < 0 && !product.is_weight_gradient();
  const bool lacks_batch =
      is_plain_convolution && own.unit_sublane && pair.size() == 2 && product.roles[edge.to[pair[1]]] == Role::kSpatial;
  if (lacks_channels || lacks_batch) {
    const bool unit_lane = lacks_channels && held.unit_lane;
    Layout needed = {.unit_lane = unit_lane, .unit_sublane = !unit_lane};
    needed.order.add(pair[0]);
    for (const int axis : reordered(held.order, edge, own.order, true)) needed.order.add(axis);
    return held.lane() == needed.lane() && held.sublane() == needed.sublane() ? held : needed;
  }
  if (pair.size() == 1) {
    if (held.lane() == pair[0] || held.sublane() == pair[0]) return held;
    for (const int axis : held.order) pair.add(axis);
    return {pair};
  }
  if (pair.contains(held.lane()) && pair.contains(held.sublane())) return held;
  const auto fill = [&](int place) { return fill_of(product.sizes[edge.to[pair[place]]], kLanes); };
  const bool keeps_sublane = is_pinned && pair.contains(held.sublane());
  const bool swaps = pair.contains(held.lane()) ? held.lane() == pair[1]
                     : keeps_sublane            ? held.sublane() == pair[0]
                                                : fill(1) > fill(0);
  Layout needed;
  needed.order.add(pair[swaps ? 1 : 0]);
  needed.order.add(pair[swaps ? 0 : 1]);
  for (const int axis : reordered(held.order, edge, own.order, true)) needed.order.add(axis);
  return needed;
}

// A scan writes one slice of the first axis on each trip.
bool fills_a_stack(const Value& value) {
  return value.is(Kind::kUpdate) && value.runs > 1 && value.rank > 2 && value.roles[0] == Role::kChanged;
}

bool looks_up(const Value& value) { return value.is(Kind::kGather, Kind::kScatter); }

bool is_table(const Flow& flow, int user, const Edge& edge) { return edge.source == flow.operands(user)[0].source; }

// The axes that a gather or a scatter takes whole. They go into the lanes and sublanes.
Axes sliced_axes(const Value& value, const Axes& order) {
  Axes axes;
  for (const int axis : order) axes.add(value.roles[axis] == Role::kPlain ? axis : kNoAxis);
  return axes;
}

// Single elements are found in any layout. So are short rows, where padding them to the lanes would take too much.
bool takes_any_table(const Value& value, const Value& table) {
  const Axes sliced = sliced_axes(value, Axes::identity(value.rank));
  if (sliced.size() != 1) return sliced.size() == 0;
  const double row = value.sizes[sliced[0]];
  return row < kLanes && table.elements() / row * kLanes * table.bits / 8 > kMostPaddedTable;
}

bool gathers_from_any_layout(const Flow& flow, int user, const Edge& edge) {
  return flow[user].is(Kind::kGather) && is_table(flow, user, edge) && takes_any_table(flow[user], flow[edge.source]);
}

// A convolution has its batch and its channels in the lanes and sublanes, even where they have size 1. None if either
// way round will do.
std::optional<Layout> forced_on_convolution(const Value& value, const Layout& wanted) {
  if (!value.is(Kind::kProduct) || value.opcode != Opcode::kConvolution || value.rank < 2) return std::nullopt;
  const int batch = value.axis_with(Role::kLeft);
  const int channels = value.axis_with(Role::kRight);
  Layout layout;
  if (channels < 0) {
    layout.unit_lane = batch < 0 || wanted.unit_lane;
    layout.unit_sublane = !layout.unit_lane;
  } else if (batch < 0) {
    layout.unit_sublane = !value.is_respaced;  // Else a side of the image stands for the batch.
  } else if (value.narrow_group <= 1) {
    return std::nullopt;
  } else if (value.sizes[batch] > value.narrow_group) {
    layout.order.add(batch);
  }
  for (const int axis : {channels, batch}) layout.order.add(axis);
  for (const int axis : wanted.order) layout.order.add(axis);
  return layout;
}

bool passes_layouts(const Value& value) { return !value.is(Kind::kProduct, Kind::kCustom); }

class Spreader {
 public:
  explicit Spreader(const Flow& flow) : flow_(flow), reached_(flow.size()) {}

  bool is_known(int index) const { return reached_[index].distance >= 0; }
  const Layout& layout_of(int index) const { return reached_[index].layout; }

  void seed(int index, const Layout& layout) {
    if (is_known(index)) return;
    reached_[index] = {layout, 0};
    queue_.push_back(index);
  }

  void seed_stated(Kind kind) {
    for (int index = 0; index < flow_.size(); ++index) {
      const Value& value = flow_[index];
      const bool is_of_kind = value.kind == kind || (kind == Kind::kArgument && value.narrows_argument());
      if (is_of_kind && value.is_fixed && value.rank > 1) seed(index, value.layout);
    }
  }

  void spread() {
    for (; next_ < queue_.size(); ++next_) {
      const int index = queue_[next_];
      const Reach from = reached_[index];
      for (const Use& use : flow_.uses(index)) {
        if (!is_open(use.user)) continue;
        if (const auto layout = passed_forward(flow_, use.user, flow_.edges[use.edge], from.layout)) {
          reach(use.user, {*layout, from.distance + 1, from.went_backward, true});
        }
      }
      for (const Edge& edge : flow_.operands(index)) {
        if (!is_open(edge.source)) continue;
        if (const auto layout = passed_backward(flow_, index, edge, from.layout)) {
          reach(edge.source, {*layout, from.distance + 1, true, from.went_forward});
        }
      }
    }
  }

  std::vector<Reach> take() { return std::move(reached_); }

 private:
  bool is_open(int index) const { return !is_known(index) && !flow_[index].is_fixed && flow_[index].rank > 1; }

  void reach(int index, const Reach& reach) {
    reached_[index] = reach;
    reached_[index].layout = made_possible(flow_[index], reach.layout);
    queue_.push_back(index);
  }

  const Flow& flow_;
  std::vector<Reach> reached_;
  std::vector<int> queue_;
  size_t next_ = 0;
};

// Of the axes with this role, the one that fills the lanes best, and of those one that a neighbour has in its lanes or
// sublanes, or else the last.
int best_axis(const Flow& flow, int index, Role role, const Spreader& known) {
  const Value& product = flow[index];
  Axes offered;
  const auto offer = [&](int value, const Axes& to) {
    if (!known.is_known(value) && !flow[value].is_fixed) return;
    const Layout& held = known.is_known(value) ? known.layout_of(value) : flow[value].layout;
    for (const int axis : {held.lane(), held.sublane()}) offered.add(to[axis]);
  };
  offer(index, Axes::identity(product.rank));
  for (const Edge& edge : flow.operands(index)) offer(edge.source, edge.to);
  const auto fill = [&](int axis) { return fill_of(product.size_of(axis), kLanes); };
  int best = kNoAxis;
  for (int axis = 0; axis < product.axes; ++axis) {
    if (product.roles[axis] == role && (best < 0 || fill(axis) >= fill(best))) best = axis;
  }
  for (const int axis : offered) {
    if (product.roles[axis] == role && fill(axis) >= fill(best)) return axis;
  }
  return best;
}

Layout product_layout(const Flow& flow, int index, const Spreader& known, const Landmarks& downstream) {
  const Value& product = flow[index];
  int left = best_axis(flow, index, Role::kLeft, known);
  if (left < 0) left = best_axis(flow, index, Role::kSpatial, known);
  const int right = best_axis(flow, index, Role::kRight, known);
  const auto fill = [&](int lane, int sublane) {
    const double worth = fill_of(product.size_of(lane), kLanes) * fill_of(product.size_of(sublane), kSublanes);
    for (const Landmark& next : downstream.of(index)) {
      const int axis = next.to[lane];
      const bool sums_lanes = flow[next.value].is(Kind::kReduce) && axis >= flow[next.value].rank;
      if (sums_lanes) return worth * kSummedLanes;
    }
    return worth;
  };
  const Layout* offered = known.is_known(index) ? &known.layout_of(index) : nullptr;
  Layout layout;
  if (offered != nullptr && (offered->lane() == left || offered->lane() == right)) {
    layout.order.add(offered->lane());
  } else if (fill(left, right) > fill(right, left)) {
    layout.order.add(left);
  }
  for (const int axis : {right, left}) layout.order.add(axis);
  for (const int axis : offered != nullptr ? offered->order : Axes()) layout.order.add(axis);
  for (const int axis : Axes::row_major(product.rank)) layout.order.add(axis);
  return layout;
}

}  // namespace

Layout needed_by(const Flow& flow, int user, const Layout& own, const Edge& edge, const Layout& held) {
  const Value& value = flow[user];
  const Value& source = flow[edge.source];
  if (value.is(Kind::kReduce) || source.rank == 0) return held;
  if (value.is(Kind::kProduct))
    return source.rank < 2 ? held : needed_by_product(value, own, edge, held, source.is(Kind::kPin));
  if (value.is(Kind::kReshape)) {
    return {reordered(held.order, edge, Reshape(value).across(own.order, false), false)};
  }
  if (std::ranges::all_of(edge.to, [](int axis) { return axis < 0; })) return held;
  if (gathers_from_any_layout(flow, user, edge)) return held;
  if (looks_up(value) && !is_table(flow, user, edge) && !source.is_float && source.rank <= 2) return held;
  Layout needed = {reordered(held.order, edge, own.order, !looks_up(value))};
  if (source.rank == value.rank) {
    needed.unit_lane = own.unit_lane;
    needed.unit_sublane = own.unit_sublane;
  }
  return normalised(source, needed);
}

std::optional<Layout> passed_forward(const Flow& flow, int user, const Edge& edge, const Layout& source) {
  const Value& value = flow[user];
  if (!passes_layouts(value) || gathers_from_any_layout(flow, user, edge)) return std::nullopt;
  const Axes mapped = source.order.then(edge.to);
  if (value.is(Kind::kReshape)) return Layout{Reshape(value).across(mapped, true)};
  Layout layout;
  for (const int axis : mapped) layout.order.add(axis < value.rank ? axis : kNoAxis);
  if (value.is(Kind::kGather) && is_table(flow, user, edge)) {
    for (const int axis : Axes::row_major(value.rank)) layout.order.add(axis);
  }
  if (layout.order.size() < value.rank) return std::nullopt;
  if (value.full_rank > value.rank && mapped.size() == value.rank) {
    layout.unit_lane = source.unit_lane;
    layout.unit_sublane = source.unit_sublane;
  }
  return normalised(value, layout);
}

std::optional<Layout> passed_backward(const Flow& flow, int user, const Edge& edge, const Layout& own) {
  const Value& value = flow[user];
  const Value& source = flow[edge.source];
  if (!passes_layouts(value) || value.is(Kind::kReduce)) return std::nullopt;
  if (std::ranges::all_of(edge.to, [](int axis) { return axis < 0; })) return std::nullopt;
  if (gathers_from_any_layout(flow, user, edge)) return std::nullopt;
  Layout layout = needed_by(flow, user, own, edge, {Axes::row_major(source.rank)});
  if (source.full_rank == source.rank) layout.unit_lane = layout.unit_sublane = false;
  return layout;
}

bool can_have(const Value& value, int lane, int sublane) {
  if (looks_up(value) && value.rank > 1) {
    if (value.is(Kind::kScatter) && takes_any_table(value, value)) return true;
    const Axes sliced = sliced_axes(value, Axes::identity(value.rank));
    return sliced.size() == 0 || (sliced.contains(lane) && (sliced.size() == 1 || sliced.contains(sublane)));
  }
  if (fills_a_stack(value)) return lane != 0 && sublane != 0;
  if (!value.is(Kind::kProduct) || value.rank < 2) return true;
  const auto is_minor = [&](Role role) {
    return value.roles[lane] == role || value.roles[sublane] == role || value.axis_with(role) < 0;
  };
  return is_minor(Role::kRight) && (value.opcode == Opcode::kConvolution || is_minor(Role::kLeft));
}

Layout made_possible(const Value& value, Layout layout) {
  if (value.is(Kind::kReshape)) {
    const Reshape reshape(value);
    layout.order = reshape.across(reshape.across(layout.order, false), true);
  }
  if (const std::optional<Layout> forced = forced_on_convolution(value, layout)) return *forced;
  if (value.rank < 2 || can_have(value, layout.order[0], layout.order[1])) return layout;
  Layout possible;
  if (looks_up(value)) possible.order = sliced_axes(value, layout.order);
  for (const int axis : fills_a_stack(value) ? layout.order : Axes()) possible.order.add(axis == 0 ? kNoAxis : axis);
  for (const int axis : layout.order) {
    const bool is_new_role = possible.order.size() == 0 || value.roles[axis] != value.roles[possible.order[0]];
    const bool is_free = value.roles[axis] == Role::kLeft || value.roles[axis] == Role::kRight;
    if (is_free && is_new_role && possible.order.size() < 2) possible.order.add(axis);
  }
  for (const int axis : layout.order) possible.order.add(axis);
  return possible;
}

std::vector<Reach> spread_from(const Flow& flow, Kind kind) {
  Spreader spreader(flow);
  spreader.seed_stated(kind);
  spreader.spread();
  return spreader.take();
}

std::vector<Layout> layouts_by_rule(Flow& flow) {
  const Landmarks downstream(flow, false);
  Spreader known(flow);
  known.seed_stated(Kind::kPin);
  known.spread();
  for (int index = 0; index < flow.size(); ++index) {
    if (looks_up(flow[index]) && flow[index].rank > 1 && flow[index].edge_count > 0) {
      const Edge& edge = flow.operands(index)[0];
      const Value& table = flow[edge.source];
      const Layout row_major = {Axes::row_major(flow[index].rank)};
      const Layout layout =
          table.is_fixed ? passed_forward(flow, index, edge, table.layout).value_or(row_major) : row_major;
      known.seed(index, made_possible(flow[index], layout));
    }
  }
  std::vector<Layout> layouts(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    Value& product = flow[index];
    if (!product.is(Kind::kProduct)) continue;
    product.contraction = static_cast<int8_t>(best_axis(flow, index, Role::kContracted, known));
    layouts[index] = product.is_fixed ? product.layout : product_layout(flow, index, known, downstream);
    if (!product.is_fixed) layouts[index] = forced_on_convolution(product, layouts[index]).value_or(layouts[index]);
    known.seed(index, layouts[index]);
    for (const Edge& edge : flow.operands(index)) {
      const Value& source = flow[edge.source];
      if (source.is_fixed || source.rank < 2) continue;
      known.seed(edge.source, needed_by(flow, index, layouts[index], edge, {compact_layout(source).order}));
    }
    known.spread();
  }
  for (const Kind kind : {Kind::kReshape, Kind::kCarry, Kind::kArgument, Kind::kResult, Kind::kCustom})
    known.seed_stated(kind);
  known.spread();
  for (int index = 0; index < flow.size(); ++index) {
    const Value& value = flow[index];
    if (!known.is_known(index) && value.rank > 1 && !value.is_fixed) {
      known.seed(index, {compact_layout(value).order});
      known.spread();
    }
    if (value.is(Kind::kProduct)) continue;
    layouts[index] = value.is_fixed   ? value.layout
                     : value.rank > 1 ? made_possible(value, known.layout_of(index))
                                      : Layout{Axes::identity(value.rank)};
  }
  return layouts;
}

}  // namespace hlorank::v2
