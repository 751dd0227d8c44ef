#pragma once

#include <cstddef>
#include <cstdint>

namespace hlorank {

// Every width that a vector kernel runs along is a multiple of this.
inline constexpr size_t kWidthUnit = 16;

// out[rows, columns] = left[rows, depth] @ right[depth, columns] + bias
struct Product {
  const float* left = nullptr;
  size_t left_row_stride = 0;
  size_t left_depth_stride = 1;
  const float* right = nullptr;
  bool right_is_packed = false;       // Into panels of Kernels::panel_width columns; else it is row-major.
  const float* right_rows = nullptr;  // The same, row-major. With it, the products of zeros may be left out.
  const float* bias = nullptr;
  float* out = nullptr;
  size_t rows = 0;
  size_t depth = 0;
  size_t columns = 0;
  bool accumulate = false;
  bool relu = false;
};

// out[row] = ReLU(bias + the sum over offsets[row] <= i < offsets[row + 1] of weights[i] * table[sources[i]])
struct Gather {
  const float* table = nullptr;
  const uint32_t* offsets = nullptr;
  const uint32_t* sources = nullptr;
  const float* weights = nullptr;
  const float* bias = nullptr;
  float* out = nullptr;
  size_t rows = 0;
  size_t width = 0;
};

// The hot loops, for one instruction set. A row's result never depends on which rows are computed with it, and but
// for `multiply_fused` it has the same bits on every instruction set.
struct Kernels {
  const char* name;
  size_t panel_width;
  void (*multiply)(const Product& product);
  void (*multiply_fused)(const Product& product);  // For gradients: faster where the CPU has FMA.
  // For a few columns. `right` is transposed, and the depth is a multiple of kWidthUnit.
  void (*multiply_narrow)(const Product& product);
  void (*gather)(const Gather& gather);
  void (*normalise)(const float* in, float* out, size_t rows, size_t width, float epsilon);
  void (*add_scaled)(const float* base, const float* in, float scale, float* out, size_t count);
  // out[row] = in[row] + table[picks[row]]
  void (*add_picked)(const float* in, const float* table, const uint32_t* picks, float* out, size_t rows, size_t width);
  void (*bounded_exp)(const float* in, float* out, size_t count, float bound);
  void (*clamped_exp)(const float* in, float* out, size_t count);  // 0 below -87, and constant above 87.
};

const Kernels& portable_kernels();
const Kernels& kernels();  // The fastest that this CPU runs.

// Lays out right[depth, columns], given by its strides, as a packed product reads it.
void pack_panels(const float* right, size_t depth_stride, size_t column_stride, size_t depth, size_t columns,
                 size_t panel_width, float* packed);

}  // namespace hlorank
