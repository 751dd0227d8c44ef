#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "base/random.hpp"
#include "nn/steps.hpp"

namespace hlorank {

// Appends steps and their weights, which are drawn only if there is a `random`. Its functions take and return values.
class StepWriter {
 public:
  StepWriter(Steps& steps, Weights& weights, std::optional<Random>& random, size_t input_columns)
      : steps_(steps), weights_(weights), random_(random), input_columns_(input_columns) {}

  int parameter(const std::string& name, size_t rows, size_t columns, double deviation, float mean = 0) {
    weights_.parameters.push_back({name, weights_.values.size(), rows, columns, true, rows > 1});
    const size_t first = weights_.values.size();
    weights_.values.resize(first + (rows * columns), mean);
    for (size_t i = first; random_ && deviation != 0 && i < weights_.values.size(); ++i) {
      weights_.values[i] += static_cast<float>(deviation * random_->normal());
    }
    return static_cast<int>(weights_.parameters.size()) - 1;
  }

  int add(Step step) {
    step.level = steps_.level_of(step.input) + (step.op == Op::kMessage ? 1 : 0);
    if (step.columns == 0) step.columns = columns_of(step.input);
    steps_.list.push_back(step);
    return static_cast<int>(steps_.list.size());
  }

  int dense(const std::string& name, int input, size_t columns, bool relu, double gain = 1, bool bias = true) {
    const size_t depth = columns_of(input);
    Step step{.op = Op::kDense, .columns = columns, .input = input, .relu = relu};
    step.weight = parameter(name + ".weight", depth, columns, gain / std::sqrt(static_cast<double>(depth)));
    if (bias) step.bias = parameter(name + ".bias", 1, columns, 0);
    return add(step);
  }

  int norm(int input) { return add({.op = Op::kNorm, .input = input}); }

  size_t columns_of(int value) const { return value == 0 ? input_columns_ : steps_.list[value - 1].columns; }

 private:
  Steps& steps_;
  Weights& weights_;
  std::optional<Random>& random_;
  size_t input_columns_;
};

}  // namespace hlorank
