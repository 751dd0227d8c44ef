#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/matrix.hpp"
#include "nn/kept_values.hpp"
#include "plan/plan.hpp"

namespace hlorank {

// Below, x is a step's `input`, z its `other`, W and b its `weight` and `bias`, and R the round that makes its level.
enum class Op : uint8_t {
  kAffine,         // x * W + b, by column.
  kDense,          // x @ W + b + embedding[opcode], then ReLU if `relu`. The bias and the embedding are optional.
  kNorm,           // x / sqrt(mean(x * x) + kNormEpsilon), by row.
  kMessage,        // ReLU(b + sum of R.weights * x.reshape(-1, width)[R.sources]); x is one level down.
  kAdd,            // x + z, or x + z[R.self] when z is one level down.
  kGate,           // x * sigmoid(z).
  kConfigSoftmax,  // x * exp(min(x * W - L, kMaxAttention)); L = log(sum over the node's states of R.shares * exp(x *
                   // W)).
  kBoundedExp,     // exp(x / (1 + |x| / kMaxResidual)).
};

inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr float kMaxAttention = 4;
inline constexpr float kMaxResidual = 8;

struct Parameter {
  std::string name;
  size_t offset = 0;  // Into the flat vector of weights.
  size_t rows = 1;
  size_t columns = 0;
  bool trained = true;
  bool decays = false;  // Whether weight decay applies.

  size_t size() const { return rows * columns; }
};

// Value 0 is the input, and step i makes value i + 1, with one row for each state of its level.
struct Step {
  static constexpr int kNone = -1;

  Op op = Op::kDense;
  size_t level = 0;
  size_t columns = 0;
  int input = 0;  // Values.
  int other = kNone;
  int weight = kNone;  // Parameters.
  int bias = kNone;
  int embedding = kNone;
  bool relu = false;
};

// A network written down as data, so that running it, its gradient and its ONNX form share one definition.
struct Steps {
  std::vector<Step> list;  // By ascending level. The last one makes the output.

  size_t level_of(int value) const { return value == 0 ? 0 : list[value - 1].level; }
};

struct Weights {
  std::vector<Parameter> parameters;
  std::vector<float> values;

  const float* of(int parameter) const {
    return parameter == Step::kNone ? nullptr : values.data() + parameters[parameter].offset;
  }
};

// The values of a forward pass, kept for the backward one.
struct Tape {
  std::vector<Matrix> values;  // By step.

  size_t bytes() const;
};

// Without a tape, rows pass through a level's steps in cache-sized blocks, and only what later levels read is stored.
// A plan that builds on earlier ones needs that of those too: `earlier` holds it, and gains this plan's.
Matrix run_forward(const Steps& steps, const Weights& weights, const Plan& plan, const Matrix& input, Tape* tape,
                   KeptValues* earlier = nullptr);

// Adds to `gradient`, which is laid out as the weights are. Returns the input's gradient, if that is asked for.
Matrix run_backward(const Steps& steps, const Weights& weights, const Plan& plan, const Matrix& input, const Tape& tape,
                    Matrix output_gradient, std::vector<float>& gradient, bool to_input = false);

}  // namespace hlorank
