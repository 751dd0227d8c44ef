#pragma once

#include <span>
#include <utility>
#include <vector>

#include "configs/program.hpp"
#include "features/v2/cutter.hpp"
#include "model/v2/forecast.hpp"

// What the scorers share that forecast pieces of a program, and remember them.
namespace hlorank::v2 {

// A column of a config, and a site of a piece where it applies.
struct Seat {
  size_t column = 0;
  int site = 0;
};

struct PieceTimes {
  double time_us = 0;
  std::vector<std::pair<int, float>> by_site;
  std::vector<Layout> outputs;
};

// A scorer's state, and the work that it has done.
struct Workshop {
  Compiler& compiler;
  const Program& program;
  const Lowered& lowered;
  size_t values_forecast = 0;

  PieceTimes time(const Piece& piece, std::span<const Seat> seats, ConfigRef config);
};

// To the values of the whole program.
void add_times(const PieceTimes& times, std::span<const int> sources, float factor, float* node_costs);

// Of the config's choices at these seats.
uint64_t hash_with_choices(uint64_t hash, std::span<const Seat> seats, ConfigRef config);

}  // namespace hlorank::v2
