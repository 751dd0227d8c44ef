#include "features/v1/model_graph.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "features/v1/cost_tpu.hpp"
#include "features/v1/describe.hpp"
#include "features/v1/features.hpp"
#include "features/v1/layouts.hpp"
#include "features/v1/links.hpp"
#include "features/v1/opcodes.hpp"
#include "features/v1/rewrites.hpp"
#include "formats/tpugraphs_encoding.hpp"

namespace hlorank::v1 {
namespace {

using Edge = Neighbours::Edge;

constexpr int kAbsent = -1;
constexpr double kCallNs = 20000;  // What it takes to start any program.

uint8_t saturated(size_t count) { return static_cast<uint8_t>(std::min<size_t>(count, 15)); }

class GraphBuilder {
 public:
  GraphBuilder(const Program& program, const GraphOptions& options)
      : module_(program.module),
        recipe_(options),
        flow_(trace_dataflow(program)),
        column_of_(module_.instructions.size(), kAbsent),
        node_of_(module_.instructions.size(), kAbsent) {
    graph_.options = options;
    graph_.recipe = recipe_;
    graph_.fixed_cost = recipe_.is_kernel ? 0 : kCallNs;
    if (!recipe_.link_nodes) flow_.links.clear();
    if (recipe_.is_kernel && !module_.instructions.empty()) column_of_[tiled_instruction(module_)] = 0;
    columns_ = recipe_.is_kernel ? 1 : program.configurable.size();
    for (size_t column = 0; !recipe_.is_kernel && column < columns_; ++column) {
      column_of_[program.configurable[column]] = static_cast<int>(column);
    }
    if (recipe_.folds_transposes) folds_ = find_folds(module_);
    if (recipe_.raw_features) raw_ = encode_tpugraphs(module_, recipe_.minus_one_padding ? -1 : 0).features;
  }

  ModelGraph build() {
    const std::vector<Edge> plain = recipe_.instruction_edges ? instruction_edges() : std::vector<Edge>{};
    const std::vector<bool> near = within_radius(plain);
    std::vector<bool> kept = near;
    std::vector<size_t> fan_out(module_.instructions.size());
    for (const Link& link : flow_.links) {
      kept[link.producer] = true;
      if (link.port != Link::kResult) kept[link.consumer] = true;
      ++fan_out[link.producer];
    }

    // A link lies just before its consumer, so that a run of nodes is a compact piece of the graph.
    std::vector<uint32_t> node_of_link;
    for (int instruction = 0; instruction < std::ssize(kept); ++instruction) {
      while (node_of_link.size() < flow_.links.size() && flow_.links[node_of_link.size()].consumer == instruction) {
        const Link& link = flow_.links[node_of_link.size()];
        node_of_link.push_back(add_link(link, fan_out[link.producer]));
      }
      if (kept[instruction]) node_of_[instruction] = static_cast<int>(add_instruction(instruction));
      if (recipe_.arithmetic_nodes && column_of_[instruction] != kAbsent) add_arithmetic(instruction);
      if (recipe_.pin_copy_nodes && column_of_[instruction] != kAbsent) add_pin_copies(instruction);
      if (!kept[instruction] && !recipe_.is_kernel) {
        graph_.fixed_cost +=
            executions_of(instruction) * unmodelled_cost(*recipe_.machine, module_.instructions[instruction]);
      }
    }

    std::vector<Edge> edges;
    std::vector<Edge> overheard;
    for (const auto& [from, to] : plain) {
      if (near[from] && near[to]) edges.emplace_back(node_of_[from], node_of_[to]);
    }
    for (size_t i = 0; i < flow_.links.size(); ++i) {
      const Link& link = flow_.links[i];
      edges.emplace_back(node_of_[link.producer], node_of_link[i]);
      if (link.port != Link::kResult) edges.emplace_back(node_of_link[i], node_of_[link.consumer]);
      const auto store = part_of_.find({link.producer, 0});
      const auto fetch = link.port == Link::kResult ? part_of_.end() : part_of_.find({link.consumer, link.port + 1});
      if (store != part_of_.end()) overheard.emplace_back(store->second, node_of_link[i]);
      if (fetch != part_of_.end()) overheard.emplace_back(node_of_link[i], fetch->second);
    }
    graph_.classes.resize(classes_.size());
    while (!classes_.empty()) {
      auto entry = classes_.extract(classes_.begin());
      graph_.classes[entry.mapped()] = std::move(entry.key());
    }
    connect(edges, overheard);
    return std::move(graph_);
  }

 private:
  double executions_of(int instruction) const {
    return flow_.executions[module_.instructions[instruction].computation];
  }

  // From producer to user, and from a callee's root to its caller.
  std::vector<Edge> instruction_edges() const {
    std::vector<Edge> edges;
    for (uint32_t user = 0; user < module_.instructions.size(); ++user) {
      for (const int operand : module_.instructions[user].operands) edges.emplace_back(operand, user);
      for (const int callee : module_.instructions[user].called)
        edges.emplace_back(module_.computations[callee].root, user);
    }
    return edges;
  }

  std::vector<bool> within_radius(const std::vector<Edge>& edges) const {
    std::vector<bool> near(column_of_.size());
    for (size_t i = 0; i < near.size(); ++i)
      near[i] = column_of_[i] != kAbsent || recipe_.radius == GraphOptions::kKeepAll;
    for (int hop = 0; hop < recipe_.radius; ++hop) {
      const std::vector<bool> before = near;
      for (const auto& [from, to] : edges) {
        if (before[from] || before[to]) near[from] = near[to] = true;
      }
      if (near == before) break;
    }
    return near;
  }

  uint32_t add_node(Node node, NodeClass description) {
    node.node_class = classes_.try_emplace(std::move(description), classes_.size()).first->second;
    graph_.nodes.push_back(node);
    return static_cast<uint32_t>(graph_.nodes.size() - 1);
  }

  uint32_t add_instruction(int instruction) {
    const int column = column_of_[instruction];
    NodeClass description = recipe_.is_kernel && column != kAbsent
                                ? describe_tiled(module_, instruction, recipe_)
                                : describe_instruction(module_, instruction, recipe_);
    Node node{.instruction = instruction, .executions = static_cast<float>(std::max(1.0, executions_of(instruction)))};
    if (column != kAbsent) description.kind = NodeKind::kConfigurable;
    for (int tensor = 0; !recipe_.is_kernel && column != kAbsent && tensor < kTensorsPerNode; ++tensor) {
      node.slots[tensor] = {column, tensor};
    }
    if (recipe_.is_kernel) node.slots[0] = {0, Slot::kWhole};
    if (!raw_.empty()) {
      const auto row = std::span(raw_).subspan(instruction * kTpuGraphsFeatureCount, kTpuGraphsFeatureCount);
      description.raw.assign(row.begin(), row.end());
    }
    return add_node(node, std::move(description));
  }

  // It hears nothing: a pin changes it only by blocking a fold, and the slightest noise in it would drown the copies.
  void add_arithmetic(int instruction) {
    NodeClass arithmetic = end_of_link(instruction);
    if (!arithmetic.multiplies()) return;
    Node node{.instruction = instruction, .executions = graph_.nodes[node_of_[instruction]].executions};
    for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
      if (arithmetic.folds[tensor]) node.slots[tensor] = {column_of_[instruction], tensor};
    }
    arithmetic.kind = NodeKind::kArithmetic;
    add_node(node, std::move(arithmetic));
  }

  // Each copy is a node of its own, so that one network learns from them all.
  void add_pin_copies(int instruction) {
    const NodeClass& own = end_of_link(instruction);
    const float executions = graph_.nodes[node_of_[instruction]].executions;
    for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
      if (own.tensors[tensor].rank() < 2) continue;
      const bool stores = tensor == 0;
      Node node{.instruction = instruction, .producer = instruction, .executions = executions};
      node.slots[stores ? 1 : 0] = {column_of_[instruction], tensor};
      const uint32_t part = add_node(node, {.kind = NodeKind::kLink,
                                            .opcode = kLinkOpcode,
                                            .family = stores ? Family::kOther : own.family,
                                            .tensors = {own.tensors[tensor], own.tensors[tensor]},
                                            .stage = stores ? Stage::kStore : Stage::kFetch,
                                            .chain = {.source_dims = ascending(own.tensors[tensor].rank())},
                                            .producer_family = stores ? own.family : Family::kOther,
                                            .port = saturated(stores ? 0 : tensor - 1),
                                            .fan_in = 1,
                                            .fan_out = 1});
      part_of_[{instruction, tensor}] = part;
    }
  }

  const NodeClass& end_of_link(int instruction) {
    const auto [entry, is_new] = ends_.try_emplace(instruction);
    if (is_new) entry->second = describe_instruction(module_, instruction, recipe_);
    if (is_new && folds_.contains(instruction)) entry->second.folds = folds_[instruction];
    return entry->second;
  }

  uint32_t add_link(const Link& link, size_t fan_out) {
    const NodeClass& producer = end_of_link(link.producer);
    const NodeClass& consumer = end_of_link(link.consumer);
    const Instruction& user = module_.instructions[link.consumer];
    const bool is_result = link.port == Link::kResult;
    const bool is_described = !is_result && link.port < kTensorsPerNode - 1;
    const auto same_port =
        std::ranges::equal_range(flow_.links, std::pair(link.consumer, link.port), {},
                                 [](const Link& other) { return std::pair(other.consumer, other.port); });

    NodeClass description{.kind = NodeKind::kLink,
                          .opcode = kLinkOpcode,
                          .family = is_result ? Family::kResult : consumer.family,
                          .chain = link.chain,
                          .producer_family = producer.family,
                          .port = saturated(is_result ? 0 : link.port),
                          .fan_in = saturated(same_port.size()),
                          .fan_out = saturated(fan_out)};
    description.tensors[0] = producer.tensors[0];
    description.tensors[1] =
        is_described
            ? consumer.tensors[link.port + 1]
            : describe_tensor(is_result ? user.shape : module_.instructions[user.operands[link.port]].shape, recipe_);
    description.folds = {producer.folds[0], is_described && consumer.folds[link.port + 1]};
    if (description.folds[0]) description.tensors[0].unpinned = folded_layout(producer, 0);
    if (description.folds[1]) description.tensors[1].unpinned = folded_layout(consumer, link.port + 1);
    // Shapes that a damaged graph got wrong leave a link that says nothing.
    if (description.tensors[1].rank() != description.tensors[0].rank()) description.tensors[1] = description.tensors[0];
    if (consumer.family == Family::kReduce && is_described)
      mark_reduced(module_, link.consumer, description.tensors[1]);

    Node node{
        .instruction = link.consumer, .producer = link.producer, .executions = static_cast<float>(link.executions)};
    node.slots[0] = {column_of_[link.producer], 0};
    if (is_described) node.slots[1] = {column_of_[link.consumer], link.port + 1};
    return add_node(node, std::move(description));
  }

  // A hub would make every state near it distinct, so it hears only from its largest neighbours, the nearest first.
  Neighbours capped(std::vector<Edge> edges) const {
    const Neighbours all = Neighbours::packed(std::move(edges), graph_.nodes.size());
    Neighbours result;
    std::vector<uint32_t> heard;
    for (uint32_t node = 0; node < graph_.nodes.size(); ++node) {
      heard.assign(all.of(node).begin(), all.of(node).end());
      const auto degree = static_cast<size_t>(recipe_.max_degree);
      if (heard.size() > degree) {
        std::ranges::sort(heard, {}, [&](uint32_t other) {
          return std::tuple(-graph_.class_of(other).tensors[0].bytes(), std::max(node, other) - std::min(node, other),
                            other);
        });
        heard.resize(degree);
      }
      result.nodes.insert(result.nodes.end(), heard.begin(), heard.end());
      result.offsets.push_back(static_cast<uint32_t>(result.nodes.size()));
    }
    return result;
  }

  // Along an overheard edge only the copy to or from a pin listens.
  void connect(const std::vector<Edge>& edges, const std::vector<Edge>& overheard) {
    std::vector<Edge> forward = edges;
    std::vector<Edge> backward;
    backward.reserve(edges.size());
    for (const auto& [from, to] : edges) backward.emplace_back(to, from);
    for (const auto& [from, to] : overheard) {
      if (graph_.class_of(from).stage == Stage::kStore) forward.emplace_back(from, to);
      if (graph_.class_of(to).stage == Stage::kFetch) backward.emplace_back(to, from);
    }
    graph_.outputs = capped(std::move(forward));
    graph_.inputs = capped(std::move(backward));
    graph_.index(columns_);
  }

  const Module& module_;
  Recipe recipe_;
  Dataflow flow_;
  size_t columns_ = 0;
  std::vector<int> column_of_;  // By instruction, as is node_of_.
  std::vector<int> node_of_;
  std::vector<float> raw_;
  std::map<int, Folds> folds_;
  std::map<int, NodeClass> ends_;
  std::map<std::pair<int, int>, uint32_t> part_of_;  // By instruction and tensor.
  std::map<NodeClass, uint32_t> classes_;
  ModelGraph graph_;
};

}  // namespace

ModelGraph build_graph(const Program& program, const GraphOptions& options) {
  return GraphBuilder(program, options).build();
}

NodePins ModelGraph::pins_of(size_t node, ConfigRef config) const {
  NodePins pins{};
  for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
    const Slot slot = nodes[node].slots[tensor];
    if (slot.column != kAbsent) pins[tensor] = pins_in(config.choice(slot.column))[slot.part];
  }
  return pins;
}

CostTerms ModelGraph::terms_of(size_t node, ConfigRef config) const {
  return recipe.is_kernel ? tile_cost(class_of(node), tile_in(config.choice(0)))
                          : layout_cost(*recipe.machine, class_of(node), pins_of(node, config));
}

size_t ModelGraph::feature_count() const { return v1::feature_count(recipe); }

void ModelGraph::describe(uint32_t node_class, const SlotValues& values, float* features, float* terms) const {
  const NodeClass& node = classes[node_class];
  CostTerms own{1};
  if (recipe.is_kernel) {
    const Tile tile = tile_in(values[0]);
    if (recipe.scales_costs) own = tile_cost(node, tile);
    write_features(recipe, node, tile, own, features);
  } else {
    NodePins pins{};
    for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
      if (!values[tensor].empty()) pins[tensor] = Layout::from_bits(values[tensor][0]);
    }
    if (recipe.scales_costs) own = layout_cost(*recipe.machine, node, pins);
    write_features(recipe, node, pins, own, features);
  }
  std::ranges::copy(own, terms);
}

double analytic_cost(const ModelGraph& graph, ConfigRef config) {
  double total = graph.fixed_cost;
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    const CostTerms terms = graph.terms_of(node, config);
    total += graph.nodes[node].executions * std::accumulate(terms.begin(), terms.end(), 0.0);
  }
  return total;
}

}  // namespace hlorank::v1
