#pragma once

#include "features/v3/kernel_features.hpp"
#include "model/v2/forecast.hpp"

namespace hlorank::v3 {

inline constexpr v2::Question kKernelQuestion = {kKernelFeatures, 1, kTerms, true};

// Rules forecast XLA:CPU's kernels, and a network their times.
class CpuCompiler final : public v2::Compiler {
 public:
  explicit CpuCompiler(const v2::Net& net) : memo_(net) {}  // It must outlive this.

  v2::Forecast run(const v2::Lowered& lowered, const v2::Choices& choices) override;
  void remember_at_most(size_t floats) override { memo_.remember_at_most(floats); }

 private:
  v2::Memo memo_;
};

Schedule schedule_of(const v2::Lowered& lowered, const v2::Choices& choices);

}  // namespace hlorank::v3
