#include "trainer/tiles/fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/sort.hpp"

namespace hlorank::tiles {
namespace {

constexpr int kRounds = 3;  // Each draws its rivals by the weights of the one before.
constexpr int kStepsInRound = 300;
constexpr size_t kRivals = 256;
constexpr double kRate = 0.05;
constexpr double kEstimateWeight = 4;
constexpr double kLargestMiss = 0.3;  // Of a log time: beyond it, what is fused to the product is the likely cause.

// The logs of the weights, and then that of the sharpness.
using Parameters = std::array<double, kTerms + 1>;

struct Lesson {
  std::vector<Terms> cuts;  // The compiler's comes first.
  double estimated_us = 0;
};

TimeModel model_of(const Parameters& parameters) {
  TimeModel model{.sharpness = std::exp(parameters[kTerms])};
  for (size_t term = 0; term < kTerms; ++term) model.weights[term] = std::exp(parameters[term]);
  return model;
}

std::vector<Lesson> lessons_of(std::span<const ChosenTile> chosen, const TimeModel& model) {
  std::vector<Lesson> lessons;
  for (const ChosenTile& one : chosen) {
    const std::optional<Cut> own = cut_of(one.product, one.tile);
    if (!own) continue;
    Lesson lesson{{terms_of(one.product, *own, *one.chip)}, one.estimated_us};
    for (const TimedCut& rival : fastest_cuts(one.product, *one.chip, usual_limit_bytes(*one.chip), model, kRivals)) {
      if (rival.cut != *own) lesson.cuts.push_back(terms_of(one.product, rival.cut, *one.chip));
    }
    lessons.push_back(std::move(lesson));
  }
  return lessons;
}

// Adds `scale` times the gradient of the log of the time.
void add_slope(const TimeModel& model, const Terms& terms, double scale, Parameters& gradient) {
  const auto [cores, transfers, exposed] = model.sums(terms);
  const double overlapped = std::hypot(cores, transfers);
  for (size_t term = 0; term < kTerms; ++term) {
    const double felt = term >= kFirstExposed ? 1 : (term < kFirstTransfer ? cores : transfers) / overlapped;
    gradient[term] += scale * felt * model.weights[term] * terms[term] / (overlapped + exposed);
  }
}

// The loss is the surprise at the compiler's choice, plus a Huber loss on the log of its estimate.
void add_gradient(const TimeModel& model, const Lesson& lesson, Parameters& gradient) {
  std::vector<double> logs;
  logs.reserve(lesson.cuts.size());
  for (const Terms& terms : lesson.cuts) logs.push_back(std::log(model.time_us(terms)));
  const double least = std::ranges::min(logs);
  double total = 0;
  for (const double log : logs) total += std::exp(model.sharpness * (least - log));
  for (size_t cut = 0; cut < logs.size(); ++cut) {
    const double miss = (cut == 0 ? 1 : 0) - (std::exp(model.sharpness * (least - logs[cut])) / total);
    add_slope(model, lesson.cuts[cut], model.sharpness * miss, gradient);
    gradient[kTerms] += model.sharpness * miss * logs[cut];
  }
  if (lesson.estimated_us <= 0) return;
  const double miss = std::clamp(logs[0] - std::log(lesson.estimated_us), -kLargestMiss, kLargestMiss);
  add_slope(model, lesson.cuts[0], kEstimateWeight * miss / kLargestMiss, gradient);
}

// By Adam, with a rate that falls to nothing.
void descend(const std::vector<Lesson>& lessons, Parameters& parameters) {
  Parameters mean{};
  Parameters square{};
  for (int step = 1; step <= kStepsInRound; ++step) {
    const TimeModel model = model_of(parameters);
    Parameters gradient{};
    for (const Lesson& lesson : lessons) add_gradient(model, lesson, gradient);
    for (size_t place = 0; place < parameters.size(); ++place) {
      mean[place] += 0.1 * (gradient[place] - mean[place]);
      square[place] += 0.01 * ((gradient[place] * gradient[place]) - square[place]);
      const double spread = std::sqrt(square[place] / (1 - std::pow(0.99, step))) + 1e-3;
      parameters[place] -= kRate * (kStepsInRound - step) / kStepsInRound * mean[place] / spread;
    }
  }
}

}  // namespace

TimeModel fit_times(std::span<const ChosenTile> chosen) {
  if (chosen.empty()) {
    throw Error(ErrorCode::kInvalidInput, "No compile there has a product with a tile. Collect some with estimates.");
  }
  Parameters parameters;
  parameters.fill(-1);
  parameters[kTerms] = 2;
  for (int round = 0; round < kRounds; ++round) descend(lessons_of(chosen, model_of(parameters)), parameters);
  return model_of(parameters);
}

}  // namespace hlorank::tiles
