#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nn/steps.hpp"

namespace hlorank::v2 {

// What a network reads and writes, which the feature version fixes.
struct Question {
  size_t features = 0;
  size_t relations = 0;
  size_t outputs = 0;
  bool gives_factors = false;  // Positive, and 1 before training.
};

struct NetSize {
  int width = 64;   // A multiple of 16.
  int rounds = 0;   // Of messages.
  int layers = 0;   // That follow them, on each node alone.
  int members = 1;  // Networks of that size, side by side on one plan, whose outputs are added.

  bool operator==(const NetSize&) const = default;
};

// A relational graph network: each round has a weight for each relation, and adds to the node's state.
struct Net {
  Question question;
  NetSize size;
  Steps steps;
  Weights weights;

  // Throws a usage error for a size out of range. Weights that will be loaded need no seed, and are then not drawn.
  Net(const Question& asked, const NetSize& wanted, std::optional<uint64_t> seed);
};

// One network that gives the mean of these, which are alike in size and have one member each.
Net averaged(std::span<const Net> members);

}  // namespace hlorank::v2
