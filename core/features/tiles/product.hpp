#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.hpp"

// The TPU compiler turns each dot into a convolution whose three tensors have one rank. Their two most minor dimensions
// are a matrix, and the others lie in one order. A tile's bounds follow that order, from major to minor.
namespace hlorank::tiles {

inline constexpr size_t kMostOuter = 6;

// A dimension outside the matrices, with its size in each tensor.
struct Outer {
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t input = 1;
  bool is_tied = false;  // The kernel is cut as the output is: a dot's batch, or a free dimension of its kernel.
  double stride = 1;     // In elements of the input, between outputs
  double dilation = 1;   // and between taps.

  auto operator<=>(const Outer&) const = default;
};

struct Tensor {
  double bytes = 2;        // Of an element. The output's include what is fused to it.
  bool is_turned = false;  // The lanes hold the rows of the input or output, or the depth of the kernel.
  bool is_near = false;    // It is in fast memory already.

  auto operator<=>(const Tensor&) const = default;
};

// output[rows, columns] = input[rows, depth] * kernel[depth, columns], on one device.
struct Product {
  std::vector<Outer> outer;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  Tensor input;
  Tensor kernel;
  Tensor output;
  double passes = 1;  // Through the matrix unit; more precision takes more.

  auto operator<=>(const Product&) const = default;
};

Outer outer_of(const WindowDimension& window, int64_t output, int64_t input);

double passes_of(const Module& module, const Instruction& product);

// Whether its tiles can be listed: it is not empty, and not past the limits of the arithmetic here.
bool is_tileable(const Product& product);

// Of a convolution that has been laid out. None if it is grouped, or its layouts are not as above.
std::optional<Product> compiled_product(const Module& module, int convolution);

}  // namespace hlorank::tiles
