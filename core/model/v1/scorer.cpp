#include "model/v1/scorer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace hlorank::v1 {
namespace {

constexpr size_t kReferenceConfigs = 64;

// Nodes of different classes share no states. With more classes than this in a segment, a batch would have to be cut to
// fit in memory, and its configs would share less.
constexpr size_t kSegmentClasses = 1024;

// A state's kept values take four widths of floats, so this many states times the width fill 208 MB.
constexpr size_t kMaxStateFloats = size_t{13} << 20;

// A plan lists up to a state for each node and config.
constexpr size_t kPlanCells = size_t{8} << 20;

bool can_remember(const Scorer& scorer, bool keep_node_costs) {
  const Architecture& architecture = scorer.network().architecture();
  return architecture.head == Head::kNodeCosts && !architecture.config_attention && scorer.options().share &&
         (keep_node_costs || !scorer.options().hands_out_plans);
}

}  // namespace

Scorer::Scorer(const Network& network, const ModelGraph& graph, const ScorerOptions& options)
    : network_(&network), graph_(&graph), options_(options) {
  options_.batch_configs = std::clamp<size_t>(options.batch_configs, 1, kMaxPlanConfigs - kReferenceConfigs);
  // Attention gives each node up to a state per reference config, however small the batch.
  if (network.architecture().config_attention) options_.segment_nodes = std::min<size_t>(options.segment_nodes, 1024);
  if (options.share && graph.classes.size() > kSegmentClasses) {
    const uint64_t nodes = uint64_t{kSegmentClasses} * graph.nodes.size() / graph.classes.size();
    options_.segment_nodes = std::min(options_.segment_nodes, static_cast<size_t>(nodes));
  }
  segments_ = topological_segments(graph, options_.segment_nodes, network.architecture().rounds);
}

PlanOptions Scorer::plan_options() const {
  PlanOptions options = network_->plan_options();
  options.share = options_.share;
  options.reference = {&reference_, reference_indices_};
  if (options.by_node && reference_indices_.empty()) throw std::logic_error("The scorer has no reference configs.");
  return options;
}

void Scorer::set_reference(const ConfigSet& configs) {
  if (!network_->architecture().config_attention) return;
  std::vector<std::pair<uint64_t, size_t>> by_hash;
  by_hash.reserve(configs.size());
  for (size_t config = 0; config < configs.size(); ++config) by_hash.emplace_back(configs.hash(config), config);
  std::ranges::sort(by_hash);

  reference_ = ConfigSet(configs.sections());
  for (size_t i = 0; i < by_hash.size() && reference_.size() < kReferenceConfigs; ++i) {
    if (i > 0 && by_hash[i].first == by_hash[i - 1].first) continue;
    reference_.add_from(configs, by_hash[i].second);
  }
  reference_indices_ = all_indices(reference_.size());
}

std::vector<double> Scorer::log_costs(const ConfigSet& configs, std::vector<uint32_t> indices) const {
  ScoringJob job(*this, configs, std::move(indices));
  job.run_to_end();
  return job.log_costs();
}

std::vector<double> Scorer::log_costs(const ConfigSet& configs) const {
  return log_costs(configs, all_indices(configs.size()));
}

ScoringJob::ScoringJob(const Scorer& scorer, const ConfigSet& configs, std::vector<uint32_t> indices,
                       bool keep_node_costs, std::unique_ptr<Memo>* shelf)
    : scorer_(&scorer),
      configs_(&configs),
      indices_(std::move(indices)),
      remembers_(can_remember(scorer, keep_node_costs)),
      plan_configs_(1 + (kPlanCells / (1 + scorer.segments().front().nodes.size()))),
      shelf_(remembers_ ? shelf : nullptr),
      memo_(shelf_ != nullptr ? std::move(*shelf_) : nullptr) {
  if (keep_node_costs) node_costs_ = Matrix(indices_.size(), scorer.graph().nodes.size());
}

std::optional<Pass> ScoringJob::next_pass() {
  if (batch_begin_ == indices_.size()) return std::nullopt;
  if (!has_plan_) make_plan();
  has_plan_ = true;
  return Pass{.steps = &scorer_->network().trunk(),
              .weights = &scorer_->network().weights(),
              .plan = &memo_->planner.plan(),
              .earlier = remembers_ ? &memo_->values : nullptr};
}

// A plan that does not fit is tried again with nothing remembered, and then with half of its configs.
void ScoringJob::make_plan() {
  if (segment_ == 0 && next_ == 0) {
    sums_ = Sums(std::min(scorer_->options().batch_configs, indices_.size() - batch_begin_),
                 scorer_->network().sum_width());
  }

  const Architecture& architecture = scorer_->network().architecture();
  const size_t max_rows = kMaxStateFloats / architecture.width / (architecture.config_attention ? 8 : 1);
  for (bool is_fresh = !memo_;; is_fresh = true) {
    const size_t count = std::min(plan_configs_, sums_.rows - next_);
    if (is_fresh) {
      KeptValues room = memo_ ? std::move(memo_->values) : KeptValues(max_rows);
      memo_ = std::make_unique<Memo>(
          Memo{{scorer_->graph(), architecture.rounds, scorer_->plan_options()}, std::move(room)});
    }
    const Batch batch{configs_, std::span(indices_).subspan(batch_begin_ + next_, count)};
    if (memo_->planner.advance(scorer_->segments()[segment_], batch, is_fresh && count == 1 ? SIZE_MAX : max_rows))
      return;
    if (is_fresh) plan_configs_ = (count + 1) / 2;
  }
}

void ScoringJob::submit(const Matrix& outputs) {
  const Network& network = scorer_->network();
  if (!has_plan_ || outputs.rows != memo_->planner.plan().readout.terms.rows ||
      outputs.columns != network.output_width()) {
    throw std::logic_error("The network's outputs do not fit the plan.");
  }
  const Plan& plan = memo_->planner.plan();
  const bool has_costs = network.architecture().head == Head::kNodeCosts;
  if (has_costs) {
    const std::vector<float> costs = state_costs(plan, outputs);
    memo_->costs.insert(memo_->costs.end(), costs.begin(), costs.end());
  }
  const Sums sums = has_costs ? pool_costs(plan, memo_->costs) : network.pool(plan, outputs);
  for (size_t i = 0; i < sums.values.size(); ++i) sums_.row(next_)[i] += sums.values[i];
  if (node_costs_.rows > 0) keep_node_costs(plan, memo_->costs);
  next_ += plan.configs;
  has_plan_ = false;
  if (!remembers_) memo_.reset();

  if (next_ < sums_.rows) return;
  next_ = 0;
  if (++segment_ < scorer_->segments().size()) return;
  segment_ = 0;
  batch_begin_ += sums_.rows;
  for (const double log_cost : network.finish(scorer_->graph(), sums_)) log_costs_.push_back(log_cost);
  if (batch_begin_ < indices_.size()) return;
  if (shelf_ != nullptr) *shelf_ = std::move(memo_);
  memo_.reset();
}

// A segment's own nodes are a run.
void ScoringJob::keep_node_costs(const Plan& plan, std::span<const float> costs) {
  const std::vector<Readout::Entry>& entries = plan.readout.entries;
  if (entries.empty()) return;
  float* const first = node_costs_.row(batch_begin_ + next_);
  const size_t stride = node_costs_.columns;
  for (const Readout::Entry& entry : entries) first[entry.node] = entry.executions * costs[entry.usual];
  for (size_t config = 1; config < plan.configs; ++config) {
    std::copy_n(first + entries[0].node, entries.size(), first + (config * stride) + entries[0].node);
  }
  for (const Readout::Entry& entry : entries) {
    entry.visit_picks([&](size_t config, uint32_t state) {
      first[(config * stride) + entry.node] = entry.executions * costs[state];
    });
  }
}

double ScoringJob::fraction_done() const {
  if (batch_begin_ == indices_.size()) return 1;
  const double within =
      static_cast<double>(segment_ * sums_.rows + next_) / static_cast<double>(scorer_->segments().size());
  return (static_cast<double>(batch_begin_) + within) / static_cast<double>(indices_.size());
}

}  // namespace hlorank::v1
