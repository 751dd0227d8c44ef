#include "features/v2/flow.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace hlorank::v2 {

double Value::elements() const {
  double count = 1;
  for (int axis = 0; axis < rank; ++axis) count *= sizes[axis];
  return count;
}

int Value::axis_with(Role role) const {
  for (int axis = 0; axis < axes; ++axis) {
    if (roles[axis] == role) return axis;
  }
  return kNoAxis;
}

uint32_t Value::longest(Role role) const {
  uint32_t size = 0;
  for (int axis = 0; axis < axes; ++axis) {
    if (roles[axis] == role) size = std::max(size, sizes[axis]);
  }
  return size;
}

int Value::add_axis(int64_t size, Role role) {
  sizes[axes] = static_cast<uint32_t>(std::clamp<int64_t>(size, 0, std::numeric_limits<uint32_t>::max()));
  roles[axes] = role;
  return axes++;
}

int Flow::add(const Value& value, std::span<const Edge> operands) {
  Value& added = values.emplace_back(value);
  added.first_edge = static_cast<int>(edges.size());
  added.edge_count = static_cast<int>(operands.size());
  edges.insert(edges.end(), operands.begin(), operands.end());
  return size() - 1;
}

std::vector<int> Flow::finish() {
  std::vector<int> renamed(values.size(), -1);
  std::vector<int> waiting;
  const auto keep = [&](int index) {
    if (renamed[index] < 0) waiting.push_back(index);
    renamed[index] = 0;
  };
  for (int index = 0; index < size(); ++index) {
    if (values[index].is(Kind::kArgument, Kind::kResult, Kind::kStore)) keep(index);
  }
  while (!waiting.empty()) {
    const int index = waiting.back();
    waiting.pop_back();
    for (const Edge& edge : operands(index)) keep(edge.source);
  }

  int count = 0;
  for (int& name : renamed) name = name < 0 ? -1 : count++;
  first_use_.assign(count + 2, 0);
  int edge_count = 0;
  for (int index = 0; index < size(); ++index) {
    if (renamed[index] < 0) continue;
    const int first_edge = edge_count;
    for (Edge edge : operands(index)) {
      edge.source = renamed[edge.source];
      ++first_use_[edge.source + 2];
      edges[edge_count++] = edge;
    }
    values[renamed[index]] = values[index];
    values[renamed[index]].first_edge = first_edge;
  }
  values.resize(count);
  edges.resize(edge_count);

  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(edges.size());
  for (int index = 0; index < count; ++index) {
    for (int edge = values[index].first_edge; edge < values[index].first_edge + values[index].edge_count; ++edge) {
      uses_[first_use_[edges[edge].source + 1]++] = {index, edge};
    }
  }
  return renamed;
}

Edge whole(const Flow& flow, int source) { return {source, Axes::identity(flow[source].rank), flow[source].bits}; }

Value shaped_like(const Value& model, Kind kind) {
  Value value{.kind = kind,
              .rank = model.rank,
              .axes = model.rank,
              .bits = model.bits,
              .full_rank = model.full_rank,
              .is_float = model.is_float,
              .is_respaced = model.is_respaced,
              .dimensions = model.dimensions,
              .site = model.site,
              .runs = model.runs,
              .respacing = model.respacing,
              .layout = model.layout,
              .is_chosen = model.is_chosen,
              .kernel = model.kernel};
  std::copy_n(model.sizes.begin(), model.rank, value.sizes.begin());
  return value;
}

Value shaped_like(const Value& model, Kind kind, const Axes& axes) {
  Value value = shaped_like(model, kind);
  value.axes = 0;
  value.sizes = {};
  value.respacing = {};
  for (const int axis : axes) value.add_axis(model.sizes[axis], Role::kPlain);
  value.rank = value.full_rank = value.axes;
  value.dimensions = Axes::identity(value.rank);
  value.layout = {Axes::row_major(value.rank)};
  return value;
}

Layout layout_from(const Value& value, const Dims& minor_to_major) {
  Axes order;
  for (const int64_t dimension : minor_to_major) {
    if (dimension < value.full_rank) order.add(static_cast<int>(dimension));
  }
  for (const int dimension : Axes::row_major(value.full_rank)) order.add(dimension);
  Layout layout;
  for (const int dimension : order) layout.order.add(value.dimensions.find(dimension));
  if (value.rank == 0 || value.full_rank < 2) return layout;
  layout.unit_lane = !value.dimensions.contains(order[0]);
  // One row of lanes lies as a vector does.
  layout.unit_sublane = !value.dimensions.contains(order[1]) && (value.rank > 1 || layout.unit_lane);
  return layout;
}

Dims dimensions_in_order(const Value& value, const Layout& layout) {
  Axes units;
  for (const int dimension : Axes::row_major(value.full_rank)) {
    if (!value.dimensions.contains(dimension)) units.push_back(dimension);
  }
  Axes order;
  order.add(layout.unit_lane ? units[0] : value.dimensions[layout.lane()]);
  if (layout.unit_sublane) order.add(units[layout.unit_lane ? 1 : 0]);
  for (const int axis : layout.order) order.add(value.dimensions[axis]);
  for (const int dimension : units) order.add(dimension);
  return {order.begin(), order.end()};
}

}  // namespace hlorank::v2
