#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "configs/program.hpp"
#include "features/v3/kernel_features.hpp"
#include "trainer/corpus/fit.hpp"

// What the network for XLA:CPU's kernels is taught.
namespace hlorank::v3 {

// A kernel that the compiler made, with the time that its profiler gave.
struct ProfiledKernel {
  std::vector<float> features;
  uint32_t kind = 0;
  Terms terms{};
  double time_us = 0;
};

// Each NAME.kernels.json.gz under a folder, sorted.
std::vector<std::filesystem::path> kernel_files(const std::filesystem::path& folder);
std::vector<ProfiledKernel> read_kernels(const std::filesystem::path& path);

std::vector<v2::Lesson> kernel_lessons(std::span<const ProfiledKernel> kernels, uint64_t seed, double weight);

// The order and the ratios of a program's timed configs, from the kernels that are predicted for them.
v2::Lesson program_lesson(const v2::Net& net, const Program& program);

}  // namespace hlorank::v3
