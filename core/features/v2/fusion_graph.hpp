#pragma once

#include <span>
#include <vector>

#include "features/v2/graph.hpp"

// The question of which values get a buffer, and where. It has a node for each value.
namespace hlorank::v2 {

inline constexpr size_t kFusionFeatures = 64;
inline constexpr size_t kFusionRelations = 8;

// A node's outputs, all logits. The last three hold if it is stored.
enum FusionOutput : uint8_t {
  kStored,
  kFast,
  kPrefetched,
  kJoins,  // It is a further result of an earlier value's kernel.
  kFusionOutputs
};

// How a predicted kernel came about. Both are empty for a compiled one.
struct Doubts {
  std::span<const float> margins;  // By value, of its layout.
  std::span<const float> fusion;   // The outputs of the fusion network.

  float logit(int index, FusionOutput which) const { return fusion[(index * kFusionOutputs) + which]; }
  double chance(int index, FusionOutput which) const;
};

// Whether it has a buffer whatever the compiler would like.
bool must_be_stored(const Flow& flow, int index);

// Arguments, constants and results lie in main memory.
bool can_be_fast(const Flow& flow, int index);

// The outputs by rule of thumb, a row for each value.
std::vector<float> fusion_by_rule(const Flow& flow, const Chip& chip);

// `margins` say how sure each value's layout is.
Graph fusion_graph(const Flow& flow, std::span<const float> by_rule, std::span<const float> margins, const Chip& chip);

}  // namespace hlorank::v2
