#include "model/v2/problem.hpp"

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

CompilerProblem::CompilerProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
                                 bool hands_out_plans)
    : nets_(nets),
      program_(program),
      hands_out_plans_(hands_out_plans && nets.layouts && nets.fusion && nets.kernels),
      lowered_(lower(program.module, program.format.starts_with("tpugraphs"))),
      forecaster_(nets, chip),
      default_(forecaster_.run(lowered_, {})),
      workshop_{forecaster_, program, lowered_},
      columns_(columns_of(program, sections)),
      values_of_(program.module.instructions.size()),
      node_of_site_(lowered_.sites.size()) {
  for (int index = 0; index < lowered_.flow.size(); ++index) {
    const Value& value = lowered_.flow[index];
    node_of_site_[value.site] = index;
    if (!value.is(Kind::kResult, Kind::kCollective, Kind::kStore)) values_of_[instruction_of(value)].push_back(index);
  }
  warn_if_unfamiliar(nets.experience);
  if (lowered_.is_rewritten) {
    piecewise_.emplace(workshop_, sections);
  } else if (lowered_.flow.size() > kMostValuesWhole && !lowered_.is_compiled) {
    windows_.emplace(workshop_, default_.simplified);
    forecaster_.remember_at_most(kMostFloatsInWindows);
  }
  nearby_.reserve(columns_.size());
  for (uint32_t column = 0; column < columns_.size(); ++column) nearby_.push_back(nodes_round({&column, 1}, kNearby));
}

std::vector<std::string> CompilerProblem::warnings() const {
  std::vector<std::string> all = lowered_.warnings;
  if (lowered_.is_compiled)
    all.emplace_back("The compiler has fixed this program's layouts, so every config scores alike.");
  return all;
}

// Each config takes a forecast of the whole program.
size_t CompilerProblem::usual_budget() const {
  return std::clamp(kValuesPerSearch / (default_.simplified.flow.size() + 1), kLeastBudget, kUsualBudget);
}

void CompilerProblem::warn_if_unfamiliar(const Experience& experience) {
  const Graph graph = forecaster_.kernel_question(default_).graph;
  std::vector<double> times = default_.times_us;
  for (size_t kernel = 0; kernel < times.size(); ++kernel) {
    if (experience.knows(std::span(graph.features).subspan(kernel * kKernelFeatures, kKernelFeatures)))
      times[kernel] = 0;
  }
  const double unfamiliar_us = std::accumulate(times.begin(), times.end(), 0.0);
  if (unfamiliar_us <= kUnfamiliarShare * default_.time_us()) return;
  const int owner = owner_of(default_.copied.flow, default_.kernels[std::ranges::max_element(times) - times.begin()]);
  lowered_.warnings.push_back(std::to_string(std::lround(100 * unfamiliar_us / default_.time_us())) +
                              "% of the predicted time is in kernels unlike any that the model learned from, such as " +
                              excerpt(program_.module.instructions[owner].name) + ". Trust these figures less.");
}

// Views cost nothing, and one may serve every layer. A whole forecast tells only a kernel's site.
std::vector<uint32_t> CompilerProblem::nodes_round(std::span<const uint32_t> columns, Extent extent) const {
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

std::vector<uint32_t> CompilerProblem::nodes_affected_by(std::span<const uint32_t> columns) const {
  return nodes_round(columns, kReach);
}

bool CompilerProblem::repeats_the_default(const Choices::Pin& pin) const {
  return std::ranges::all_of(values_of_[pin.instruction], [&](int index) {
    if (pin.operand >= lowered_.flow[index].edge_count) return true;
    if (pin.operand >= 0) index = lowered_.flow.operands(index)[pin.operand].source;
    Layout pinned = layout_from(lowered_.flow[index], pin.minor_to_major);
    if (lowered_.flow[index].rank < 2) return !pinned.has_units();
    const View& view = default_.simplified.views[index];
    pinned.order = pinned.order.then(view.to.inverse(lowered_.flow[index].rank));
    return view.value >= 0 && default_.simplified.flow[view.value].layout == pinned;
  });
}

bool CompilerProblem::repeats_the_default(const Choices::Argument& argument) const {
  return std::ranges::all_of(values_of_[program_.arguments[argument.number]], [&](int index) {
    const Value& value = lowered_.flow[index];
    return !value.is(Kind::kArgument) || value.layout == layout_from(value, *argument.minor_to_major);
  });
}

bool CompilerProblem::changes_nothing(const Choices& choices) const {
  const auto is_idle = [&](const auto& choice) { return repeats_the_default(choice); };
  return lowered_.is_compiled ||
         (std::ranges::all_of(choices.pins, is_idle) && std::ranges::all_of(choices.arguments, is_idle));
}

Forecast CompilerProblem::forecast(ConfigRef config) {
  const Choices choices = choices_of(program_, config);
  return changes_nothing(choices) ? default_ : forecaster_.run(lowered_, choices);
}

double CompilerProblem::time_of(const Forecast& forecast, float* node_costs) const {
  for (size_t kernel = 0; node_costs != nullptr && kernel < forecast.kernels.size(); ++kernel) {
    node_costs[node_of_site_[v2::owner_of(forecast.copied.flow, forecast.kernels[kernel]).site]] +=
        static_cast<float>(forecast.times_us[kernel]);
  }
  return forecast.time_us();
}

std::vector<Windows::Change> CompilerProblem::changes_of(ConfigRef config) const {
  std::vector<Windows::Change> changes;
  for (size_t column = 0; column < std::min(columns_.size(), config.set->columns()); ++column) {
    if (columns_[column].instruction < 0 || config.choice(column).empty()) continue;
    for (const int index : values_of_[columns_[column].instruction]) changes.push_back({index, column});
  }
  return changes;
}

double CompilerProblem::time_us(ConfigRef config, float* node_costs) {
  workshop_.values_forecast += 1 + (columns_.size() / 16);
  if (piecewise_) return piecewise_->time_us(config, node_costs);
  const Choices choices = choices_of(program_, config);
  if (changes_nothing(choices)) return time_of(default_, node_costs);
  if (const auto added = windows_ ? windows_->added_us(changes_of(config), config, node_costs) : std::nullopt) {
    const double usual_us = time_of(default_, node_costs);
    return std::max(usual_us + *added, kLeastShare * usual_us);
  }
  workshop_.values_forecast += lowered_.flow.size();
  return time_of(forecaster_.run(lowered_, choices), node_costs);
}

std::optional<Draft> CompilerProblem::draft(ConfigRef config) const {
  const Choices choices = choices_of(program_, config);
  if (changes_nothing(choices)) return std::nullopt;
  return Draft(forecaster_, lowered_, choices);
}

std::unique_ptr<Job> CompilerProblem::score(const ConfigSet& configs, std::vector<uint32_t> indices,
                                            bool keep_node_costs) {
  const bool is_staged = hands_out_plans_ && !keep_node_costs && !piecewise_ && !windows_;
  return is_staged ? staged_job(*this, nets_, configs, std::move(indices))
                   : forecast_job(*this, configs, std::move(indices), keep_node_costs);
}

}  // namespace hlorank::v2
