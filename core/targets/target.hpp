#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "configs/layout.hpp"
#include "ir/module.hpp"

namespace hlorank {

struct Chip;

// A model file of the package, without ".hlorank", and the kind of config that it ranks.
struct ShippedModel {
  std::string_view problem;
  std::string_view file;
  std::string_view exported = file;  // Programs rely on the inputs of an export, so it stays as it was released.
};

// The pins that are worth trying on one tensor.
struct PinForm {
  bool only_minor = false;    // They name its two most minor dimensions, and not a whole permutation.
  std::vector<Layout> pairs;  // If it has any, these and no others.
};

// One of XLA's back ends. Code asks this table, and never which back end it has.
struct Backend {
  std::string_view name;                                            // As JAX reports it.
  PinForm (*pin_form)(const Module&, int instruction, int tensor);  // `tensor` is as in NodePins.
  double spread_chance;  // How often a search gives a new layout to the tensor's neighbours too.
};

extern const Backend kCpuBackend;
extern const Backend kTpuBackend;

// What `--target` names.
struct Target {
  std::string_view name;
  std::string_view label;  // For a button.
  const Backend* backend = nullptr;
  const Chip* chip = nullptr;  // Null where the back end has no table of chips.
  std::span<const ShippedModel> models;

  bool names_its_chip() const;
  bool is_same_hardware(const Target& other) const { return backend == other.backend && chip == other.chip; }
};

std::span<const Target> targets();  // The first is the default.

const Target* find_target(std::string_view name);   // Null if there is none,
const Target& target_named(std::string_view name);  // where this throws a usage error.

// Such as "\"cpu\" or \"tpu\"".
std::string target_choices();

}  // namespace hlorank
