#pragma once

#include <optional>
#include <span>

#include "model/v3/model.hpp"
#include "trainer/corpus/teach.hpp"
#include "trainer/cpu/lessons.hpp"

namespace hlorank::v3 {

struct Timings {
  std::vector<Program> programs;  // Each has two timed configs or more.
  std::vector<ProfiledKernel> kernels;
};

// First the real kernels' times, then those and the programs' together. It fine-tunes `start`, if there is one.
// `valid` only gives the model its error.
CpuModel teach(std::optional<CpuModel> start, const Timings& train, std::span<const Program> valid,
               const v2::TeachOptions& options);

}  // namespace hlorank::v3
