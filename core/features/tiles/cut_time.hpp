#pragma once

#include <array>

#include "features/tiles/cut.hpp"
#include "targets/chips.hpp"

// How long a product takes under a cut. The terms come from the chip's figures, and their weights are fitted.
namespace hlorank::tiles {

enum Term : uint8_t {
  // The cores' work,
  kMultiplying,
  kStreaming,  // Rows through whole matrix units.
  kLatching,   // Blocks of the kernel into them.
  kReadingInput,
  kReadingKernel,
  kSumming,  // Of partial results.
  // the transfers that overlap it,
  kLoading,
  kStoring,
  kPieces,
  kNearTraffic,
  // and what nothing hides.
  kStepping,
  kFilling,  // The first step's loads and the last one's store.
  kOneStep,  // The work of one step.
  kLaunch,
  kTerms,
};
inline constexpr Term kFirstTransfer = kLoading;
inline constexpr Term kFirstExposed = kStepping;

using Terms = std::array<double, kTerms>;

struct TimeModel {
  Terms weights{};
  double sharpness = 1;  // The compiler's chance of choosing a cut goes with its time to the minus this power.

  // Of the cores, of the transfers, and exposed.
  std::array<double, 3> sums(const Terms& terms) const;
  double time_us(const Terms& terms) const;
};

// What `hlorank-tiles fit` gives; see docs/tiles.md.
extern const TimeModel kShippedTimes;

Terms terms_of(const Product& product, const Cut& cut, const Chip& chip);

struct TimedCut {
  Cut cut;
  double time_us = 0;
};

// Of those that fit, the fastest first.
std::vector<TimedCut> fastest_cuts(const Product& product, const Chip& chip, double limit_bytes, const TimeModel& model,
                                   size_t most);

}  // namespace hlorank::tiles
