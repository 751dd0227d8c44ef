#pragma once

#include <span>
#include <vector>

#include "configs/program.hpp"
#include "trainer/corpus/cases.hpp"

// Teaches the kernel network the times that a real TPU took.
namespace hlorank::v2 {

// The kernels of a profile that has its module. Waits and custom kernels are left out, as no shape tells their time.
std::vector<TimedKernel> profiled_kernels(const Program& profile, const Chip& chip);

struct CalibrationOptions {
  uint64_t seed = 1;
};

// The errors are medians over the kernels that were left out, as fractions of the smaller time.
struct Calibration {
  size_t learned = 0;
  size_t left_out = 0;
  double error_before = 0;
  double error_if_scaled = 0;  // With every time multiplied by the one factor that suits the learned kernels.
  double error_after = 0;
};

// Like kernels count as one, so none is both learned and left out.
Calibration calibrate(Nets& nets, std::span<const TimedKernel> measured, const CalibrationOptions& options);

}  // namespace hlorank::v2
