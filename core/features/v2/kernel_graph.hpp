#pragma once

#include <span>
#include <vector>

#include "features/v2/fusion_graph.hpp"
#include "features/v2/kernel_terms.hpp"
#include "features/v2/kernels.hpp"

// The question of how long a kernel takes. It has a node for each, and no messages.
namespace hlorank::v2 {

inline constexpr size_t kKernelFeatures = 128;

struct KernelGraph {
  Graph graph;
  std::vector<Terms> terms;
};

KernelGraph kernel_graph(const Flow& flow, std::span<const Fused> kernels, const Doubts& doubts, const Chip& chip);

}  // namespace hlorank::v2
