#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "spaces/kind.hpp"

// Turns layouts into something that XLA or JAX obeys.
namespace hlorank {

struct TensorPin {
  size_t column = 0;
  int tensor = 0;  // As in NodePins.
  Layout layout;   // With every dimension.
};

// Leaves out, with a warning, those that XLA would refuse.
std::vector<TensorPin> tensor_pins(const Program& program, const Config& choices, std::vector<std::string>& warnings);

// `module` with each pinned value passed through a LayoutConstraint call. Its instructions keep their names, and a call
// is sharded as its value is.
Module pinned_module(const Program& program, const Module& module, const std::vector<TensorPin>& pins);

inline constexpr const char* kInBackwardPass = "it belongs to the backward pass";

// By column: whether JAX derived the instruction, so that the source has no line for it.
std::vector<bool> backward_columns(const Program& program);

std::vector<Alteration> pin_changes(const Program& program, const std::vector<TensorPin>& pins);

// Python: a with_layout_constraint line for each pin that source code can express, then a list of the others.
std::string pin_lines(const Program& program, const std::vector<TensorPin>& pins, std::vector<std::string>& warnings);

}  // namespace hlorank
