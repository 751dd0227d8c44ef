#include "features/v1/options.hpp"

#include "features/v1/cost.hpp"

namespace hlorank::v1 {

Recipe::Recipe(const GraphOptions& options)
    : machine(&machine_of(options.hardware)),
      is_kernel(options.task == Task::kTile),
      link_nodes(options.links && !is_kernel),
      instruction_edges(options.radius != 0 || !options.links),
      pin_copy_nodes(link_nodes && machine->stages_pins),
      arithmetic_nodes(link_nodes && machine->stages_pins),
      folds_transposes(options.extra_features && machine->stages_pins),
      radius(options.radius),
      max_degree(options.max_degree),
      scales_costs(options.analytic_prior),
      hides_idle_pins(options.analytic_prior && machine->pads),
      cost_features(options.analytic_prior),
      link_features(options.links),
      raw_features(options.raw_features),
      minus_one_padding(options.minus_one_padding),
      log_encoding(options.log_encoding),
      layout_order(options.layout_order),
      extra_features(options.extra_features) {}

}  // namespace hlorank::v1
