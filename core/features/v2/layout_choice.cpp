#include <algorithm>
#include <limits>
#include <queue>
#include <tuple>

#include "features/v2/layout_graph.hpp"
#include "features/v2/layout_rules.hpp"

namespace hlorank::v2 {

namespace {

constexpr float kMostRegret = 2;  // A value turns down an offer whose logit is this far below its favourite's.
constexpr float kCertain = 16;

class Chooser {
 public:
  Chooser(Flow& flow, const Graph& graph, std::span<const float> outputs)
      : flow_(flow), graph_(graph), outputs_(outputs), margins_(flow.size(), kCertain) {}

  std::vector<float> run() {
    for (int index = 0; index < flow_.size(); ++index) choose_alone(index);
    grow();
    for (int index = 0; index < flow_.size(); ++index) follow_operand(index);
    for (int index = 0; index < flow_.size(); ++index) follow_update(index);
    return std::move(margins_);
  }

 private:
  float output(int index, int axis, LayoutOutput which) const {
    return outputs_[((graph_.first_node[index] + axis) * kLayoutOutputs) + which];
  }

  float mean(int index, LayoutOutput which) const {
    float sum = 0;
    for (int axis = 0; axis < flow_[index].rank; ++axis) sum += output(index, axis, which);
    return sum / static_cast<float>(flow_[index].rank);
  }

  void choose_alone(int index) {
    Value& value = flow_[index];
    for (int axis = value.rank; value.is(Kind::kProduct) && graph_.has(index) && axis < value.axes; ++axis) {
      if (value.roles[axis] != Role::kContracted) continue;
      if (output(index, axis, kLane) > output(index, value.contraction, kLane)) value.contraction = axis;
    }
    if (value.is_fixed) return;
    value.layout = {Axes::identity(std::min<int>(value.rank, 1))};
    if (value.rank < 2) return;

    float best = std::numeric_limits<float>::lowest();
    float second = best;
    std::pair<int, int> pair = {value.rank - 1, value.rank - 2};
    for (int lane = 0; lane < value.rank; ++lane) {
      for (int sublane = 0; sublane < value.rank; ++sublane) {
        if (lane == sublane || !can_have(value, lane, sublane)) continue;
        const float score = output(index, lane, kLane) + output(index, sublane, kSublane);
        second = std::max(second, std::min(best, score));
        if (score > best) pair = {lane, sublane};
        best = std::max(best, score);
      }
    }
    margins_[index] = std::min(best - std::max(second, best - kCertain), kCertain);
    Layout layout;
    layout.order.add(pair.first);
    layout.order.add(pair.second);
    while (layout.order.size() < value.rank) {
      int next = kNoAxis;
      for (int axis = value.rank - 1; axis >= 0; --axis) {
        if (layout.order.contains(axis)) continue;
        if (next < 0 || output(index, axis, kMinorness) > output(index, next, kMinorness)) next = axis;
      }
      layout.order.add(next);
    }
    if (value.full_rank > value.rank) {
      layout.unit_lane = mean(index, kUnitLane) > 0;
      layout.unit_sublane = mean(index, kUnitSublane) > 0;
    }
    value.layout = made_possible(value, layout);
  }

  // Up to a constant, the logit of the layout.
  float liking(int index, const Layout& layout) const {
    const Axes& order = layout.order;
    float score = output(index, order[0], kLane) + output(index, order[1], kSublane);
    for (int place = 2; place < order.size(); ++place) {
      for (int later = place + 1; later < order.size(); ++later) {
        score += std::min(0.0F, output(index, order[place], kMinorness) - output(index, order[later], kMinorness)) / 2;
      }
    }
    return score;
  }

  // The compiler chooses for a few operations, and hands those layouts on. So does this, the best liked offer first.
  void grow() {
    struct Offer {
      float regret;
      int turn;
      int value;
      Layout layout;
      bool operator<(const Offer& other) const { return std::tie(regret, turn) > std::tie(other.regret, other.turn); }
    };
    std::priority_queue<Offer> offers;
    std::vector<bool> is_settled(flow_.size());
    int turn = 0;
    for (int index = 0; index < flow_.size(); ++index) {
      const Value& value = flow_[index];
      const bool decides =
          value.is_fixed || value.is(Kind::kProduct, Kind::kGather, Kind::kScatter, Kind::kWindow, Kind::kSort);
      if (value.rank > 1) offers.push({decides ? -1 : kMostRegret, turn++, index, value.layout});
      is_settled[index] = value.rank < 2;
    }
    while (!offers.empty()) {
      const Offer taken = offers.top();
      offers.pop();
      if (is_settled[taken.value]) continue;
      is_settled[taken.value] = true;
      flow_[taken.value].layout = taken.layout;
      const auto offer = [&](int index, const std::optional<Layout>& offered) {
        if (!offered) return;
        const Layout layout = made_possible(flow_[index], *offered);
        offers.push(
            {std::max(liking(index, flow_[index].layout) - liking(index, layout), 0.0F), turn++, index, layout});
      };
      for (const Use& use : flow_.uses(taken.value)) {
        if (!is_settled[use.user])
          offer(use.user, passed_forward(flow_, use.user, flow_.edges[use.edge], taken.layout));
      }
      for (const Edge& edge : flow_.operands(taken.value)) {
        if (is_settled[edge.source]) continue;
        offer(edge.source, flow_[taken.value].is(Kind::kProduct)
                               ? needed_by(flow_, taken.value, taken.layout, edge, flow_[edge.source].layout)
                               : passed_backward(flow_, taken.value, edge, taken.layout));
      }
    }
  }

  // A loop does not copy the whole of a buffer on each trip to write a part of it.
  void follow_update(int index) {
    Value& carry = flow_[index];
    if (!carry.is(Kind::kCarry) || carry.is_fixed || carry.edge_count != 2 || carry.rank < 2) return;
    const Edge& edge = flow_.operands(index)[1];
    if (edge.source < index || !flow_[edge.source].is(Kind::kUpdate)) return;
    carry.layout = passed_forward(flow_, index, edge, flow_[edge.source].layout).value_or(carry.layout);
  }

  // A reduction keeps the order of what it reads.
  void follow_operand(int index) {
    Value& value = flow_[index];
    if (!value.is(Kind::kReduce) || value.is_fixed || value.rank < 2 || value.edge_count == 0) return;
    const Edge& edge = flow_.operands(index)[0];
    value.layout = passed_forward(flow_, index, edge, flow_[edge.source].layout).value_or(value.layout);
  }

  Flow& flow_;
  const Graph& graph_;
  std::span<const float> outputs_;
  std::vector<float> margins_;
};

}  // namespace

std::vector<float> assign_layouts(Flow& flow, const Graph& graph, std::span<const float> outputs) {
  return Chooser(flow, graph, outputs).run();
}

}  // namespace hlorank::v2
