#pragma once

#include <array>
#include <span>
#include <string_view>

#include "targets/target.hpp"

namespace hlorank {

// One device as JAX sees it: a core of a v3 or v7, both cores of a v4 or v5p, the whole of a v5e or v6e.
struct Chip {
  std::string_view name;
  double clock_mhz;        // Assumed: it turns the compiler's cycles into time.
  double memory_gb;        // These four are those of jax._src.tpu_info.
  double memory_gb_per_s;  //
  double fast_memory_mib;  //
  double matrix_tflops;    // In bf16.
  double matrix_size;      // The side of the matrix unit.
  double cores;
  double link_gb_per_s;          // To one neighbouring chip, one way.
  double kernel_cycles;          // What the compiler estimates for a kernel that does next to nothing,
  double copy_bytes_per_cycle;   // and for the median large change of layout, read and written bytes together.
  double scoped_memory_mib;      // The fast memory that a core gives one kernel, unless an option says otherwise.
  bool cuts_lone_kernels_small;  // Whether an unfused instruction too large for that gets far smaller windows.

  std::span<const ShippedModel> models;  // With any, the chip is a target.

  double microseconds(double cycles) const { return cycles / clock_mhz; }
};

inline constexpr std::array kChipModels = {ShippedModel{"layout", "tpu-compiler"}};

inline constexpr std::array kChips = {
    Chip{"tpu-v3", 940, 17.2, 412, 16, 70, 128, 1, 100, 259, 210, 16, true, kChipModels},
    Chip{"tpu-v4", 1050, 34.4, 1230, 32, 275, 128, 2, 45, 611, 450, 16, true, kChipModels},
    Chip{"tpu-v5e", 1500, 17.2, 820, 128, 197, 128, 1, 45, 1825, 270, 16, true, kChipModels},
    Chip{"tpu-v5p", 1750, 103, 2460, 128, 459, 128, 2, 90, 2123, 490, 16, true, kChipModels},
    Chip{"tpu-v6e", 1750, 34.4, 1640, 128, 920, 256, 1, 90, 2120, 400, 32, true, kChipModels},
    Chip{"tpu-v7", 2200, 103, 3700, 64, 1155, 256, 1, 90, 2296, 440, 32, false, kChipModels},
};

// Throws, with the list of chips, if there is none of that name.
const Chip& chip_named(std::string_view name);

}  // namespace hlorank
