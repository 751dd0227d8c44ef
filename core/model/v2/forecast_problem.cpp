#include "model/v2/forecast_problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "model/v2/jobs.hpp"
#include "spaces/arguments.hpp"
#include "spaces/kind.hpp"
#include "spaces/layouts.hpp"

namespace hlorank::v2 {
namespace {

// A pin's effect mostly ends at the second product on its way. The search judges an edit by that much.
constexpr Extent kReach = {2, 256};
constexpr Extent kNearby = {1, 4};

// A program with more values is forecast in windows. What they save can then be all but so much of its time.
constexpr int kMostValuesWhole = 2048;
constexpr double kLeastShare = 0.02;
constexpr size_t kMostFloatsInWindows = size_t{6} << 20;  // Windows remember their times, and need few states.

constexpr size_t kValuesPerSearch = 1'000'000;
constexpr size_t kLeastBudget = 112;
constexpr double kUnfamiliarShare = 0.25;

std::vector<Column> columns_of(const Program& program, const Sections& sections) {
  std::vector<Column> columns(sections.back().end());
  for (const Section& section : sections) {
    for (size_t own = 0; own < section.count && !section.kind->is_unscored; ++own) {
      Column& column = columns[section.first + own];
      column.instruction = section.kind->instruction(program, own);
      if (section.kind == &arguments_kind()) column.tensors[0] = argument_shape(program, own);
      for (int tensor = 0; section.kind == &layouts_kind() && tensor < kTensorsPerNode; ++tensor) {
        column.tensors[tensor] = tensor_shape(program, own, tensor);
      }
    }
  }
  return columns;
}

}  // namespace

ForecastProblem::ForecastProblem(std::unique_ptr<Compiler> compiler, const Program& program, Lowered lowered,
                                 const Sections& sections)
    : program_(program),
      compiler_(std::move(compiler)),
      lowered_(std::move(lowered)),
      values_of_(program.module.instructions.size()),
      workshop_{*compiler_, program, lowered_},
      columns_(columns_of(program, sections)),
      node_of_site_(lowered_.sites.size()) {
  for (int index = 0; index < lowered_.flow.size(); ++index) {
    const Value& value = lowered_.flow[index];
    node_of_site_[value.site] = index;
    if (!value.is(Kind::kResult, Kind::kCollective, Kind::kStore)) values_of_[instruction_of(value)].push_back(index);
  }
  const bool has_windows = !lowered_.is_rewritten && !lowered_.is_compiled && lowered_.flow.size() > kMostValuesWhole;
  if (has_windows) compiler_->remember_at_most(kMostFloatsInWindows);
  default_ = compiler_->run(lowered_, {});
  if (lowered_.is_rewritten) {
    piecewise_.emplace(workshop_, sections);
  } else if (has_windows) {
    windows_.emplace(workshop_, default_.simplified);
  }
  nearby_.reserve(columns_.size());
  for (uint32_t column = 0; column < columns_.size(); ++column) nearby_.push_back(nodes_round({&column, 1}, kNearby));
}

// Each config takes a forecast of the whole program.
size_t ForecastProblem::usual_budget() const {
  return std::clamp(kValuesPerSearch / (default_.simplified.flow.size() + 1), kLeastBudget, kUsualBudget);
}

void ForecastProblem::warn_if_unfamiliar(const Experience& experience, std::span<const float> features) {
  std::vector<double> times = default_.times_us;
  for (size_t kernel = 0; kernel < times.size(); ++kernel) {
    const size_t width = features.size() / times.size();
    if (experience.knows(features.subspan(kernel * width, width))) times[kernel] = 0;
  }
  const double unfamiliar_us = std::accumulate(times.begin(), times.end(), 0.0);
  if (unfamiliar_us <= kUnfamiliarShare * default_.time_us()) return;
  const int owner = owner_of(default_.copied.flow, default_.kernels[std::ranges::max_element(times) - times.begin()]);
  lowered_.warnings.push_back(std::to_string(std::lround(100 * unfamiliar_us / default_.time_us())) +
                              "% of the predicted time is in kernels unlike any that the model learned from, such as " +
                              excerpt(program_.module.instructions[owner].name) + ". Trust these figures less.");
}

// Views cost nothing, and one may serve every layer. A whole forecast tells only a kernel's site.
std::vector<uint32_t> ForecastProblem::nodes_round(std::span<const uint32_t> columns, Extent extent) const {
  std::vector<uint32_t> nodes;
  for (const uint32_t column : columns) {
    if (columns_[column].instruction < 0) continue;
    for (const int start : values_of_[columns_[column].instruction]) {
      for (const int index : surroundings_of(lowered_.flow, start, extent)) {
        if (index != start && lowered_.flow[index].is(Kind::kView) && is_hub(lowered_.flow, index)) continue;
        nodes.push_back(windows_ || piecewise_ ? index : node_of_site_[lowered_.flow[index].site]);
      }
    }
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

std::vector<uint32_t> ForecastProblem::nodes_affected_by(std::span<const uint32_t> columns) const {
  return nodes_round(columns, kReach);
}

Forecast ForecastProblem::forecast(ConfigRef config) {
  const Choices choices = choices_of(program_, config);
  return changes_nothing(choices) ? default_ : compiler_->run(lowered_, choices);
}

double ForecastProblem::time_of(const Forecast& forecast, float* node_costs) const {
  for (size_t kernel = 0; node_costs != nullptr && kernel < forecast.kernels.size(); ++kernel) {
    node_costs[node_of_site_[v2::owner_of(forecast.copied.flow, forecast.kernels[kernel]).site]] +=
        static_cast<float>(forecast.times_us[kernel]);
  }
  return forecast.time_us();
}

double ForecastProblem::default_us(float* node_costs) {
  if (default_costs_.empty()) {
    default_costs_.resize(node_count());
    default_us_ = time_of(default_, default_costs_.data());
  }
  if (node_costs != nullptr)
    std::transform(default_costs_.begin(), default_costs_.end(), node_costs, node_costs, std::plus());
  return default_us_;
}

std::vector<Windows::Change> ForecastProblem::changes_of(ConfigRef config) const {
  std::vector<Windows::Change> changes;
  for (size_t column = 0; column < std::min(columns_.size(), config.set->columns()); ++column) {
    if (columns_[column].instruction < 0 || config.choice(column).empty()) continue;
    for (const int index : values_of_[columns_[column].instruction]) changes.push_back({index, column});
  }
  return changes;
}

double ForecastProblem::time_us(ConfigRef config, float* node_costs) {
  workshop_.values_forecast += 1 + (columns_.size() / 16);
  if (piecewise_) return piecewise_->time_us(config, node_costs);
  const Choices choices = choices_of(program_, config);
  if (changes_nothing(choices)) return default_us(node_costs);
  if (const auto added = windows_ ? windows_->added_us(changes_of(config), config, node_costs) : std::nullopt) {
    const double usual_us = default_us(node_costs);
    return std::max(usual_us + *added, kLeastShare * usual_us);
  }
  workshop_.values_forecast += lowered_.flow.size();
  return time_of(compiler_->run(lowered_, choices), node_costs);
}

std::map<int, double> ForecastProblem::costs_of(const Forecast& forecast, double score) const {
  std::map<int, double> costs;
  const double total = forecast.time_us();
  for (size_t kernel = 0; total > 0 && kernel < forecast.kernels.size(); ++kernel) {
    costs[owner_of(forecast.copied.flow, forecast.kernels[kernel])] += score * forecast.times_us[kernel] / total;
  }
  return costs;
}

std::unique_ptr<Job> ForecastProblem::score(const ConfigSet& configs, std::vector<uint32_t> indices,
                                            bool keep_node_costs) {
  return forecast_job(*this, configs, std::move(indices), keep_node_costs);
}

}  // namespace hlorank::v2
