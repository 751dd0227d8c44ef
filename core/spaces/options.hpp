#pragma once

#include "configs/configs.hpp"

namespace hlorank {

struct Chip;

// A column for each of a short list of XLA's compiler options, all of which keep a program's results.
const Kind& options_kind();

// The fast memory that a kernel may take under the config's options.
double scoped_limit_bytes(ConfigRef config, const Chip& chip);

}  // namespace hlorank
