// The constants are read off the compiler's estimates for the corpus's training families.

#include "features/v2/kernel_terms.hpp"

#include <algorithm>

#include "features/v2/kernel_tally.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

// For one register.
constexpr std::array<double, kJobs> kJobCycles = [] {
  std::array<double, kJobs> cycles{};
  cycles[kPlain] = 0.15;
  cycles[kSpecial] = 0.6;
  cycles[kSeries] = 4;
  cycles[kAcrossLanes] = 0.3;
  cycles[kAcrossSublanes] = 0.3;
  cycles[kAcrossRegisters] = 0.25;
  cycles[kReducedRows] = 2;
  cycles[kLaneBroadcast] = 0.1;
  cycles[kSublaneBroadcast] = 0.05;
  cycles[kLaneShift] = 1;
  cycles[kSublaneShift] = 0.5;
  cycles[kMajorCut] = 0.05;
  cycles[kMajorCopy] = 0.1;
  cycles[kSublaneCopy] = 2;
  cycles[kSwapCopy] = 2;
  cycles[kLaneCopy] = 4;
  cycles[kRegroup] = 2;
  cycles[kWindowTaps] = 0.25;
  cycles[kLookUp] = 2;
  cycles[kSorting] = 8;
  cycles[kOpaque] = 1;
  cycles[kLoads] = 0.3;
  cycles[kStores] = 0.5;
  return cycles;
}();

// A window's size, in registers.
constexpr double kSmallWindow = 128;
constexpr double kRespacingWindow = 256;
constexpr double kTransposingWindow = 450;
constexpr double kUsualWindow = 1024;
constexpr double kInPlaceWindow = 4096;

constexpr double kBuffersInWindow = 2.7;
constexpr double kTransposingCycles = 100;  // A window's start, if it waits for no memory.
constexpr double kFastMemorySpeedUp = 16;
constexpr double kTransposingSpeedUp = 16;

using Cycles = std::array<double, kTerms>;

struct Rates {
  double bytes_per_cycle;  // Of the main memory.
  double register_cycles;
  double window_cycles;

  explicit Rates(const Chip& chip)
      : bytes_per_cycle(chip.memory_gb_per_s * 1e3 / chip.clock_mhz),
        register_cycles(kRegisterBytes / bytes_per_cycle),
        window_cycles(chip.kernel_cycles / chip.cores) {}
};

void add_windows(Cycles& cycles, const Flow& flow, const Tally& tally, const Chip& chip) {
  const Rates rates(chip);
  double slow_ports = 0;
  double slow_registers = 0;
  for (const std::vector<Port>* ports : {&tally.inputs, &tally.outputs}) {
    for (const Port& port : *ports) {
      slow_ports += 1 - port.fast;
      slow_registers += (1 - port.fast) * registers_of(flow[port.value], flow[port.value].layout);
    }
  }
  if (tally.emitter == Emitter::kTranspose) {
    // Only the sides in main memory cost, and as if their elements had 32 bits.
    cycles[kStart] = kTransposingCycles + (slow_ports * chip.kernel_cycles);
    cycles[kSweep] = std::max((slow_registers * rates.register_cycles) - cycles[kMainMemory], 0.0);
    cycles[kWindows] = std::max((tally.swept / kTransposingWindow) - 1, 0.0) *
                       ((slow_ports * rates.window_cycles) + kTransposingCycles);
    cycles[kVectorUnit] /= kTransposingSpeedUp;
    cycles[kFastMemory] /= 4;
  } else if (tally.emitter == Emitter::kProduct) {
    cycles[kStart] = chip.kernel_cycles * (0.5 + (0.6 * std::min(slow_ports, 3.0)));
    cycles[kSweep] = tally.swept * rates.register_cycles / 2;
    cycles[kWindows] = tally.fed_registers;
  } else {
    const bool is_in_place = tally.emitter == Emitter::kInPlace;
    const double window = is_cut_small(tally, chip) ? kSmallWindow : is_in_place ? kInPlaceWindow : kUsualWindow;
    cycles[kStart] = chip.kernel_cycles;
    cycles[kSweep] = tally.swept * rates.register_cycles * (is_in_place ? 0.25 : 1);
    cycles[kWindows] = tally.swept / window * rates.window_cycles;
  }
}

}  // namespace

double fullness_of(const Tally& tally, const Chip& chip) {
  return kBuffersInWindow * tally.swept * kRegisterBytes / (chip.scoped_memory_mib * chip.cores * (1 << 20));
}

bool is_cut_small(const Tally& tally, const Chip& chip) {
  if (tally.emitter != Emitter::kLone || !chip.cuts_lone_kernels_small) return false;
  return fullness_of(tally, chip) > 1 && (!tally.has(Kind::kCopy) || tally.is_all_fast());
}

Terms terms_of(const Flow& flow, const Tally& tally, const Chip& chip) {
  const Rates rates(chip);
  Cycles cycles{};
  for (const std::vector<Port>* ports : {&tally.inputs, &tally.outputs}) {
    for (const Port& port : *ports) {
      const double moving = port.bytes / rates.bytes_per_cycle;
      cycles[kMainMemory] += (1 - port.fast) * moving;
      cycles[kFastMemory] += port.fast * moving / kFastMemorySpeedUp;
      cycles[kPrefetches] += port.prefetched * moving / 4;
    }
  }
  for (const MatrixWork& product : tally.products) cycles[kMatrixUnit] += product.cycles;
  for (int job = 0; job < kJobs; ++job) {
    // The matrix unit changes a layout on its way.
    const bool is_hidden = tally.emitter == Emitter::kProduct && job >= kMajorCopy && job <= kLaneCopy;
    cycles[kVectorUnit] += is_hidden ? 0 : tally.jobs[job] * kJobCycles[job] / chip.cores;
  }
  add_windows(cycles, flow, tally, chip);
  cycles[kUnfused] = (tally.unfused * chip.kernel_cycles / 2) + (tally.unfused_registers * rates.register_cycles);
  cycles[kRespacing] = tally.respaced_registers * (rates.register_cycles + (rates.window_cycles / kRespacingWindow));
  cycles[kPins] = tally.pinned_padding / rates.bytes_per_cycle / 4;
  if (tally.sent_bytes > 0) cycles[kLinks] = (1 + (tally.sent_bytes / chip.link_gb_per_s / 1e3)) * chip.clock_mhz;
  Terms terms;
  for (int term = 0; term < kTerms; ++term) terms[term] = static_cast<float>(chip.microseconds(cycles[term]));
  return terms;
}

}  // namespace hlorank::v2
