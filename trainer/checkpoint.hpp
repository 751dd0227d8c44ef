#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nn/adamw.hpp"
#include "trainer/example.hpp"
#include "trainer/history.hpp"
#include "trainer/options.hpp"

namespace hlorank {

struct CurvePoint {
  uint64_t step = 0;
  double seconds = 0;
  double loss = 0;            // The mean since the point before.
  std::optional<double> tau;  // The mean over the validation graphs.
};

// All that a run needs to go on as if it had never stopped, apart from the history table.
struct RunState {
  uint64_t fingerprint = 0;
  uint64_t step = 0;
  uint64_t configs_trained = 0;
  double seconds = 0;
  double loss_sum = 0;  // Since the curve's last point.
  std::vector<CurvePoint> curve;
  uint64_t kept_point = 0;  // Of the curve, from 1; 0 while `kept` holds the first weights.
  std::vector<float> kept;
  std::vector<float> weights;
  AdamWState optimizer;
};

struct Checkpoint {
  RunState state;
  std::vector<std::pair<HistoryTable::Key, HistoryTable::Entry>> history;
};

// Differs between runs that would give different models.
uint64_t fingerprint_of(const Dataset& data, const TrainOptions& options, std::string_view first_model);

std::string encode_history(const HistoryTable& history);

// `histories` has the encoded table of each process.
std::string write_checkpoint(const RunState& state, std::span<const std::string> histories);

// Throws for anything but a whole, undamaged checkpoint. `name` is for the message.
Checkpoint read_checkpoint(std::string_view bytes, const std::string& name);

}  // namespace hlorank
