#pragma once

#include <array>
#include <span>
#include <vector>

#include "features/v2/graph.hpp"
#include "features/v2/kernels.hpp"

// The question of how long a kernel takes. It has a node for each, and no messages.
namespace hlorank::v2 {

inline constexpr size_t kKernelFeatures = 112;

// A kernel's time is a sum of these, in microseconds at the chip's peak rates, each scaled by an output of the network.
enum Term : uint8_t { kStart, kMainMemory, kMatrixUnit, kVectorUnit, kFastMemory, kLinks, kPrefetches, kPins, kTerms };
using Terms = std::array<float, kTerms>;

// How a predicted kernel came about. Both are empty for a compiled one.
struct Doubts {
  std::span<const float> margins;  // By value, of its layout.
  std::span<const float> fusion;   // The outputs of the fusion network.
};

struct KernelGraph {
  Graph graph;
  std::vector<Terms> terms;
};

KernelGraph kernel_graph(const Flow& flow, std::span<const Fused> kernels, const Doubts& doubts, const Chip& chip);

}  // namespace hlorank::v2
