#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/random.hpp"
#include "trainer/corpus/lessons.hpp"
#include "trainer/corpus/losses.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kKernelsPerLesson = 32;
constexpr double kSharpness = 10;     // A pair of configs that is predicted 20% apart counts as ordered.
constexpr double kGuessWeight = 0.7;  // Of a time that the kernel network gave.

// A kernel with all its runs.
struct Part {
  uint32_t state = 0;
  Terms terms{};
  double wanted_us = 0;

  double time_us(const Matrix& outputs) const {
    return std::inner_product(terms.begin(), terms.end(), outputs.row(state), 1e-9);
  }

  void add_gradient(Matrix& gradient, double slope) const {
    for (size_t term = 0; term < kTerms; ++term) gradient.row(state)[term] += static_cast<float>(slope * terms[term]);
  }
};

struct Run {
  std::vector<Part> parts;
  double wanted_us = 0;
  double weight = 1;
};

// Each real kernel's time goes to the predicted kernel that makes, computes or else first reads the same value.
std::vector<double> wanted_times(const Truth& truth, const Forecast& forecast) {
  const Flow& flow = forecast.copied.flow;
  std::vector<int> kernel_of(flow.size(), -1);
  for (int pass = 0; pass < 3; ++pass) {
    for (int kernel = 0; kernel < std::ssize(forecast.kernels); ++kernel) {
      const auto claim = [&](int index) { kernel_of[index] = kernel_of[index] < 0 ? kernel : kernel_of[index]; };
      for (const int index : pass == 0 ? forecast.kernels[kernel].outputs : forecast.kernels[kernel].members) {
        claim(index);
        for (const Edge& edge : flow.operands(index).first(pass == 2 ? flow[index].edge_count : 0)) {
          claim(edge.source);
          claim(buffer_of(flow, edge.source));
        }
      }
    }
  }
  std::unordered_map<int, int> own;
  for (int index = 0; index < flow.size(); ++index) own.try_emplace(forecast.copied.origins[index], index);
  const std::vector<int> places = place_buffers_loosely(truth, forecast.copied);
  std::vector<double> times(forecast.kernels.size());
  double placed_us = 1e-9;
  for (const Spent& spent : truth.spent) {
    int index = spent.buffer >= 0 ? places[spent.buffer] : -1;
    if (index < 0 && own.contains(spent.value)) index = own[spent.value];
    if (index < 0 || kernel_of[index] < 0) continue;
    times[kernel_of[index]] += spent.time_us;
    placed_us += spent.time_us;
  }
  for (double& time : times) time *= truth.time_us / placed_us;
  return times;
}

double loss_of(const std::vector<Run>& runs, const Matrix& outputs, Matrix& gradient) {
  std::vector<double> totals;
  std::vector<double> slopes(runs.size());  // By the logarithm of each total.
  double loss = 0;
  const auto count = static_cast<double>(runs.size());
  for (size_t place = 0; place < runs.size(); ++place) {
    const Run& run = runs[place];
    const double weight = run.weight / std::sqrt(count) / 2;
    double& total = totals.emplace_back();
    for (const Part& part : run.parts) total += part.time_us(outputs);
    for (const Part& part : run.parts) {
      // Poisson's deviance, which is least at the mean, even where a kernel is sometimes not there at all.
      const double time = part.time_us(outputs);
      const double scale = weight / std::max(run.wanted_us, total);
      loss += scale * (time - part.wanted_us + (part.wanted_us * std::log((part.wanted_us + 1e-9) / time)));
      part.add_gradient(gradient, scale * (1 - (part.wanted_us / time)));
    }
    const double error = std::log(total / run.wanted_us);
    loss += weight * smooth_error(error) / 4;
    slopes[place] += weight * smooth_slope(error) / 4;
  }
  for (size_t first = 0; first < runs.size(); ++first) {
    for (size_t second = 0; second < first; ++second) {
      // A smooth count of the pairs in the wrong order. It is bounded, as some of the compiler's choices cannot be
      // foreseen.
      const double real = std::log(runs[first].wanted_us / runs[second].wanted_us);
      const double side = std::tanh(std::pow(real / kSmallError, 3));
      const double weight = std::min(runs[first].weight, runs[second].weight) / count / 2;
      const double agreement = std::tanh(kSharpness * std::log(totals[first] / totals[second]));
      loss += weight * (std::abs(side) - (side * agreement)) / 2;
      const double slope = -weight * side * kSharpness * (1 - (agreement * agreement)) / 2;
      slopes[first] += slope;
      slopes[second] -= slope;
    }
  }
  for (size_t place = 0; place < runs.size(); ++place) {
    for (const Part& part : runs[place].parts) part.add_gradient(gradient, slopes[place] / totals[place]);
  }
  return loss;
}

}  // namespace

std::vector<Lesson> kernel_lessons(std::span<const TimedKernel> kernels, uint64_t seed) {
  std::vector<size_t> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  std::vector<Lesson> lessons;
  for (size_t first = 0; first < order.size(); first += kKernelsPerLesson) {
    Plan plan;
    plan.features.columns = kKernelFeatures;
    std::vector<std::pair<Part, double>> parts;
    for (const size_t index : std::span(order).subspan(first, std::min(kKernelsPerLesson, order.size() - first))) {
      const TimedKernel& kernel = kernels[index];
      parts.push_back({{static_cast<uint32_t>(plan.features.rows++), kernel.terms, kernel.time_us},
                       (0.1 + std::sqrt(kernel.share)) * 4 / kKernelsPerLesson});
      plan.features.values.insert(plan.features.values.end(), kernel.features.begin(), kernel.features.end());
      plan.opcodes.push_back(kernel.kind);
    }
    lessons.push_back({std::move(plan), [parts = std::move(parts)](const Matrix& outputs, Matrix& gradient) {
                         double loss = 0;
                         for (const auto& [part, weight] : parts) {
                           const double time = part.time_us(outputs);
                           loss += weight * smooth_error(std::log(time / part.wanted_us));
                           part.add_gradient(gradient, weight * smooth_slope(std::log(time / part.wanted_us)) / time);
                         }
                         return loss;
                       }});
  }
  return lessons;
}

std::vector<Lesson> program_lessons(const Net& net, const Nets& earlier, std::span<const Study> studies) {
  std::vector<Lesson> lessons;
  for (const Study& study : studies) {
    for (const Group& group : study.groups) {
      Forecaster forecaster(earlier, *group.chip);
      Planner planner(net);
      std::vector<Run> runs;
      for (const Case& one : group.cases) {
        Forecast forecast = forecaster.with_layouts(study.lowered, one.choices);
        forecaster.add_kernels(forecast);
        if (forecast.kernels.empty() || one.truth.time_us <= 0) continue;
        const KernelGraph question = forecaster.kernel_question(forecast);
        const std::vector<uint32_t> states = planner.add(question.graph);
        const std::vector<double> wanted = wanted_times(one.truth, forecast);
        Run& run = runs.emplace_back(Run{{}, one.truth.time_us, one.is_estimated ? 1 : kGuessWeight});
        for (size_t kernel = 0; kernel < states.size(); ++kernel) {
          Part& part = run.parts.emplace_back(Part{states[kernel], question.terms[kernel], wanted[kernel]});
          const double repeats = forecast.copied.flow[forecast.kernels[kernel].outputs[0]].runs;
          for (float& term : part.terms) term *= static_cast<float>(repeats);
        }
      }
      if (runs.empty()) continue;
      lessons.push_back({planner.take(), [runs = std::move(runs)](const Matrix& outputs, Matrix& gradient) {
                           return loss_of(runs, outputs, gradient);
                         }});
    }
  }
  return lessons;
}

}  // namespace hlorank::v2
