#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "hlo/module.hpp"

namespace hlorank {

// "X-start", "X-update" and "X-done" are short for async-start, -update and -done round a computation that does X.
bool is_async_sugar(std::string_view opcode);

// Rewrites such an instruction in the long form. For a start, returns that computation's instructions, root last.
std::vector<Instruction> expand_async_sugar(Instruction& instruction, std::span<const Instruction> siblings);

}  // namespace hlorank
