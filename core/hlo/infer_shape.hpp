#pragma once

#include <optional>
#include <span>

#include "hlo/module.hpp"

namespace hlorank {

// The result shape of a hand-written instruction that leaves it out. Its operands index `siblings`.
std::optional<Shape> infer_shape(const Instruction& instruction, std::span<const Instruction> siblings);

}  // namespace hlorank
