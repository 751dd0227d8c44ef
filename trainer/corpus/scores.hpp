#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "trainer/corpus/cases.hpp"

namespace hlorank::v2 {

// How well the configs of one group are ordered.
struct RankScore {
  std::optional<double> tau;  // Kendall's, over the pairs that truly differ by 5% or more. A predicted tie counts 0.
  double regret = 0;          // How much slower the best pick is than the best config. Of tied picks, the first.
};

RankScore rank_score(std::span<const double> predicted, std::span<const double> real);

// One group against its forecasts. Shares are by bytes.
struct GroupScore {
  RankScore rank;
  RankScore rule;                                 // The padded size of the tensors that a config pins.
  RankScore rival;                                // Another model's.
  std::vector<std::pair<double, double>> ratios;  // Of each config's time to the default's: predicted, and true.
  std::vector<double> time_errors;                // By config, as a share of the truth.
  std::vector<double> memory_errors;
  double stored_bytes = 0;
  double comparable_bytes = 0;  // Those that the compiler did not give other dimensions,
  double right_bytes = 0;       // and of them, those with the predicted layout.
  double copied_bytes = 0;
  double found_bytes = 0;  // Of the real copies, those that were predicted,
  double predicted_bytes = 0;
  double confirmed_bytes = 0;  // and of the predicted, those that are real.
};

// With `estimated_only` it leaves out the compiles that have no estimates. A rival has a cost for each case.
GroupScore score_group(const Nets& nets, const Study& study, const Group& group, bool estimated_only,
                       std::span<const double> rival = {});

// Of any model of layouts, on its own target. It is not told of a case's argument layouts.
std::vector<double> costs_by(const Model& model, const Study& study, const Group& group);

// See Model::error. None if no score is set apart.
std::optional<double> score_error(const Nets& nets, std::span<const Study> studies);

// Each group counts the same.
struct Summary {
  size_t groups = 0;
  double tau = 0;
  double regret = 0;
  double rule_tau = 0;
  double rule_regret = 0;
  double rival_tau = 0;
  double rival_regret = 0;
  double time_error = 0;  // Medians.
  double memory_error = 0;
  double comparable = 0;
  double layouts = 0;
  double precision = 0;
  double recall = 0;
  size_t promised = 0;  // Configs that are predicted to beat the default by more than the model's error,
  size_t kept = 0;      // and those of them that beat it by 1%.
};

Summary summarise(std::span<const GroupScore> scores, double error);

// See Model::error. Each pair is a config's time over the default's: predicted, and real.
std::optional<double> error_of(std::span<const std::pair<double, double>> ratios);

}  // namespace hlorank::v2
