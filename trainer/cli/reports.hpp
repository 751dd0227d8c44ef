#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/metrics.hpp"
#include "model/model.hpp"
#include "trainer/train.hpp"

namespace hlorank::cli {

struct GraphScores {
  std::string name;
  Metrics model;
  std::vector<std::pair<std::string, Metrics>> baselines;  // The same ones for every graph.
  std::optional<double> retest_tau;
};

// Both need at least one graph.
std::string eval_json(const Card& card, std::span<const GraphScores> graphs);
std::string eval_table(const Card& card, std::span<const GraphScores> graphs);

std::string run_json(const TrainResult& result);

}  // namespace hlorank::cli
