#include "nn/layers.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <limits>

#include "base/portable_math.hpp"
#include "nn/kernels.hpp"

namespace hlorank {
namespace {

using Table = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

Eigen::Map<Row> row(float* values, size_t count) { return {values, static_cast<Eigen::Index>(count)}; }
Eigen::Map<const Row> row(const float* values, size_t count) { return {values, static_cast<Eigen::Index>(count)}; }

// Eigen's own exp and log round differently on each instruction set.
template <class Array>
Array exp_of(Array values) {
  kernels().clamped_exp(values.data(), values.data(), values.size());
  return values;
}

const Round& round_of(const LayerCall& c) { return c.plan->rounds[c.step->level - 1]; }
float* gradient_of(const LayerCall& c, const LayerGradients& d, int parameter) {
  return d.weights + c.weights->parameters[parameter].offset;
}
bool is_narrow(const Step& step) { return step.columns % kWidthUnit != 0; }

void relu_backward(const float* y, float* dy, size_t count) {
  for (size_t i = 0; i < count; ++i) dy[i] = y[i] > 0 ? dy[i] : 0;
}

void bias_backward(const LayerCall& c, const LayerGradients& d) {
  const size_t width = c.step->columns;
  auto bias = row(gradient_of(c, d, c.step->bias), width);
  for (size_t i = 0; i < c.rows; ++i) bias += row(d.y + i * width, width);
}

// [rows, n] -> [rows, n]. It scales the input by fixed amounts, so it has no gradient.
void affine_forward(const LayerCall& c, float* y) {
  const size_t width = c.step->columns;
  for (size_t i = 0; i < c.rows; ++i) {
    row(y + i * width, width) = row(c.x + i * width, width) * row(c.weights->of(c.step->weight), width) +
                                row(c.weights->of(c.step->bias), width);
  }
}

// [rows, k] -> [rows, n]
void dense_forward(const LayerCall& c, const float* packed, float* y) {
  const size_t width = c.step->columns;
  const float* embedding = c.weights->of(c.step->embedding);
  for (size_t i = 0; embedding != nullptr && i < c.rows; ++i) {
    std::copy_n(embedding + c.plan->opcodes[c.first_row + i] * width, width, y + i * width);
  }
  (is_narrow(*c.step) ? kernels().multiply_narrow : kernels().multiply)({.left = c.x,
                                                                         .left_row_stride = c.x_columns,
                                                                         .right = packed,
                                                                         .right_is_packed = true,
                                                                         .right_rows = c.weights->of(c.step->weight),
                                                                         .bias = c.weights->of(c.step->bias),
                                                                         .out = y,
                                                                         .rows = c.rows,
                                                                         .depth = c.x_columns,
                                                                         .columns = width,
                                                                         .accumulate = embedding != nullptr,
                                                                         .relu = c.step->relu});
}

void dense_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  constexpr size_t kBlock = 96;
  const size_t width = c.step->columns;
  const size_t depth = c.x_columns;
  const Kernels& kernel = kernels();
  if (c.step->relu) relu_backward(y, d.y, c.rows * width);
  if (c.step->bias != Step::kNone) bias_backward(c, d);
  for (size_t i = 0; c.step->embedding != Step::kNone && i < c.rows; ++i) {
    row(gradient_of(c, d, c.step->embedding) + c.plan->opcodes[i] * width, width) += row(d.y + i * width, width);
  }

  std::vector<float> transposed(depth * width);
  if (d.x != nullptr) {
    pack_panels(c.weights->of(c.step->weight), 1, width, width, depth, kernel.panel_width, transposed.data());
  }
  // A narrow weight's gradient is gathered transposed, so that its long side lies along the vectors.
  const bool narrow = is_narrow(*c.step);
  std::vector<float> narrow_gradient(narrow ? depth * width : 0);
  float* weight_gradient = gradient_of(c, d, c.step->weight);
  for (size_t first = 0; first < c.rows; first += kBlock) {
    const size_t rows = std::min(kBlock, c.rows - first);
    const float* x = c.x + first * depth;
    const float* dy = d.y + first * width;
    kernel.multiply_fused({.left = narrow ? dy : x,
                           .left_row_stride = 1,
                           .left_depth_stride = narrow ? width : depth,
                           .right = narrow ? x : dy,
                           .out = narrow ? narrow_gradient.data() : weight_gradient,
                           .rows = narrow ? width : depth,
                           .depth = rows,
                           .columns = narrow ? depth : width,
                           .accumulate = true});
    if (d.x == nullptr) continue;
    kernel.multiply_fused({.left = dy,
                           .left_row_stride = width,
                           .right = transposed.data(),
                           .right_is_packed = true,
                           .out = d.x + first * depth,
                           .rows = rows,
                           .depth = width,
                           .columns = depth,
                           .accumulate = true});
  }
  for (size_t i = 0; i < narrow_gradient.size(); ++i) {
    weight_gradient[i % depth * width + i / depth] += narrow_gradient[i];
  }
}

// [rows, n] -> [rows, n]
void norm_forward(const LayerCall& c, float* y) { kernels().normalise(c.x, y, c.rows, c.step->columns, kNormEpsilon); }

void norm_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  const size_t width = c.step->columns;
  for (size_t at = 0; at < c.rows * width; at += width) {
    const float scale = 1 / std::sqrt(row(c.x + at, width).square().mean() + kNormEpsilon);
    const float along = (row(d.y + at, width) * row(y + at, width)).mean();
    row(d.x + at, width) += scale * (row(d.y + at, width) - along * row(y + at, width));
  }
}

// [rows below, roles * n] -> [rows, n]. The product comes before the gather, since the level below has fewer states.
void message_forward(const LayerCall& c, float* y) {
  const Round& round = round_of(c);
  kernels().gather({.table = c.x,
                    .offsets = round.offsets.data() + c.first_row,
                    .sources = round.sources.data(),
                    .weights = round.weights.data(),
                    .bias = c.weights->of(c.step->bias),
                    .out = y,
                    .rows = c.rows,
                    .width = c.step->columns});
}

void message_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  const Round& round = round_of(c);
  const size_t width = c.step->columns;
  const auto add_scaled = kernels().add_scaled;
  relu_backward(y, d.y, c.rows * width);
  bias_backward(c, d);
  for (size_t state = 0; state < c.rows; ++state) {
    for (uint32_t i = round.offsets[state]; i < round.offsets[state + 1]; ++i) {
      float* sender = d.x + round.sources[i] * width;
      add_scaled(sender, d.y + state * width, round.weights[i], sender, width);
    }
  }
}

// A network's outputs may be narrower than the kernels need.
void add_floats(const float* a, const float* b, float* sum, size_t count) {
  if (count % kWidthUnit == 0) return kernels().add_scaled(a, b, 1, sum, count);
  std::transform(a, a + count, b, sum, std::plus());
}

// [rows, n], [rows or rows below, n] -> [rows, n]
void add_forward(const LayerCall& c, float* y) {
  const size_t width = c.step->columns;
  if (!c.z_is_below) return add_floats(c.x, c.z, y, c.rows * width);
  kernels().add_picked(c.x, c.z, round_of(c).self.data() + c.first_row, y, c.rows, width);
}

void add_backward(const LayerCall& c, const LayerGradients& d) {
  const size_t width = c.step->columns;
  add_floats(d.x, d.y, d.x, c.rows * width);
  for (size_t i = 0; i < c.rows; ++i) {
    float* other = d.z + (c.z_is_below ? round_of(c).self[i] : i) * width;
    add_floats(other, d.y + i * width, other, width);
  }
}

// [rows, n], [rows, n] -> [rows, n]
void gate_forward(const LayerCall& c, float* y) {
  const size_t count = c.rows * c.step->columns;
  row(y, count) = row(c.x, count) / (1 + exp_of<Row>(-row(c.z, count)));
}

void gate_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  const size_t count = c.rows * c.step->columns;
  const Row gate = (1 + (-row(c.z, count)).exp()).inverse();
  row(d.x, count) += row(d.y, count) * gate;
  row(d.z, count) += row(d.y, count) * row(y, count) * (1 - gate);
}

// For one node's states: x * W less the logarithm of its mean exponential over the reference configs.
Table attention_exponents(const LayerCall& c, size_t node) {
  const Round& round = round_of(c);
  const size_t width = c.step->columns;
  const uint32_t first = round.node_offsets[node];
  Table exponents(round.node_offsets[node + 1] - first, width);
  Row top = Row::Constant(exponents.cols(), std::numeric_limits<float>::lowest());
  for (Eigen::Index i = 0; i < exponents.rows(); ++i) {
    exponents.row(i) = row(c.x + (first + i) * width, width) * row(c.weights->of(c.step->weight), width);
    if (round.shares[first + i] > 0) top = top.max(exponents.row(i));
  }
  Row mean = Row::Zero(exponents.cols());
  for (Eigen::Index i = 0; i < exponents.rows(); ++i) {
    if (round.shares[first + i] > 0) mean += round.shares[first + i] * exp_of<Row>(exponents.row(i) - top);
  }
  top += mean.unaryExpr([](float value) { return static_cast<float>(portable::log(value)); });
  exponents.rowwise() -= top;
  return exponents;
}

// [rows, n] -> [rows, n], on a whole level at once.
void config_softmax_forward(const LayerCall& c, float* y) {
  const Round& round = round_of(c);
  for (size_t node = 0; node + 1 < round.node_offsets.size(); ++node) {
    const Table gates = exp_of<Table>(attention_exponents(c, node).min(kMaxAttention));
    const size_t at = round.node_offsets[node] * c.step->columns;
    const auto count = static_cast<size_t>(gates.size());
    row(y + at, count) = row(c.x + at, count) * row(gates.data(), count);
  }
}

void config_softmax_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  const Round& round = round_of(c);
  const size_t width = c.step->columns;
  for (size_t node = 0; node + 1 < round.node_offsets.size(); ++node) {
    const Table exponents = attention_exponents(c, node);
    const uint32_t first = round.node_offsets[node];
    Table direct(exponents.rows(), exponents.cols());
    for (Eigen::Index i = 0; i < exponents.rows(); ++i) {
      const size_t at = (first + i) * width;
      direct.row(i) = (exponents.row(i) < kMaxAttention).select(row(d.y + at, width) * row(y + at, width), 0);
    }
    const Row total = direct.colwise().sum();
    for (Eigen::Index i = 0; i < exponents.rows(); ++i) {
      const size_t at = (first + i) * width;
      Row exponent = direct.row(i);
      if (round.shares[first + i] > 0) exponent -= total * round.shares[first + i] * exponents.row(i).exp();
      row(d.x + at, width) += row(d.y + at, width) * exponents.row(i).min(kMaxAttention).exp() +
                              exponent * row(c.weights->of(c.step->weight), width);
      row(gradient_of(c, d, c.step->weight), width) += exponent * row(c.x + at, width);
    }
  }
}

// [rows, n] -> [rows, n]
void bounded_exp_forward(const LayerCall& c, float* y) {
  kernels().bounded_exp(c.x, y, c.rows * c.step->columns, kMaxResidual);
}

void bounded_exp_backward(const LayerCall& c, const float* y, const LayerGradients& d) {
  const size_t count = c.rows * c.step->columns;
  row(d.x, count) += row(d.y, count) * row(y, count) / (1 + row(c.x, count).abs() / kMaxResidual).square();
}

}  // namespace

std::vector<float> pack_weights(const Step& step, const Weights& weights) {
  if (step.op != Op::kDense) return {};
  const Parameter& weight = weights.parameters[step.weight];
  std::vector<float> packed(weight.size());
  pack_panels(weights.of(step.weight), weight.columns, 1, weight.rows, weight.columns,
              is_narrow(step) ? 1 : kernels().panel_width, packed.data());
  return packed;
}

void layer_forward(const LayerCall& call, const float* packed_weights, float* y) {
  switch (call.step->op) {
    case Op::kAffine:
      return affine_forward(call, y);
    case Op::kDense:
      return dense_forward(call, packed_weights, y);
    case Op::kNorm:
      return norm_forward(call, y);
    case Op::kMessage:
      return message_forward(call, y);
    case Op::kAdd:
      return add_forward(call, y);
    case Op::kGate:
      return gate_forward(call, y);
    case Op::kConfigSoftmax:
      return config_softmax_forward(call, y);
    case Op::kBoundedExp:
      return bounded_exp_forward(call, y);
  }
}

void layer_backward(const LayerCall& call, const float* y, const LayerGradients& gradients) {
  switch (call.step->op) {
    case Op::kAffine:
      return;
    case Op::kDense:
      return dense_backward(call, y, gradients);
    case Op::kNorm:
      return norm_backward(call, y, gradients);
    case Op::kMessage:
      return message_backward(call, y, gradients);
    case Op::kAdd:
      return add_backward(call, gradients);
    case Op::kGate:
      return gate_backward(call, y, gradients);
    case Op::kConfigSoftmax:
      return config_softmax_backward(call, y, gradients);
    case Op::kBoundedExp:
      return bounded_exp_backward(call, y, gradients);
  }
}

}  // namespace hlorank
