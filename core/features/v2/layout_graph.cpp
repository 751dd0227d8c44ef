#include "features/v2/layout_graph.hpp"

#include <algorithm>

#include "features/v2/landmarks.hpp"
#include "features/v2/layout_rules.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/reshape.hpp"

namespace hlorank::v2 {
namespace {

enum Relation : uint8_t { kSelf, kSiblings, kOperands, kUsers, kUpstream, kDownstream, kRegrouped };

constexpr size_t kMostUsers = 8;
constexpr float kBroadcastWeight = 0.25F;

class Writer {
 public:
  Writer(const Flow& flow, const std::vector<Layout>& by_rule, const Chip& chip)
      : flow_(flow),
        by_rule_(by_rule),
        chip_(chip),
        reaches_{spread_from(flow, Kind::kPin), spread_from(flow, Kind::kArgument), spread_from(flow, Kind::kResult)},
        upstream_(flow, true),
        downstream_(flow, false) {}

  Graph run() {
    graph_.first_node.push_back(0);
    for (const Value& value : flow_.values) {
      graph_.first_node.push_back(graph_.first_node.back() + (value.axes > 1 ? value.axes : 0));
    }
    const size_t nodes = graph_.first_node.back();
    RowSharing sharing(graph_, nodes, kLayoutFeatures);
    graph_.messages.reserve(nodes * kUsualMessages);
    for (int index = 0; index < flow_.size(); ++index) {
      if (!graph_.has(index)) continue;
      const Layout compact = compact_layout(flow_[index]);
      const size_t start = graph_.features.size();
      describe_value(index);
      const size_t shared = graph_.features.size() - start;
      for (int axis = 0; axis < flow_[index].axes; ++axis) {
        if (axis > 0) graph_.repeat(start, shared);
        describe_axis(index, axis, compact);
        connect(index, axis);
        graph_.close(flow_[index].kind);
      }
      sharing.share_new_rows();
    }
    return std::move(graph_);
  }

 private:
  static constexpr size_t kUsualMessages = 10;

  void describe_value(int index) {
    const Value& value = flow_[index];
    graph_.add_chip(chip_);
    graph_.add_log(value.elements(), 20, 5);
    graph_.add_log(value.bits, 4, 1);
    graph_.add((value.rank - 3) / 2.0);
    graph_.add_log(std::min<double>(flow_.uses(index).size(), kMostUsers) + 1, 1, 1);
    graph_.add(value.is_respaced ? -1 : value.opcode == Opcode::kConvolution ? 1 : 0);
    graph_.flag(value.is_grouped);
    graph_.flag(value.is_fixed);
    graph_.flag(value.is_donated);
    graph_.flag(value.runs > 1);
    graph_.flag(value.full_rank > value.rank);
    graph_.flag(by_rule_[index].unit_lane);
    graph_.flag(by_rule_[index].unit_sublane);
    for (const std::vector<Reach>& reaches : reaches_) {
      const Reach& reach = reaches[index];
      graph_.add(reach.distance < 0 ? 0 : 0.5 + (2.0 / (1 + std::min(reach.distance, 12))));
    }
    const Reach& pin = reaches_[0][index];
    graph_.flag(pin.went_forward);
    graph_.flag(pin.went_backward);
    const auto waste = [&](const Layout& layout) {
      return Graph::rough_log2(padded_bytes(value, layout, 32) / (4 * std::max(value.elements(), 1.0))) / 2;
    };
    graph_.add(pin.distance < 0 ? 0 : waste(pin.layout));
    graph_.add(waste(by_rule_[index]));
  }

  void describe_place(const Layout* layout, int axis) {
    const int place = layout != nullptr ? layout->order.find(axis) : kNoAxis;
    graph_.flag(place == 0);
    graph_.flag(place == 1);
    graph_.add(place < 2 ? 0 : 1 / (place - 1.0));
  }

  void describe_axis(int index, int axis, const Layout& compact) {
    const Value& value = flow_[index];
    const double size = value.sizes[axis];
    graph_.add_log(size, 6, 3);
    graph_.add((2 * fill_of(size, kLanes)) - 1);
    graph_.add((4 * fill_of(size, kSublanes)) - 3);
    graph_.add((2 * fill_of(size, 2 * kLanes)) - 1);
    graph_.flag(value.sizes[axis] % 128 == 0);
    graph_.flag(value.sizes[axis] % 8 == 0);
    graph_.flag(size < kSublanes);
    graph_.flag(size >= kLanes);

    // How it stands among the axes that it competes with.
    int larger = 0;
    int later = 0;
    double best_lane_fill = 0;
    for (int other = 0; other < value.axes; ++other) {
      const bool competes = value.is(Kind::kProduct) ? value.roles[other] == value.roles[axis]
                                                     : (other < value.rank) == (axis < value.rank);
      if (!competes) continue;
      larger += value.sizes[other] > size ? 1 : 0;
      later += other > axis ? 1 : 0;
      best_lane_fill = std::max(best_lane_fill, fill_of(value.sizes[other], kLanes));
    }
    graph_.add(1.0 / (1 + larger));
    graph_.add(1.0 / (1 + later));
    graph_.add(best_lane_fill - fill_of(size, kLanes));

    for (int role = 1; role < kRoles; ++role) graph_.flag(static_cast<int>(value.roles[axis]) == role);
    describe_place(&compact, axis);
    describe_place(&by_rule_[index], axis);
    for (const std::vector<Reach>& reaches : reaches_) {
      describe_place(reaches[index].distance < 0 ? nullptr : &reaches[index].layout, axis);
    }

    if (value.is(Kind::kReshape)) {
      const Reshape reshape(value);
      const int group = reshape.group_of(axis);
      const Axes own = axis < value.rank ? reshape.results_of(group) : reshape.inputs_of(group);
      graph_.flag(reshape.keeps(axis));
      graph_.flag(own.size() > 1 && own[0] == axis);
      graph_.flag(own[0] != axis);
    } else {
      const auto lacks = [&](const Edge& edge) { return edge.to.size() > 0 && !edge.to.contains(axis); };
      graph_.flag(axis == value.contraction);
      graph_.flag(std::ranges::any_of(flow_.operands(index), lacks));
      graph_.flag(value.edge_count > 1);
    }
    graph_.add(axis < value.rank ? static_cast<double>(axis + 1) / value.rank : 0);
  }

  void hear(int value, int axis, Relation relation, float weight = 1) {
    if (axis >= 0 && graph_.has(value)) graph_.hear(graph_.first_node[value] + axis, relation, weight);
  }

  float weight_of(int user, const Edge& edge) const {
    return flow_[user].is(Kind::kMap) && edge.to.size() < flow_[user].rank ? kBroadcastWeight : 1;
  }

  void connect(int index, int axis) {
    const Value& value = flow_[index];
    hear(index, axis, kSelf);
    for (int other = 0; other < value.axes; ++other) {
      if (other != axis) hear(index, other, kSiblings);
    }
    for (const Edge& edge : flow_.operands(index).first(std::min<size_t>(value.edge_count, kMostUsers))) {
      hear(edge.source, edge.to.find(axis), kOperands, weight_of(index, edge));
    }
    for (const Use& use : flow_.uses(index).first(std::min(flow_.uses(index).size(), kMostUsers))) {
      const Edge& edge = flow_.edges[use.edge];
      hear(use.user, edge.to[axis], kUsers, weight_of(use.user, edge));
    }
    for (const Landmark& landmark : upstream_.of(index)) hear(landmark.value, landmark.to[axis], kUpstream);
    for (const Landmark& landmark : downstream_.of(index)) hear(landmark.value, landmark.to[axis], kDownstream);
    if (value.is(Kind::kReshape)) {
      const Reshape reshape(value);
      const int group = reshape.group_of(axis);
      const Axes others = axis < value.rank ? reshape.inputs_of(group) : reshape.results_of(group);
      for (const int other : others) hear(index, other, kRegrouped, other == others[0] ? 1 : kBroadcastWeight);
    } else if (value.is(Kind::kProduct)) {
      for (int other = 0; other < value.axes; ++other) {
        if (other != axis && value.roles[other] == value.roles[axis]) hear(index, other, kRegrouped);
      }
    }
  }

  const Flow& flow_;
  const std::vector<Layout>& by_rule_;
  const Chip& chip_;
  std::array<std::vector<Reach>, 3> reaches_;
  Landmarks upstream_;
  Landmarks downstream_;
  Graph graph_;
};

}  // namespace

Graph layout_graph(const Flow& flow, const std::vector<Layout>& by_rule, const Chip& chip) {
  return Writer(flow, by_rule, chip).run();
}

}  // namespace hlorank::v2
