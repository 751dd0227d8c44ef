#include "features/v2/fusion_graph.hpp"

#include <algorithm>
#include <cmath>

#include "base/portable_math.hpp"
#include "features/v2/copies.hpp"
#include "features/v2/effort.hpp"
#include "features/v2/landmarks.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/respacing.hpp"

namespace hlorank::v2 {
namespace {

enum FusionRelation : uint8_t {
  kItself,
  kFirstOperand,
  kFullOperands,
  kSmallOperands,
  kFullUsers,
  kSpreadUsers,
  kBefore,
  kAfter
};

constexpr size_t kMostNeighbours = 8;
constexpr double kMib = 1 << 20;

template <class T>
std::span<const T> few(std::span<const T> items) {
  return items.first(std::min(items.size(), kMostNeighbours));
}

bool is_spread(const Flow& flow, int user, const Edge& edge) {
  return flow[user].is(Kind::kMap, Kind::kBroadcast) && edge.to.size() < flow[user].rank;
}

bool stands_alone(const Flow& flow, int index) {
  const Value& value = flow[index];
  if (value.is(Kind::kCopy)) return kind_of_copy(flow, index) >= CopyKind::kSwapsMinorTwo;
  if (value.is(Kind::kReshape)) return !is_alias(value);
  return value.is(Kind::kGather, Kind::kScatter, Kind::kSort, Kind::kCollective, Kind::kCustom, Kind::kReverse);
}

// By value: the bytes of all that is alive when it is made, in the program's order.
std::vector<double> bytes_alive(const Flow& flow, std::span<const float> by_rule) {
  std::vector<int> last_read(flow.size());
  std::vector<double> alive(flow.size() + 1);
  for (int index = flow.size() - 1; index >= 0; --index) {
    last_read[index] = index;
    for (const Use& use : flow.uses(index)) {
      const bool is_stored = by_rule[(use.user * kFusionOutputs) + kStored] > 0;
      last_read[index] = std::max(last_read[index], is_stored ? use.user : last_read[use.user]);
    }
    if (by_rule[(index * kFusionOutputs) + kFast] < 0 || by_rule[(index * kFusionOutputs) + kStored] < 0) continue;
    alive[index] += padded_bytes(flow[index]);
    alive[last_read[index] + 1] -= padded_bytes(flow[index]);
  }
  for (int index = 1; index < flow.size(); ++index) alive[index] += alive[index - 1];
  return alive;
}

void describe(Graph& graph, const Flow& flow, int index, const Chip& chip) {
  const Value& value = flow[index];
  const double bytes = padded_bytes(value);
  const double fast_bytes = chip.fast_memory_mib * kMib;
  graph.add_chip(chip);
  graph.add_log(bytes, 20, 4);
  graph.add(std::clamp(Graph::rough_log2(bytes / fast_bytes), -6.0F, 2.0F) / 2);
  graph.add(std::min(bytes / fast_bytes, 1.5) * 2);
  graph.add_log(bytes * 8 / std::max(value.elements() * value.bits, 1.0), 0, 2);
  graph.add_log(value.bits, 4, 1);
  graph.add((value.rank - 3) / 2.0);
  graph.add_log(value.size_of(value.layout.lane()), 7, 3);
  graph.add_log(value.size_of(value.layout.sublane()), 7, 3);
  graph.flag(value.runs > 1);
  graph.flag(value.is_donated);
  graph.add(value.is_respaced ? -1 : value.opcode == Opcode::kConvolution ? 1 : 0);
  graph.flag(value.is_grouped);
  graph.flag(is_alias(value));
  graph.add(value.is(Kind::kMap) ? static_cast<int>(effort_of(value.opcode)) : 0);
  graph.flag(value.opcode == Opcode::kCompare || value.opcode == Opcode::kSelect);
  for (int kind = 0; kind < kCopyKinds; ++kind) {
    graph.flag(value.is(Kind::kCopy) && static_cast<int>(kind_of_copy(flow, index)) == kind);
  }
  graph.add_log(value.is(Kind::kProduct, Kind::kWindow) ? 1 + (value.work / std::max(value.elements(), 1.0)) : 1, 0, 5);

  double read = 0;
  bool works_on_lanes = false;
  bool works_on_sublanes = false;
  for (const Edge& edge : flow.operands(index)) {
    const Value& source = flow[edge.source];
    read += padded_bytes(source);
    const auto is_worked_on = [&](int axis) {
      return axis >= 0 &&
             (edge.to[axis] < 0 || edge.to[axis] >= value.rank || value.roles[edge.to[axis]] == Role::kChanged);
    };
    works_on_lanes = works_on_lanes || is_worked_on(source.layout.lane());
    works_on_sublanes = works_on_sublanes || is_worked_on(source.layout.sublane());
  }
  graph.add(std::clamp(Graph::rough_log2((read + 1) / (bytes + 1)), -6.0F, 6.0F) / 3);
  graph.flag(works_on_lanes);
  graph.flag(works_on_sublanes);
  graph.add_log(std::min<double>(value.edge_count, kMostNeighbours) + 1, 1, 1);

  int products = 0;
  int reductions = 0;
  double spread = 1;
  double reuse = 1;
  bool is_left = false;
  bool is_right = false;
  bool is_result = false;
  int farthest = index;
  for (const Use& use : flow.uses(index)) {
    const Value& user = flow[use.user];
    const bool multiplies = user.is(Kind::kProduct);
    products += multiplies ? 1 : 0;
    reductions += user.is(Kind::kReduce) ? 1 : 0;
    is_left = is_left || (multiplies && use.edge == user.first_edge);
    is_right = is_right || (multiplies && use.edge != user.first_edge);
    is_result = is_result || user.is(Kind::kResult);
    if (multiplies) reuse = std::max(reuse, user.work / std::max(value.elements(), 1.0));
    if (user.is(Kind::kMap)) spread = std::max(spread, user.elements() / std::max(value.elements(), 1.0));
    if (value.is(Kind::kArgument, Kind::kConstant) || user.is(Kind::kResult)) continue;
    farthest = std::max(farthest, use.user);
  }
  graph.add_log(std::min<double>(flow.uses(index).size(), kMostNeighbours) + 1, 1, 1);
  graph.add(std::min(products, 3));
  graph.add(std::min(reductions, 3));
  graph.add_log(spread, 0, 5);
  graph.add_log(reuse, 0, 5);
  graph.flag(is_left);
  graph.flag(is_right);
  graph.flag(is_result);
  // In coarse steps, so that a change far away leaves it as it is.
  graph.add(std::floor(Graph::rough_log2(std::min(farthest - index, 256) + 1) / 2) / 2);
}

// The matrix unit can take some changes of layout on the way in, by what lies in the lanes before and after.
void describe_feeding(Graph& graph, const Flow& flow, int index) {
  const Value& value = flow[index];
  const std::span<const Use> uses = flow.uses(index);
  const auto use = std::ranges::find(uses, Kind::kProduct, [&](const Use& one) { return flow[one.user].kind; });
  const bool is_copy = value.is(Kind::kCopy) && value.edge_count > 0;
  const Value& source = is_copy ? flow[flow.operands(index)[0].source] : value;
  const double growth = padded_bytes(value) / std::max(padded_bytes(source, source.layout, value.bits), 1.0);
  graph.add(std::clamp(Graph::rough_log2(growth), -4.0F, 4.0F) / 2);
  graph.flag(is_copy && (source.is(Kind::kArgument, Kind::kCarry) || source.narrows_argument()));
  graph.add_log(source.size_of(source.layout.lane()), 7, 3);
  graph.add_log(source.size_of(source.layout.sublane()), 7, 3);
  if (use == uses.end()) return graph.skip(9);
  const Value& product = flow[use->user];
  const Axes& to = flow.edges[use->edge].to;
  graph.add(to.contains(product.layout.lane()) ? 1 : -1);
  for (const Layout* layout : {&value.layout, &source.layout}) {
    for (const int axis : {to[layout->lane()], to[layout->sublane()]}) {
      graph.flag(axis >= 0 && axis == product.contraction);
      graph.flag(axis >= 0 && (axis == product.layout.lane() || axis == product.layout.sublane()));
    }
  }
}

}  // namespace

double Doubts::chance(int index, FusionOutput which) const { return 1 / (1 + portable::exp(-logit(index, which))); }

bool must_be_stored(const Flow& flow, int index) {
  const Value& value = flow[index];
  if (value.is(Kind::kArgument, Kind::kConstant, Kind::kCarry, Kind::kResult, Kind::kTwin, Kind::kCustom)) return true;
  if (value.rank == 0 || starts_respacing(flow, index)) return true;
  return std::ranges::any_of(flow.uses(index), [&](const Use& use) {
    if (flow[use.user].is(Kind::kGather) && use.edge == flow[use.user].first_edge) return true;
    return flow[use.user].is(Kind::kCarry, Kind::kResult, Kind::kTwin, Kind::kCustom) ||
           flow[use.user].runs != value.runs;
  });
}

bool can_be_fast(const Flow& flow, int index) {
  const auto is_result = [&](const Use& use) { return flow[use.user].is(Kind::kResult); };
  return !flow[index].is(Kind::kArgument, Kind::kConstant, Kind::kResult) &&
         std::ranges::none_of(flow.uses(index), is_result);
}

std::vector<float> fusion_by_rule(const Flow& flow, const Chip& chip) {
  std::vector<float> outputs(flow.size() * kFusionOutputs);
  std::vector<bool> follows_product(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    const Value& value = flow[index];
    bool is_heavy = value.is(Kind::kProduct, Kind::kWindow);
    for (const Edge& edge : flow.operands(index)) is_heavy = is_heavy || follows_product[edge.source];
    bool is_stored = must_be_stored(flow, index) || stands_alone(flow, index) || value.is(Kind::kReduce, Kind::kUpdate);
    bool is_result = false;
    for (const Use& use : flow.uses(index)) {
      const bool is_shared = use.user != flow.uses(index)[0].user;
      is_stored = is_stored || stands_alone(flow, use.user) || is_spread(flow, use.user, flow.edges[use.edge]) ||
                  (is_heavy && (is_shared || flow[use.user].is(Kind::kProduct)));
      is_result = is_result || flow[use.user].is(Kind::kResult);
    }
    follows_product[index] = is_heavy && !is_stored;
    const bool fits = padded_bytes(value) < chip.fast_memory_mib * kMib * 0.4;
    const bool is_outside = is_result || value.is(Kind::kArgument, Kind::kConstant, Kind::kResult);
    float* row = &outputs[index * kFusionOutputs];
    row[kStored] = is_stored ? 1 : -1;
    row[kFast] = fits && !is_outside ? 1 : -1;
    row[kPrefetched] = row[kJoins] = -1;
  }
  return outputs;
}

Graph fusion_graph(const Flow& flow, std::span<const float> by_rule, std::span<const float> margins, const Chip& chip) {
  const Landmarks upstream(flow, true);
  const Landmarks downstream(flow, false);
  const std::vector<double> alive = bytes_alive(flow, by_rule);
  std::vector<bool> follows_product(flow.size());
  Graph graph;
  RowSharing sharing(graph, flow.size(), kFusionFeatures);
  graph.messages.reserve(flow.size() * size_t{10});
  for (int index = 0; index < flow.size(); ++index) {
    graph.first_node.push_back(index);
    describe(graph, flow, index, chip);
    graph.flag(must_be_stored(flow, index));
    graph.add(by_rule[(index * kFusionOutputs) + kStored]);
    graph.add(std::floor(std::min(alive[index] / (chip.fast_memory_mib * kMib), 2.0) * 4) / 4);
    graph.add(margins[index] < 1 ? 1 : margins[index] < 3 ? 0.5 : 0);
    graph.flag(flow[index].is_float);
    graph.add(std::floor(std::min(Graph::rough_log2(flow.size()), 8.0F) / 2) / 2 - 1);
    graph.flag(flow[index].is_chosen);
    graph.flag(flow[index].layout.has_units());
    describe_feeding(graph, flow, index);
    for (const Edge& edge : flow.operands(index)) {
      const Value& source = flow[edge.source];
      const bool is_open = source.is(Kind::kProduct) || (source.is(Kind::kMap) && follows_product[edge.source]);
      follows_product[index] = follows_product[index] || (is_open && !is_spread(flow, index, edge));
    }
    graph.flag(follows_product[index]);
    graph.flag(flow[index].narrows_argument());
    graph.flag(std::ranges::any_of(flow.uses(index), [&](const Use& use) {
      return is_spread(flow, use.user, flow.edges[use.edge]) &&
             !flow.edges[use.edge].to.contains(flow[use.user].layout.lane());
    }));

    graph.hear(index, kItself);
    for (bool is_first = true; const Edge& edge : few(flow.operands(index))) {
      const bool is_ordered = is_first && !flow[index].is(Kind::kMap, Kind::kConcatenate);
      graph.hear(edge.source, is_spread(flow, index, edge) ? kSmallOperands
                              : is_ordered                 ? kFirstOperand
                                                           : kFullOperands);
      is_first = false;
    }
    for (const Use& use : few(flow.uses(index))) {
      graph.hear(use.user, is_spread(flow, use.user, flow.edges[use.edge]) ? kSpreadUsers : kFullUsers);
    }
    for (const Landmark& landmark : upstream.of(index)) graph.hear(landmark.value, kBefore);
    for (const Landmark& landmark : downstream.of(index)) graph.hear(landmark.value, kAfter);
    graph.close(flow[index].kind);
    sharing.share_new_rows();
  }
  graph.first_node.push_back(flow.size());
  return graph;
}

}  // namespace hlorank::v2
