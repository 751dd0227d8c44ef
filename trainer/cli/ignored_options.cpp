#include "trainer/cli/ignored_options.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

struct Rule {
  bool applies;
  std::vector<std::string> options;
  std::string reason;
};

}  // namespace

void warn_of_ignored_options(const TrainCommand& command, const Dataset& data, Console& console) {
  const TrainOptions& options = command.options;
  const SegmentOptions& segments = options.segments;
  size_t batches = 0;
  size_t most_nodes = 0;
  for (const Example& example : data.train) {
    batches += (example.configs.size() + options.configs_per_graph - 1) / options.configs_per_graph;
    most_nodes = std::max(most_nodes, example.graph.nodes.size());
  }
  const bool is_cut = most_nodes > segments.nodes;
  const bool has_table = segments.history_mb > 0;
  const bool all_trained = (most_nodes + segments.nodes - 1) / segments.nodes <= segments.trained;
  const bool has_curve = command.curve && !command.curve->empty();

  const std::vector<Rule> rules{
      {!command.architecture.graph.raw_features, {"minus-one-padding"}, "it pads only --raw-features"},
      {command.architecture.rounds == 0,
       {"max-degree", "channel-attention", "config-attention"},
       "--rounds 0 passes no messages"},
      {!is_cut,
       {"cut", "trained-segments", "history-age", "visit-steps", "stale-dropout"},
       "no graph has more nodes than --segment-nodes"},
      {is_cut && all_trained, {"history-age", "visit-steps", "stale-dropout"}, "--trained-segments covers them all"},
      {is_cut && !all_trained && !has_table, {"history-age", "visit-steps"}, "--history-mb 0 keeps no table"},
      {all_trained && segments.head_steps == 0, {"history-mb"}, "every segment is trained in every step"},
      {options.graphs_per_step > batches,
       {"graphs-per-step"},
       "the data has only " + std::to_string(batches) + " batches, and a step takes as many"},
      {!command.valid.empty(), {"valid-share"}, "--valid names the validation data"},
      {command.valid.empty() && data.has_own_split, {"valid-share"}, "DATA has valid folders"},
      {data.valid.empty() && command.valid_share > 0, {"valid-share"}, "there are too few configs to leave any out"},
      {data.valid.empty() && options.patience > 0, {"patience"}, "there is no validation data"},
      {is_stream(command.output), {"checkpoint-seconds", "restart"}, "a stream as the output has no checkpoint"},
      {!has_curve, {"curve"}, "the curve is turned off"},
  };
  for (const auto& [applies, names, reason] : rules) {
    for (const std::string& name : names) {
      if (applies && command.given.contains(name)) console.warn("--" + name + " is ignored: " + reason + ".");
    }
  }
  if (has_curve && !command.curve->ends_with(".csv") && !command.curve->ends_with(".svg")) {
    console.warn("--curve " + *command.curve + " is written as SVG, since its name does not end in .csv.");
  }
}

}  // namespace hlorank::cli
