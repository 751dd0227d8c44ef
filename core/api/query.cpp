// From a request to a ranking: which target, which model, and what to warn of.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "api/api.hpp"
#include "base/error.hpp"
#include "spaces/configs_file.hpp"
#include "spaces/kind.hpp"
#include "spaces/layouts.hpp"
#include "spaces/tile.hpp"

namespace hlorank::api {
namespace {

const Target* target_or_null(const std::optional<std::string>& name) { return name ? &target_named(*name) : nullptr; }

const Target& target_for(const Model& model, const Target* of_configs) {
  return of_configs != nullptr && model.serves(*of_configs) ? *of_configs : model.own_target();
}

std::string configs_text(const Program& program, const ConfigSet& configs, size_t begin, size_t end) {
  std::string text = R"({"configs":[)";
  for (size_t config = begin; config < end; ++config) {
    text.append(config > begin ? ",\n" : "").append(config_json(program, {&configs, config}));
  }
  return text + "]}";
}

const ShippedModel& model_for(std::string_view target, std::string_view problem) {
  const Target& own = target.empty() ? targets().front() : target_named(target);
  if (problem.empty()) problem = kinds().front()->name;
  const auto found = std::ranges::find(own.models, problem, &ShippedModel::problem);
  if (found != own.models.end()) return *found;
  throw Error(ErrorCode::kInvalidConfig, "No shipped model ranks " + std::string(problem) + " configs for the " +
                                             std::string(own.name) + ". Choose another target, or bring a model.");
}

}  // namespace

std::string_view exported_model(std::string_view target, std::string_view problem) {
  return model_for(target, problem).exported;
}

std::string random_configs(const Program& program, std::string_view target, size_t count, double density) {
  const ConfigSet configs = random_layouts(program, target_named(target), count, density, 0);
  if (configs.size() < count) {
    throw Error(ErrorCode::kUsage, "The program has only " + std::to_string(configs.size()) + " such configs.");
  }
  return configs_text(program, configs, 0, count);
}

std::vector<double> log_costs(const Model& model, const Program& program) {
  if (program.configs.empty()) return {};
  // Both outlive the ranking, so it need own neither.
  const std::shared_ptr<void> no_owner;
  hlorank::Ranking ranking({no_owner, &model}, {no_owner, &program}, std::nullopt,
                           {.target = &target_for(model, target_or_null(program.target))});
  const std::unique_ptr<Job> job = ranking.score_range(0, program.configs.size());
  job->run_to_end();
  return job->log_costs();
}

Query::Query(std::shared_ptr<const Program> program, Request request)
    : program_(std::move(program)),
      request_(std::move(request)),
      options_{.target = target_or_null(request_.target),
               .search = request_.search,
               .budget = request_.budget,
               .seed = request_.seed.value_or(RankOptions{}.seed),
               .rescore_candidates = request_.rescore_candidates,
               .scorer = request_.scorer},
      configs_target_(target_or_null(program_->target)) {
  for (const std::string& field : request_.vary) {
    options_.vary.push_back(&kind_with_field(field));
    if (options_.vary.back()->searchable) continue;
    throw Error(ErrorCode::kUsage, "A search cannot vary " + field + ". It can vary " + searchable_fields() + ".");
  }
  if (!request_.configs) return;
  ConfigsFile file = read_configs(*std::exchange(request_.configs, std::nullopt), *program_);
  supplied_ = std::move(file.configs);
  configs_target_ = target_or_null(file.target);
  request_.warnings.insert(request_.warnings.end(), file.warnings.begin(), file.warnings.end());
}

std::string_view Query::shipped_model() const {
  const ConfigSet& configs = supplied_ ? *supplied_ : program_->configs;
  const Kind& kind = configs.empty() ? *kinds().front() : *configs.sections().front().kind;
  if (options_.search && !kind.searchable) {
    const std::string name(kind.name);
    throw Error(ErrorCode::kUsage, "This file brings " + name + " configs, and a search finds only " +
                                       searchable_fields() + ". Rank its own " + name + "s with rank.");
  }
  const Target* target = options_.target != nullptr ? options_.target : configs_target_;
  return model_for(target != nullptr ? target->name : "", kind.name).file;
}

RankOptions Ranking::options_for(const Query& query, const Model& model) {
  RankOptions options = query.options_;
  if (options.target == nullptr) options.target = &target_for(model, query.configs_target_);
  if (model.serves(*options.target)) return options;
  throw Error(ErrorCode::kInvalidModel, "The model \"" + model.card.name + "\" is for the " +
                                            std::string(model.own_target().name) + ", but the target is " +
                                            std::string(options.target->name) +
                                            ". Change one, or leave the target out.");
}

Ranking::Ranking(Query query, const std::shared_ptr<const Model>& model)
    : ranking_(model, query.program_, std::move(query.supplied_), options_for(query, *model)),
      total_(ranking_.is_searching() ? ranking_.budget() : ranking_.configs().size()),
      warnings_(query.program_->warnings) {
  const Request& request = query.request_;
  warnings_.insert(warnings_.end(), request.warnings.begin(), request.warnings.end());
  const Target* of_configs = query.configs_target_;
  if (!request.search && of_configs != nullptr && !of_configs->is_same_hardware(ranking_.target())) {
    warnings_.push_back("These configs are for the " + std::string(of_configs->name) + ", but are ranked for the " +
                        std::string(ranking_.target().name) + ".");
  }
  for (const Kind* kind : query.options_.vary) {
    if (kind != &tiles_kind() || !ranking_.is_searching() || ranking_.problem().scores(*kind)) continue;
    throw Error(ErrorCode::kUsage, "The model \"" + model->card.name + "\" proposes no tiles for the " +
                                       std::string(ranking_.target().name) +
                                       ". Name a chip, as in --target tpu-v5e, and use its shipped model.");
  }
  const auto ignore = [&](const std::string& option, bool is_given) {
    if (!is_given || ranking_.is_searching()) return;
    warnings_.push_back("The " + option + " option (--" + option + ") is ignored: it is for a search, and " +
                        (ranking_.source() == ConfigSource::kSupplied ? "the supplied" : "the file's own") +
                        " configs are ranked.");
  };
  ignore("budget", request.budget.has_value());
  ignore("seed", request.seed.has_value());
  ignore("vary", !request.vary.empty());
  warnings_.insert(warnings_.end(), ranking_.warnings().begin(), ranking_.warnings().end());
}

std::string Ranking::write_range(size_t begin, size_t end) {
  const ConfigSet* const batch = ranking_.waiting();
  if (batch == nullptr || end > batch->size()) throw std::logic_error("This range is not this ranking's.");
  return configs_text(ranking_.program(), *batch, begin, end);
}

ConfigSet Ranking::read_range(std::string_view text) const {
  const ConfigSet read = read_configs(text, ranking_.program()).configs;
  ConfigSet configs(ranking_.sections());
  for (size_t config = 0; config < read.size(); ++config) configs.add_from(read, config);
  return configs;
}

}  // namespace hlorank::api
