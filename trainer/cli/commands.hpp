#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/v1/model.hpp"
#include "trainer/cluster.hpp"
#include "trainer/corpus/calibrate.hpp"
#include "trainer/corpus/teach.hpp"
#include "trainer/options.hpp"
#include "trainer/sources.hpp"

namespace hlorank::cli {

struct DataFlags {
  std::vector<std::string> paths;
  NameFilter filter;
  bool skip_bad = false;
  bool quiet = false;
  size_t threads = 0;
};

struct TrainCommand {
  DataFlags data;
  std::vector<std::string> valid;
  double valid_share = 0.1;
  bool merge_duplicates = true;
  std::optional<v1::Hardware> target;  // Where absent, these two come from the data.
  std::optional<v1::Task> problem;
  v1::Architecture architecture;
  TrainOptions options;
  std::set<std::string> given;  // The long names of the options that the user gave, without -- or --no-.
  Card card;
  std::string init;
  std::string output;
  bool eight_bit = false;
  std::optional<std::string> curve;  // Empty for none.
  bool json = false;
};

// What eval and predict both take.
struct ScoreFlags {
  DataFlags data;
  std::string model;
  std::optional<Split> split;  // Absent for all.
  bool split_given = false;
};

struct EvalCommand {
  ScoreFlags score{.split = Split::kValid};
  bool json = false;
};

struct PredictCommand {
  ScoreFlags score{.split = Split::kTest};
  std::string output;
  size_t top = 0;  // 0 is what the competition takes: every layout config, and five tiles.
};

struct ExportCommand {
  std::string model;
  std::string output;
  size_t network = 0;
};

struct LearnCommand {
  std::string folder;
  std::string init;
  std::string output;
  std::string target = "tpu";
  v2::TeachOptions options;
  Card card;
  bool eight_bit = false;
  bool quiet = false;
};

struct CalibrateCommand {
  std::vector<std::string> profiles;
  std::string init;
  std::string output;
  std::string target;
  v2::CalibrationOptions options;
  bool json = false;
};

struct CheckCommand {
  std::string folder;
  std::string model;
  std::string against;
  std::string labeller;
  std::string split = "valid";
  size_t threads = 0;
  bool by_program = false;
  bool json = false;
};

// The arguments asked for help, or were wrong, and that has been printed.
struct ExitCode {
  int value = 0;
};

using Command = std::variant<ExitCode, TrainCommand, EvalCommand, PredictCommand, ExportCommand, LearnCommand,
                             CalibrateCommand, CheckCommand>;

Command parse_command(int argc, char** argv);

// Each returns the exit code.
int run(TrainCommand command, const Cluster& cluster);
int run(const EvalCommand& command);
int run(const PredictCommand& command);
int run(const ExportCommand& command);
int run(LearnCommand command);
int learn_cpu(const LearnCommand& command);
int run(const CalibrateCommand& command);
int run(const CheckCommand& command);

}  // namespace hlorank::cli
