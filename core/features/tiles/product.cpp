#include "features/tiles/product.hpp"

#include <algorithm>

namespace hlorank::tiles {
namespace {

constexpr int64_t kLargestSize = int64_t{1} << 30;

// None unless the spatial dimensions come first and in order, and then the matrix.
std::optional<Tensor> tensor_of(const Shape& shape, const Dims& spatial, int64_t usual_sublanes, int64_t usual_lanes) {
  Dims order = spatial;
  order.insert(order.end(), {usual_sublanes, usual_lanes});
  std::ranges::reverse(order);
  if (order.size() != shape.dims.size()) return std::nullopt;
  const bool is_turned = order != shape.minor_to_major;
  if (is_turned) std::swap(order[0], order[1]);
  if (order != shape.minor_to_major) return std::nullopt;
  return Tensor{std::max(shape.element_bits(), 8) / 8.0, is_turned};
}

}  // namespace

Outer outer_of(const WindowDimension& window, int64_t output, int64_t input) {
  const auto spacing = static_cast<double>(std::max<int64_t>(window.base_dilation, 1));
  const bool is_batch = input == output && std::max(window.stride, window.base_dilation) == output &&
                        std::min(window.stride, window.base_dilation) == output - 1;
  return {.output = output,
          .kernel = window.size,
          .input = input,
          .is_tied = output > 1 && window.size == output && (is_batch || input == 1),
          .stride = static_cast<double>(window.stride) / spacing,
          .dilation = static_cast<double>(window.window_dilation) / spacing};
}

double passes_of(const Module& module, const Instruction& product) {
  const auto& precisions = product.get(attr::kOperandPrecision);
  const auto is_wide = [&](int operand) { return module.instructions[operand].shape.element_bits() > 16; };
  const Precision precision = precisions.empty() ? Precision::kDefault : std::ranges::max(precisions);
  if (precision == Precision::kDefault || std::ranges::none_of(product.operands, is_wide)) return 1;
  return precision == Precision::kHigh ? 3 : 6;
}

bool is_tileable(const Product& product) {
  const auto is_sound = [](auto... sizes) { return ((sizes > 0 && sizes <= kLargestSize) && ...); };
  return product.outer.size() <= kMostOuter && is_sound(product.rows, product.columns, product.depth) &&
         std::ranges::all_of(product.outer, [&](const Outer& outer) {
           return is_sound(outer.output, outer.kernel, outer.input, outer.stride, outer.dilation);
         });
}

std::optional<Product> compiled_product(const Module& module, int convolution) {
  const Instruction& instruction = module.instructions[convolution];
  if (!instruction.is(Opcode::kConvolution) || instruction.operands.size() != 2 ||
      instruction.get(attr::kFeatureGroupCount) > 1 || instruction.get(attr::kBatchGroupCount) > 1) {
    return std::nullopt;
  }
  const ConvolutionDims& dims = instruction.get(attr::kDimLabels);
  const Window& window = instruction.get(attr::kWindow);
  const Shape& left = module.instructions[instruction.operands[0]].shape;
  const Shape& right = module.instructions[instruction.operands[1]].shape;
  const auto input = tensor_of(left, dims.input_spatial, dims.input_batch, dims.input_feature);
  const auto kernel = tensor_of(right, dims.kernel_spatial, dims.kernel_input_feature, dims.kernel_output_feature);
  const auto output = tensor_of(instruction.shape, dims.output_spatial, dims.output_batch, dims.output_feature);
  if (!input || !kernel || !output || window.size() != dims.output_spatial.size() ||
      window.size() != dims.input_spatial.size()) {
    return std::nullopt;
  }
  Product product{.rows = instruction.shape.dims[dims.output_batch],
                  .columns = instruction.shape.dims[dims.output_feature],
                  .depth = right.dims[dims.kernel_input_feature],
                  .input = *input,
                  .kernel = *kernel,
                  .output = *output,
                  .passes = passes_of(module, instruction)};
  for (size_t place = 0; place < window.size(); ++place) {
    product.outer.push_back(outer_of(window[place], instruction.shape.dims[dims.output_spatial[place]],
                                     left.dims[dims.input_spatial[place]]));
  }
  if (!is_tileable(product)) return std::nullopt;
  return product;
}

}  // namespace hlorank::tiles
