#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/configs.hpp"

namespace hlorank {

// The share of the cost that lies with the instructions that two configs pin differently. `weights` add up to 1.
double config_distance(const ConfigSet& configs, size_t first, size_t second, std::span<const double> weights);

// Config 0, then a few dozen others from best to worst, leaving out those that would crowd the top with near copies.
std::vector<uint32_t> varied_configs(const ConfigSet& configs, std::span<const double> log_costs,
                                     std::span<const double> weights);

}  // namespace hlorank
