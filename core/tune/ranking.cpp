#include "tune/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "base/portable_math.hpp"
#include "base/sort.hpp"
#include "spaces/kind.hpp"
#include "tune/search.hpp"

namespace hlorank {
namespace {

// Scores closer than this are the same config, but for rounding.
constexpr double kSameScore = 1e-6;
constexpr double kGainToWarnOf = 0.01;

// Nodes times configs, below which a ranking is over before another worker could start. Configs that share their work
// cost far less each, and only in company.
constexpr uint64_t kLeastWork = 200'000;
constexpr uint64_t kLeastSharedWork = 4'000'000;
constexpr size_t kLeastSharedRange = 256;
constexpr size_t kWorkInRange = 250'000;
constexpr size_t kMostInRange = 2048;

ConfigSource source_of(const Program& program, bool is_supplied, const RankOptions& options) {
  if (is_supplied) return ConfigSource::kSupplied;
  return options.search || program.configs.empty() ? ConfigSource::kSearch : ConfigSource::kFile;
}

[[noreturn]] void refuse_kind(const Model& model, const Kind& kind) {
  std::string known;
  for (const Kind* own : model.kinds()) known.append(known.empty() ? "" : " or ").append(own->name);
  const std::string given(kind.name);
  if (!kind.stands_alone && &kind != kinds().front()) {
    throw Error(ErrorCode::kInvalidModel, "The model \"" + model.card.name + "\" cannot score " +
                                              std::string(kind.field) + ". Leave them out, or use the shipped model.");
  }
  throw Error(ErrorCode::kInvalidModel, "The model ranks " + known + " configs, but these are " + given +
                                            " configs. Give a " + given + " model, or " + known + " configs.");
}

std::vector<const Kind*> kinds_to_vary(const Model& model, const Target& target, std::vector<const Kind*> vary) {
  if (vary.empty()) vary = target.names_its_chip() ? model.kinds() : std::vector{model.kinds().front()};
  for (const Kind* kind : vary) {
    if (kind->searchable) continue;
    const std::string name(kind->name);
    throw Error(ErrorCode::kInvalidModel, "The model ranks " + name + " configs, and a search finds only " +
                                              searchable_fields() + ". Rank " + name +
                                              " configs with it, or search with a layout model.");
  }
  return vary;
}

// With all that the model scores, so that a candidate can be edited in any of them.
Sections sections_to_search(const Model& model, const Program& program, std::vector<const Kind*> vary) {
  std::ranges::copy(model.kinds(), std::back_inserter(vary));
  std::vector<const Kind*> ordered;
  std::ranges::copy_if(kinds(), std::back_inserter(ordered),
                       [&](const Kind* kind) { return std::ranges::find(vary, kind) != vary.end(); });
  return sections_for(program, ordered);
}

// Likewise.
ConfigSet with_all_kinds(const Model& model, const Program& program, ConfigSet configs) {
  for (const Kind* kind : model.kinds()) {
    if (configs.holds(*model.kinds().front()) && !configs.holds(*kind))
      configs.add_section(*kind, kind->columns(program));
  }
  return configs;
}

std::string nothing_to_vary(const Program& program, std::span<const Kind* const> vary) {
  std::string fields;
  for (const Kind* kind : vary) fields.append(fields.empty() ? "" : " or ").append(kind->field);
  return std::string("There is nothing to configure: this program has ") +
         (program.configurable.empty() ? "no convolution, dot or reshape, and " : "") + "no choice of " + fields +
         ", so it keeps the default.";
}

}  // namespace

Ranking::Ranking(std::shared_ptr<const Model> model, std::shared_ptr<const Program> program,
                 std::optional<ConfigSet> supplied, const RankOptions& options)
    : model_(std::move(model)),
      program_(std::move(program)),
      target_(options.target != nullptr ? *options.target : model_->own_target()),
      source_(source_of(*program_, supplied.has_value(), options)),
      own_configs_(with_all_kinds(*model_, *program_, std::move(supplied).value_or(ConfigSet{}))),
      blank_(source_ == ConfigSource::kSearch ? sections_to_search(*model_, *program_, options.vary)
                                              : configs().sections()),
      rescores_(options.rescore_candidates),
      scorer_(options.scorer) {
  blank_.add_blank();
  const std::vector<const Kind*> vary =
      source_ == ConfigSource::kSearch ? kinds_to_vary(*model_, target_, options.vary) : std::vector<const Kind*>();
  const std::vector<const Kind*> scored = model_->kinds();
  for (const Section& section : sections()) {
    const bool is_scored = std::ranges::find(scored, section.kind) != scored.end();
    if (!is_scored && !section.kind->is_unscored) refuse_kind(*model_, *section.kind);
  }
  scorer_.hands_out_plans = rescores_;
  problem_ = open_problem();
  std::ranges::move(problem_->warnings(), std::back_inserter(warnings_));
  if (source_ == ConfigSource::kSearch) {
    budget_ = options.budget.value_or(problem_->usual_budget());
    search_ = std::make_unique<Search>(*problem_, *program_, target_, sections(), budget_, options.seed, vary);
    std::ranges::move(search_->warnings(), std::back_inserter(warnings_));
  } else {
    job_ = score_range(0, configs().size());
  }
  if (search_ ? !search_->has_choices() : blank_.columns() == 0)
    warnings_.push_back(nothing_to_vary(*program_, search_ ? vary : scored));
}

Ranking::~Ranking() = default;

const ConfigSet& Ranking::configs() const { return source_ == ConfigSource::kFile ? program_->configs : own_configs_; }

std::optional<Pass> Ranking::next_pass() {
  if (search_) {
    if (const std::optional<Pass> pass = search_->next_pass()) return pass;
    finish_search();
  }
  if (!job_) return std::nullopt;
  if (const std::optional<Pass> pass = job_->next_pass()) return pass;
  source_ == ConfigSource::kSearch ? finish_in_order(job_->log_costs()) : finish(job_->log_costs());
  job_.reset();
  return std::nullopt;
}

void Ranking::finish_search() {
  own_configs_ = std::move(search_->candidates());
  finish(search_->log_costs());
  search_.reset();
  if (rescores_) job_ = score_range(0, own_configs_.size());
}

void Ranking::submit(const Matrix& outputs) {
  if (!search_ && !job_) throw std::logic_error("No pass is waiting for outputs.");
  search_ ? search_->submit(outputs) : job_->submit(outputs);
}

double Ranking::fraction_done() const {
  if (search_) return search_->fraction_done();
  return job_ && scores_.empty() ? job_->fraction_done() : 1;
}

std::unique_ptr<Problem> Ranking::open_problem() const {
  std::unique_ptr<Problem> problem = model_->open(*program_, target_, sections(), scorer_);
  // A search chooses its own.
  if (source_ != ConfigSource::kSearch && problem->needs_reference()) {
    problem->set_reference(configs().empty() ? blank_ : configs());
  }
  return problem;
}

Division Ranking::division() const {
  const size_t nodes = std::max<size_t>(1, problem_->node_count());
  const size_t total = search_ ? budget_ : configs().size();
  const uint64_t work = uint64_t{nodes} * total;
  if (search_ && (rescores_ || problem_->shares_work() || problem_->needs_reference())) return {};
  if (problem_->shares_work()) {
    return {work < kLeastSharedWork ? 1 : std::max<size_t>(1, total / kLeastSharedRange), kMostInRange};
  }
  return {work < kLeastWork ? 1 : total, std::clamp<size_t>(kWorkInRange / nodes, 1, kMostInRange)};
}

const ConfigSet* Ranking::waiting() {
  if (search_) return search_->waiting();
  return job_ ? &configs() : nullptr;
}

bool Ranking::wants_node_costs() const { return search_ && search_->wants_node_costs(); }
size_t Ranking::scored() const { return search_ ? search_->evaluations() : 0; }

std::unique_ptr<Job> Ranking::score_range(size_t begin, size_t end) {
  const ConfigSet* const batch = search_ ? search_->waiting() : &configs();
  if (batch == nullptr || begin > end || end > batch->size())
    throw std::logic_error("This range is not this ranking's.");
  std::vector<uint32_t> indices(end - begin);
  std::iota(indices.begin(), indices.end(), static_cast<uint32_t>(begin));
  return problem_->score(*batch, std::move(indices), wants_node_costs());
}

void Ranking::adopt(const std::vector<double>& log_costs, const Matrix& node_costs) {
  const ConfigSet* const batch = waiting();
  if (batch == nullptr || log_costs.size() != batch->size() ||
      (wants_node_costs() && node_costs.rows != batch->size())) {
    throw std::logic_error("These costs are not this ranking's.");
  }
  if (search_) {
    search_->learn(log_costs, node_costs);
    if (search_->waiting() == nullptr) finish_search();
    return;
  }
  job_.reset();
  finish(log_costs);
}

double Ranking::blank_log_cost() {
  if (!blank_log_cost_) blank_log_cost_ = problem_->log_cost({&blank_, 0});
  return *blank_log_cost_;
}

void Ranking::set_scores(std::span<const double> log_costs) {
  problem_->forget();
  scores_.clear();
  const ConfigSet& ranked = configs();
  std::optional<double> unit;
  for (size_t config = 0; config < ranked.size() && !unit; ++config) {
    if (ranked.is_default(config) && ranked.is_blank(config)) unit = log_costs[config];
  }
  if (!unit) unit = blank_log_cost();

  for (const double log_cost : log_costs) {
    scores_.push_back(portable::exp(std::clamp(log_cost - *unit, -700.0, 700.0)));
    if (std::isfinite(scores_.back())) continue;
    throw Error(ErrorCode::kInvalidModel,
                "The model gives config " + std::to_string(scores_.size() - 1) +
                    " no finite score. Train it again with a lower learning rate, or use the shipped model.");
  }
}

// The search's order stands, so a cost that rounding has put below an earlier one is raised to it.
void Ranking::finish_in_order(std::vector<double> log_costs) {
  for (size_t place = 1; place < order_.size(); ++place) {
    log_costs[order_[place]] = std::max(log_costs[order_[place]], log_costs[order_[place - 1]]);
  }
  set_scores(log_costs);
}

void Ranking::finish(std::span<const double> log_costs) {
  set_scores(log_costs);
  const ConfigSet& ranked = configs();
  order_ = all_indices(ranked.size());
  sort_stably(order_, {}, [&](uint32_t config) { return std::pair(scores_[config], !ranked.is_default(config)); });
}

ConfigRef Ranking::at_place(size_t place) const {
  if (place == 0 || place > order_.size()) {
    throw Error(ErrorCode::kUsage, "There is no config at place " + std::to_string(place) +
                                       ". Pick a place from 1 to " + std::to_string(order_.size()) + ".");
  }
  return {&configs(), order_[place - 1]};
}

std::optional<size_t> Ranking::default_place() const {
  const auto found = std::ranges::find_if(order_, [&](uint32_t config) { return configs().is_default(config); });
  if (found == order_.end()) return std::nullopt;
  return found - order_.begin() + 1;
}

ConfigRef Ranking::default_config() const {
  const std::optional<size_t> place = default_place();
  return place ? at_place(*place) : ConfigRef{&blank_, 0};
}

std::vector<std::string> Ranking::caveats() const {
  std::vector<std::string> list;
  for (const Section& section : sections()) {
    const auto calls_for_it = [&](uint32_t config) {
      return (section.kind->is_unscored || scores_[config] < 1 - kGainToWarnOf) &&
             !std::ranges::all_of(choices_in({&configs(), config}, section), &Choice::empty);
    };
    if (!section.kind->caveat.empty() && std::ranges::any_of(order_, calls_for_it)) {
      list.emplace_back(section.kind->caveat);
    }
  }
  return list;
}

std::optional<Metrics> Ranking::metrics() const {
  std::vector<double> runtimes(scores_.size());
  for (size_t config = 0; config < runtimes.size(); ++config) {
    runtimes[config] = configs().runtime_ns(config) / configs().normalizer_ns(config);
  }
  const Metrics result = metrics_of(scores_, runtimes);
  if (result.timed < 2) return std::nullopt;
  return result;
}

double Ranking::score(ConfigRef config) {
  if (config.set == &configs()) return scores_[config.index];
  if (config.set->sections() != sections()) throw std::logic_error("The config's columns are not this ranking's.");
  const double unit = blank_log_cost();
  return portable::exp(problem_->log_cost(config) - unit);
}

size_t Ranking::place_of(double score) const {
  return 1 + std::ranges::count_if(scores_, [&](double other) { return other < score * (1 - kSameScore); });
}

}  // namespace hlorank
