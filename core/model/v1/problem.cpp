#include "model/v1/problem.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "features/v1/guide.hpp"
#include "model/v1/explain.hpp"

namespace hlorank::v1 {

GraphProblem::GraphProblem(const Network& network, const Program& program, const ScorerOptions& options)
    : program_(program),
      graph_(build_graph(program, network.architecture().graph)),
      scorer_(network, graph_, options) {}

std::unique_ptr<Job> GraphProblem::score(const ConfigSet& configs, std::vector<uint32_t> indices,
                                         bool keep_node_costs) {
  return std::make_unique<ScoringJob>(scorer_, configs, std::move(indices), keep_node_costs, &memo_);
}

double GraphProblem::log_cost(ConfigRef config) {
  if (last_config_.empty()) {
    ConfigSet blank(config.set->sections());
    blank.add_blank();
    ScoringJob job(scorer_, blank, {0});
    job.run_to_end();
    last_sums_ = job.last_sums();
    last_config_ = std::move(blank);
  }
  ConfigSet pair = last_config_;
  pair.add_from(*config.set, config.index);
  std::vector<uint32_t> changed = all_indices(pair.sections().front().count);
  std::erase_if(changed, [&](uint32_t column) { return pair.id(0, column) == pair.id(1, column); });

  const Network& network = scorer_.network();
  const std::vector<uint32_t> affected = nodes_affected_by(changed);
  const std::vector<uint32_t> both{0, 1};
  const size_t most = scorer_.options().segment_nodes;
  Sums total = last_sums_;
  last_rows_ = 0;
  for (size_t begin = 0; begin < affected.size(); begin += most) {
    const auto own = std::span(affected).subspan(begin, std::min(most, affected.size() - begin));
    const Segment segment = segment_with_halo(graph_, {own.begin(), own.end()}, architecture().rounds);
    const std::optional<Plan> plan = build_plan(graph_, segment, {&pair, both}, scorer_.plan_options());
    if (!plan) throw std::logic_error("A plan with no limit on its rows was refused.");
    const Sums sums = network.pool(*plan, network.run(*plan));
    for (size_t i = 0; i < sums.columns; ++i) total.values[i] += sums.row(1)[i] - sums.row(0)[i];
    last_rows_ += plan->rows();
  }
  last_sums_ = std::move(total);
  last_config_ = pair.subset(std::span(both).subspan(1));
  return network.finish(graph_, last_sums_).front();
}

std::vector<uint32_t> GraphProblem::nodes_affected_by(std::span<const uint32_t> columns) const {
  return hlorank::nodes_affected_by(graph_, columns, architecture().rounds);
}

std::unique_ptr<Guide> GraphProblem::guide() const {
  return graph_.recipe.is_kernel ? Problem::guide() : guide_to(graph_);
}

// The model's own graph, unless that has no links.
const ModelGraph& GraphProblem::linked_graph() {
  const GraphOptions& options = graph_.options;
  if (options.links) return graph_;
  if (!linked_) linked_ = build_graph(program_, {.hardware = options.hardware, .task = options.task});
  return *linked_;
}

Breakdown GraphProblem::break_down(ConfigRef config, double score) {
  const ModelGraph& linked = linked_graph();
  Breakdown result{.copies = copies_of(program_.module, linked, config),
                   .padding = padding_of(program_, linked, config)};
  if (has_node_costs()) {
    ScoringJob job(scorer_, *config.set, {static_cast<uint32_t>(config.index)}, true);
    job.run_to_end();
    result.costs = instruction_shares(graph_, job.node_costs().values, score);
    return result;
  }
  std::vector<float> costs(linked.nodes.size());
  for (size_t node = 0; node < costs.size(); ++node) {
    const CostTerms terms = linked.terms_of(node, config);
    costs[node] = linked.nodes[node].executions * std::accumulate(terms.begin(), terms.end(), 0.0F);
  }
  result.costs = instruction_shares(linked, costs, score);
  result.warnings.emplace_back(
      "This model gives one score for the whole graph, so the analytic cost model shares it out among the "
      "instructions.");
  return result;
}

GraphView GraphProblem::view(ConfigRef config) { return view_of(program_, linked_graph(), config); }

}  // namespace hlorank::v1
