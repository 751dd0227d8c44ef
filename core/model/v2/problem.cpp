#include "model/v2/problem.hpp"

#include <algorithm>

#include "model/v2/jobs.hpp"

namespace hlorank::v2 {

CompilerProblem::CompilerProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
                                 bool hands_out_plans)
    : ForecastProblem(std::make_unique<Forecaster>(nets, chip), program,
                      lower(program.module, program.format.starts_with("tpugraphs")), sections),
      nets_(nets),
      forecaster_(static_cast<Forecaster&>(*compiler_)),
      hands_out_plans_(hands_out_plans && nets.layouts && nets.fusion && nets.kernels) {
  warn_if_unfamiliar(nets.experience, forecaster_.kernel_question(default_).graph.features);
}

std::vector<std::string> CompilerProblem::warnings() const {
  std::vector<std::string> all = lowered_.warnings;
  if (lowered_.is_compiled)
    all.emplace_back("The compiler has fixed this program's layouts, so every config scores alike.");
  return all;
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

std::optional<Draft> CompilerProblem::draft(ConfigRef config) const {
  const Choices choices = choices_of(program_, config);
  if (changes_nothing(choices)) return std::nullopt;
  return Draft(forecaster_, lowered_, choices);
}

std::unique_ptr<Job> CompilerProblem::score(const ConfigSet& configs, std::vector<uint32_t> indices,
                                            bool keep_node_costs) {
  const bool is_staged = hands_out_plans_ && !keep_node_costs && is_forecast_whole();
  return is_staged ? staged_job(*this, nets_, configs, std::move(indices))
                   : ForecastProblem::score(configs, std::move(indices), keep_node_costs);
}

}  // namespace hlorank::v2
