#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/matrix.hpp"

// Losses. The cross-entropies are of single outputs, named by their place in the matrix, and add to the gradient.
namespace hlorank::v2 {

inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }
inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

inline constexpr double kSmallError = 0.05;  // The loss of a logarithm's error is square below this, and then linear.
inline double smooth_error(double error) { return std::hypot(error, kSmallError) - kSmallError; }
inline double smooth_slope(double error) { return error / std::hypot(error, kSmallError); }

inline double yes_or_no(const Matrix& outputs, Matrix& gradient, size_t place, bool is_yes, double weight) {
  const double logit = outputs.values[place];
  gradient.values[place] += static_cast<float>(weight * (sigmoid(logit) - (is_yes ? 1 : 0)));
  return weight * softplus(is_yes ? -logit : logit);
}

// A softmax over options, each with one output, or the sum of two, for its logit.
class Choice {
 public:
  Choice(const Matrix& outputs, Matrix& gradient) : outputs_(outputs), gradient_(gradient) {}

  void add(bool is_right, size_t place, size_t other = kNone) {
    options_.push_back(
        {is_right, place, other, outputs_.values[place] + (other == kNone ? 0 : outputs_.values[other])});
  }

  // It then starts anew. Nothing is learned if no option is right.
  double loss(double weight) {
    double top = -HUGE_VAL;
    for (const Option& option : options_) top = std::max(top, option.logit);
    double all = 0;
    double right = 0;
    for (Option& option : options_) {
      option.logit = std::exp(std::max(option.logit - top, -60.0));
      all += option.logit;
      right += option.is_right ? option.logit : 0;
    }
    for (const Option& option : right > 0 ? options_ : std::vector<Option>()) {
      const auto slope = static_cast<float>(weight * option.logit * ((1 / all) - (option.is_right ? 1 / right : 0)));
      gradient_.values[option.place] += slope;
      if (option.other != kNone) gradient_.values[option.other] += slope;
    }
    options_.clear();
    return right > 0 ? weight * std::log(all / right) : 0;
  }

 private:
  static constexpr size_t kNone = -1;

  struct Option {
    bool is_right;
    size_t place;
    size_t other;
    double logit;
  };

  const Matrix& outputs_;
  Matrix& gradient_;
  std::vector<Option> options_;
};

}  // namespace hlorank::v2
