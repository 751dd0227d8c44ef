#pragma once

#include "configs/program.hpp"
#include "features/v2/simplify.hpp"

namespace hlorank::v2 {

// Nothing for a column of a kind that the model does not score.
void add_choice(const Program& program, ConfigRef config, size_t column, Choices& choices);

Choices choices_of(const Program& program, ConfigRef config);

}  // namespace hlorank::v2
