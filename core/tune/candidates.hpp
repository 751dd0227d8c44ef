#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.hpp"
#include "data/program.hpp"
#include "graph/options.hpp"

namespace hlorank {

// A valid pin for one tensor, in the form that the target's real files have. Empty if it has under two dimensions.
Layout random_layout(const Program& program, Target target, size_t column, int tensor, Random& random);

// The default, then distinct configs that each pin about `density` of the tensors: `count` in all, if there are as
// many.
ConfigSet random_configs(const Program& program, Target target, size_t count, double density, uint64_t seed);

}  // namespace hlorank
