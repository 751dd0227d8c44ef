#pragma once

#include <array>
#include <span>
#include <vector>

#include "features/v2/fusion_graph.hpp"
#include "features/v2/kernels.hpp"
#include "features/v2/matrix_work.hpp"

namespace hlorank::v2 {

inline constexpr double kRegisterBytes = 4096;

// What the vector unit does, counted in registers.
// clang-format off
enum VectorJob : uint8_t {
  kPlain, kSpecial, kSeries, kAcrossLanes, kAcrossSublanes, kAcrossRegisters, kReducedRows, kLaneBroadcast,
  kSublaneBroadcast, kLaneShift, kSublaneShift, kMajorCut, kMajorCopy, kSublaneCopy, kSwapCopy, kLaneCopy, kRegroup,
  kWindowTaps, kLookUp, kSorting, kOpaque, kBeforeLeft, kBeforeRight, kLoads, kStores, kJobs
};
// clang-format on

// How the compiler runs a kernel. Each has windows of another size.
enum class Emitter : uint8_t { kFusion, kLone, kTranspose, kProduct, kInPlace, kOther };

// A value that a kernel reads or writes. A close call on where a large one lies would decide a ranking, so a forecast
// takes the mean of both cases.
struct Port {
  int value = -1;
  double bytes = 0;
  double fast = 0;        // The chance that it is in fast memory,
  double prefetched = 0;  // and the part of that in which it was fetched there ahead.

  bool is_fast() const { return fast > 0.5; }
};

// What one kernel does.
struct Tally {
  std::vector<Port> inputs;  // These three have the largest first.
  std::vector<Port> outputs;
  std::vector<MatrixWork> products;
  std::array<double, kJobs> jobs{};
  std::array<bool, kKinds> kinds{};  // Of its steps,
  int steps = 0;                     // which leave out what only shows a value in another way.
  int copy = -1;                     // The largest.
  Emitter emitter = Emitter::kFusion;
  double swept = 0;          // The registers that it runs over.
  double fed_registers = 0;  // Of its products' operands. Those that it only reads count half.
  double sent_bytes = 0;
  double pinned_padding = 0;
  double unfused = 0;  // The values inside it that may be stored after all, by their chances,
  double unfused_registers = 0;
  double respaced_registers = 0;  // and what it moves to fill a short batch.

  bool has(std::same_as<Kind> auto... any) const { return (kinds[static_cast<int>(any)] || ...); }
  bool is_all_fast() const;
};

class Tallier {
 public:
  Tallier(const Flow& flow, const Doubts& doubts, const Chip& chip);

  // The result holds until the next call.
  const Tally& count(const Fused& kernel);

  // Whether the last kernel works this operand of a product out, beyond changing its type or layout.
  bool computes(int index) const;

 private:
  Port port_of(int index, double bytes, bool is_read) const;
  void count_reads(int index);
  void count_work(int index);
  void count_doubts(int index);
  void count_steps(const Fused& kernel);

  const Flow& flow_;
  const Doubts& doubts_;
  const Chip& chip_;
  Tally tally_;
  int number_ = 0;
  std::vector<int> member_of_;   // By value: the number of the last kernel that had it,
  std::vector<VectorJob> side_;  // the operand of a product that it feeds there,
  std::vector<double> read_;     // and the share of it that is read.
};

}  // namespace hlorank::v2
