#pragma once

#include <array>

#include "features/v2/flow.hpp"
#include "targets/chips.hpp"

namespace hlorank::v2 {

struct Tally;

// A kernel's time is a sum of these, in microseconds at the chip's peak rates, each scaled by an output of the network.
enum Term : uint8_t {
  kStart,
  kMainMemory,
  kMatrixUnit,
  kVectorUnit,
  kFastMemory,
  kWindows,  // A start for each further window that the kernel is cut into; for a product, the loading of its operands.
  kSweep,    // The estimate often charges for the kernel's registers as if they went to main memory.
  kLinks,
  kPrefetches,
  kPins,
  kUnfused,    // These two stand for kernels that the forecast lacks.
  kRespacing,  //
  kTerms
};
using Terms = std::array<float, kTerms>;

// The share of a kernel's fast memory that it would take in one window.
double fullness_of(const Tally& tally, const Chip& chip);

bool is_cut_small(const Tally& tally, const Chip& chip);

Terms terms_of(const Flow& flow, const Tally& tally, const Chip& chip);

}  // namespace hlorank::v2
