#pragma once

#include <vector>

#include "features/tiles/product.hpp"
#include "model/v2/forecast.hpp"

namespace hlorank::v2 {

// A kernel round one dot or convolution.
struct ProductKernel {
  size_t kernel = 0;  // In the forecast.
  int value = 0;      // In its last flow.
  int instruction = 0;
  tiles::Product product;
};

// Leaves out those whose tiles are not modelled: a grouped convolution, a kernel with several products, and a
// product that the compiler is likely to rewrite.
std::vector<ProductKernel> product_kernels(const Module& module, std::span<const Site> sites, const Forecast& forecast);

}  // namespace hlorank::v2
