#include "nn/steps.hpp"

#include <algorithm>
#include <utility>

#include "nn/layers.hpp"

namespace hlorank {
namespace {

// A multiple of every kernel's block, and small enough for a level's values to stay in the cache.
constexpr size_t kRowsInCache = 60;

size_t rows_of(const Plan& plan, const Matrix& input, size_t level) {
  return level == 0 ? input.rows : plan.states(level);
}

// By step: whether its value outlives a block.
std::vector<bool> kept_values(const Steps& steps, bool keep_all) {
  std::vector<bool> kept(steps.list.size(), keep_all);
  kept.back() = true;
  for (const Step& step : steps.list) {
    for (const int value : {step.input, step.other}) {
      if (value > 0 && steps.level_of(value) < step.level) kept[value - 1] = true;
    }
  }
  return kept;
}

}  // namespace

size_t Tape::bytes() const {
  size_t total = 0;
  for (const Matrix& value : values) total += value.values.size() * sizeof(float);
  return total;
}

Matrix run_forward(const Steps& steps, const Weights& weights, const Plan& plan, const Matrix& input, Tape* tape,
                   KeptValues* earlier) {
  const std::vector<bool> kept = kept_values(steps, tape != nullptr);
  std::vector<Matrix> values(steps.list.size());
  std::vector<float*> starts(steps.list.size());  // By step: row 0, which may be an earlier plan's.
  std::vector<std::vector<float>> packed(steps.list.size());

  size_t level_below = 0;
  for (size_t begin = 0, end = 0; begin < steps.list.size(); level_below = begin, begin = end) {
    const size_t level = steps.list[begin].level;
    const size_t rows = rows_of(plan, input, level);
    const bool extends = earlier != nullptr && level < steps.list.back().level;
    const size_t known = extends ? plan.known[level] : 0;
    size_t block = std::min(kRowsInCache, rows);
    for (; end < steps.list.size() && steps.list[end].level == level; ++end) {
      if (steps.list[end].op == Op::kConfigSoftmax) block = rows;
    }
    for (size_t index = begin; index < end; ++index) {
      const size_t columns = steps.list[index].columns;
      if (extends && kept[index]) {
        starts[index] = earlier->extend(index, known, rows, columns);
      } else {
        values[index] = Matrix(kept[index] ? rows : block, columns);
        starts[index] = values[index].values.data();
      }
      packed[index] = pack_weights(steps.list[index], weights);
    }

    for (size_t first = 0; first < rows; first += block) {
      const auto rows_of_step = [&](size_t index) {
        const Step& step = steps.list[index];
        return starts[index] + (step.level == level && kept[index] ? (known + first) * step.columns : 0);
      };
      const auto rows_at = [&](int value) -> const float* {
        if (value == Step::kNone) return nullptr;
        return value == 0 ? input.row(first) : rows_of_step(value - 1);
      };
      for (size_t index = begin; index < end; ++index) {
        const Step& step = steps.list[index];
        layer_forward({.step = &step,
                       .weights = &weights,
                       .plan = &plan,
                       .first_row = first,
                       .rows = std::min(block, rows - first),
                       .x = rows_at(step.input),
                       .x_columns = step.input == 0 ? input.columns : steps.list[step.input - 1].columns,
                       .z = rows_at(step.other),
                       .z_is_below = step.other != Step::kNone && steps.level_of(step.other) < level},
                      packed[index].data(), rows_of_step(index));
      }
    }
    for (size_t index = level_below; tape == nullptr && index < begin; ++index) values[index] = {};
  }

  if (tape == nullptr) return std::move(values.back());
  tape->values = std::move(values);
  return tape->values.back();
}

Matrix run_backward(const Steps& steps, const Weights& weights, const Plan& plan, const Matrix& input, const Tape& tape,
                    Matrix output_gradient, std::vector<float>& gradient, bool to_input) {
  const auto value_of = [&](int value) -> const Matrix& { return value == 0 ? input : tape.values[value - 1]; };
  std::vector<Matrix> gradients(steps.list.size() + 1);
  gradients.back() = std::move(output_gradient);
  const auto gradient_of = [&](int value) -> float* {
    if (value == Step::kNone || (value == 0 ? !to_input : steps.list[value - 1].op == Op::kAffine)) return nullptr;
    if (gradients[value].columns == 0) gradients[value] = Matrix(value_of(value).rows, value_of(value).columns);
    return gradients[value].values.data();
  };

  for (size_t index = steps.list.size(); index-- > 0;) {
    const Step& step = steps.list[index];
    const bool has_other = step.other != Step::kNone;
    layer_backward({.step = &step,
                    .weights = &weights,
                    .plan = &plan,
                    .rows = tape.values[index].rows,
                    .x = value_of(step.input).values.data(),
                    .x_columns = value_of(step.input).columns,
                    .z = has_other ? value_of(step.other).values.data() : nullptr,
                    .z_is_below = has_other && steps.level_of(step.other) < step.level},
                   tape.values[index].values.data(),
                   {.y = gradients[index + 1].values.data(),
                    .x = gradient_of(step.input),
                    .z = gradient_of(step.other),
                    .weights = gradient.data()});
    gradients[index + 1] = {};
  }
  return std::move(gradients.front());
}

}  // namespace hlorank
