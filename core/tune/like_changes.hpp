#pragma once

#include <functional>
#include <vector>

#include "spaces/kind.hpp"

namespace hlorank {

// A config's changes, with those together that ask the same of columns of one class, as in repeated layers.
std::vector<std::vector<Alteration>> like_changes(const Program& program, ConfigRef config,
                                                  const std::function<uint64_t(size_t column)>& class_of);

}  // namespace hlorank
