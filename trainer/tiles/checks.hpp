#pragma once

#include <span>

#include "configs/program.hpp"
#include "features/tiles/cut_time.hpp"
#include "model/v2/forecast.hpp"
#include "trainer/tiles/windows.hpp"

// The tiles' rules and times, set against the compiler and against real runtimes.
namespace hlorank::tiles {

// How many tiles pass each rule. Each count is within the one before.
struct RuleCounts {
  size_t tiles = 0;
  size_t understood = 0;  // The bounds are a cut of the product.
  size_t possible = 0;    // It is not called too large.
  size_t pipelined = 0;   // All its buffers fit.
  size_t roomy = 0;       // It leaves the room that a proposal must.
};

RuleCounts check_rules(std::span<const ChosenTile> chosen, std::optional<double> limit_bytes = std::nullopt);

// Where an order of the cuts that fit puts the compiler's. It loses half of its ties.
struct Placings {
  size_t first = 0;
  size_t in_five = 0;
  size_t in_tenth = 0;
};

// Of the kernels with ten or more cuts that fit. One whose own tile is not understood counts as a miss.
struct OrderCounts {
  size_t kernels = 0;
  Placings model;
  Placings largest_first;
};

OrderCounts check_order(std::span<const ChosenTile> chosen, const TimeModel& model);

// What becomes of the best tile for each product of a program, on the kernel that the compiler really made of it.
struct ProposalCounts {
  size_t proposed = 0;
  RuleCounts matched;  // Of those whose compiled kernel is known, and has tiles that are modelled.
};

ProposalCounts check_proposals(const std::vector<std::filesystem::path>& corpus, const v2::Nets& nets);

// Of one kernel whose tiles were timed on a v3.
struct TimedScore {
  size_t timings = 0;
  double tau = 0;
  double largest_first_tau = 0;
  double best_over_default = 0;  // The measured time of the model's best, over that of the compiler's; 0 if unknown.
};

// None unless the kernel is a modelled product with ten or more timings.
std::optional<TimedScore> check_timed(const Program& kernel, const TimeModel& model);

}  // namespace hlorank::tiles
