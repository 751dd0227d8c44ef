#pragma once

#include <array>
#include <vector>

#include "features/v2/graph.hpp"
#include "features/v3/schedule.hpp"

// The question of how long a kernel takes on one core. It has a node for each, and no messages.
namespace hlorank::v3 {

inline constexpr size_t kKernelFeatures = 128;

// The time of all a kernel's runs is a sum of these first guesses, in microseconds, each scaled by the network.
enum Term : uint8_t { kStart, kProducts, kWrites, kReads, kStridedReads, kPlainWork, kSpecialWork, kTrips, kTerms };
using Terms = std::array<float, kTerms>;

struct KernelQuestion {
  v2::Graph graph;
  std::vector<Terms> terms;
};

KernelQuestion kernel_question(const Schedule& schedule);

}  // namespace hlorank::v3
