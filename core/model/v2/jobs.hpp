#pragma once

#include <memory>
#include <vector>

#include "model/v2/problem.hpp"

namespace hlorank::v2 {

// It runs the networks itself, and remembers their states from config to config.
std::unique_ptr<Job> forecast_job(ForecastProblem& problem, const ConfigSet& configs, std::vector<uint32_t> indices,
                                  bool keep_node_costs);

// It hands out a pass of each network for each batch of configs. `nets` has all three.
std::unique_ptr<Job> staged_job(const CompilerProblem& problem, const Nets& nets, const ConfigSet& configs,
                                std::vector<uint32_t> indices);

}  // namespace hlorank::v2
