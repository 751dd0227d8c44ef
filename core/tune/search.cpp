#include "tune/search.hpp"

#include <algorithm>
#include <utility>

#include "base/portable_math.hpp"
#include "spaces/kind.hpp"
#include "tune/variety.hpp"

namespace hlorank {
namespace {

constexpr size_t kMaxFinalists = 192;
constexpr size_t kReferenceConfigs = 64;
constexpr size_t kMostForPruning = 256;
constexpr size_t kLeastBudgetToPrune = 96;

// Where a model gives only a total, that counts as one node.
Matrix totals_of(const std::vector<double>& log_costs) {
  Matrix totals(log_costs.size(), 1);
  for (size_t config = 0; config < totals.rows; ++config) {
    totals.values[config] = static_cast<float>(portable::exp(std::clamp(log_costs[config], -60.0, 60.0)));
  }
  return totals;
}

}  // namespace

Search::Search(Problem& problem, const Program& program, const Target& target, Sections sections, size_t budget,
               uint64_t seed, std::span<const Kind* const> vary)
    : problem_(problem),
      program_(program),
      target_(target),
      budget_(std::max<size_t>(1, budget)),
      random_(seed),
      guide_(problem.guide()),
      spaces_({program, target, *guide_}, std::move(sections), vary),
      climb_(problem, spaces_, random_),
      shortlist_(spaces_, *guide_) {
  if (problem.needs_reference()) problem.set_reference(spaces_.random_configs(kReferenceConfigs, 0.1, seed));
}

bool Search::has_choices() const {
  const auto has_bets = [&](const Section& section) { return !section.kind->bets(target_).empty(); };
  return spaces_.can_change() || std::ranges::any_of(spaces_.sections(), has_bets);
}

std::optional<Pass> Search::next_pass() {
  while (waiting() != nullptr) {
    if (!job_) job_ = problem_.score(batch_, all_indices(batch_.size()), wants_node_costs());
    if (const std::optional<Pass> pass = job_->next_pass()) return pass;
    const std::unique_ptr<Job> done = std::move(job_);
    learn(done->log_costs(), done->node_costs());
  }
  return std::nullopt;
}

const ConfigSet* Search::waiting() {
  if (!log_costs_.empty()) return nullptr;
  if (batch_.empty()) plan_batch();
  return &batch_;
}

void Search::learn(const std::vector<double>& log_costs, const Matrix& node_costs) {
  is_last_batch_ ? learn_from_finalists(log_costs) : learn_from_trials(log_costs, node_costs);
  evaluations_ += batch_.size();
  batch_ = pruning_ ? pruning_->plan(budget_ - std::min(budget_, evaluations_)) : ConfigSet{};
  if (pruning_ && batch_.empty()) choose_candidates();
}

double Search::fraction_done() const {
  const double of_batch = job_ ? job_->fraction_done() * static_cast<double>(batch_.size()) : 0;
  return (static_cast<double>(evaluations_) + of_batch) / static_cast<double>(budget_);
}

void Search::plan_batch() {
  const size_t finalists = std::min({kMaxFinalists, budget_, std::max<size_t>(48, budget_ / 4)});
  const size_t kept = finalists + (budget_ < kLeastBudgetToPrune ? 0 : std::min(kMostForPruning, budget_ / 6));
  const bool climbs = evaluations_ + kept + 2 <= budget_ && climb_.can_move();
  if (climbs && evaluations_ == 0) batch_ = climb_.plan_sweep((budget_ - kept) * 2 / 3, *guide_);
  if (climbs && batch_.size() < 2) batch_ = climb_.plan_trials(budget_ - kept - evaluations_);
  is_last_batch_ = batch_.size() < 2;
  if (is_last_batch_) batch_ = shortlist_.finalists(climb_.current(), finalists, random_);
}

void Search::learn_from_trials(const std::vector<double>& log_costs, const Matrix& node_costs) {
  const bool by_node = problem_.has_node_costs();
  if (by_node && evaluations_ == 0) climb_.weigh_columns({node_costs.row(0), problem_.node_count()});
  const Outcome outcome = by_node ? climb_.judge_trials(node_costs) : climb_.judge_trials(totals_of(log_costs));
  shortlist_.note(climb_.current(), outcome);
  climb_.take_step(outcome.step);
}

void Search::learn_from_finalists(const std::vector<double>& log_costs) {
  if (pruning_) return pruning_->judge(log_costs);
  pruning_.emplace(batch_, log_costs, program_, *guide_);
}

void Search::choose_candidates() {
  std::vector<double> log_costs;
  const ConfigSet pruned = pruning_->result(log_costs);
  const std::vector<uint32_t> chosen = varied_configs(pruned, log_costs, spaces_, *guide_);
  for (const uint32_t config : chosen) log_costs_.push_back(log_costs[config]);
  batch_ = pruned.subset(chosen);
  add_refinements();
  add_bets();
}

// All those of the default, and the best one of the best candidate.
void Search::add_refinements() {
  const size_t bases = batch_.size() > 1 && log_costs_[1] < log_costs_[0] ? 2 : 1;
  for (size_t base = 0; base < bases; ++base) {
    const ConfigSet refined = problem_.refinements({&batch_, base});
    for (size_t config = 0; config < refined.size() && (base == 0 || config == 0); ++config) {
      batch_.add(refined.config(config));
      log_costs_.push_back(problem_.log_cost({&refined, config}));
    }
  }
}

void Search::add_bets() {
  for (const Section& section : spaces_.sections()) {
    for (const Edit& bet : section.kind->bets(target_)) {
      const size_t config = batch_.add_blank();
      for (const auto& [column, choice] : bet) batch_.set_choice(config, section.first + column, choice);
      log_costs_.push_back(log_costs_.front());
    }
  }
}

}  // namespace hlorank
