#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "model/onnx.hpp"
#include "model/scorer.hpp"
#include "trainer/baselines.hpp"
#include "trainer/cli/commands.hpp"
#include "trainer/cli/inputs.hpp"
#include "trainer/cli/reports.hpp"
#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

constexpr size_t kTopTiles = 5;

std::vector<double> scores_of(const Network& network, const Program& program) {
  const ModelGraph graph = build_graph(program, network.architecture().graph);
  Scorer scorer(network, graph);
  scorer.set_reference(program.configs);
  return scorer.log_costs(program.configs);
}

// One row for each graph that suits the model and is `usable`, in the order of the files. It holds one file a thread.
template <class Row>
std::vector<Row> score_graphs(const ScoreFlags& flags, const Model& model, const std::string& need,
                              const std::function<bool(const ConfigSet&)>& usable,
                              const std::function<Row(const GraphNames&, const Program&)>& score) {
  Console console(flags.data.quiet ? Console::Level::kWarnings : Console::Level::kAll);
  std::vector<DataFile> files = find_data(flags.data.paths);
  if (flags.split) files = in_split(std::move(files), *flags.split);
  if (files.empty()) {
    throw Error(ErrorCode::kInvalidInput,
                "DATA has files only in other splits. Choose one with --split, or --split all.");
  }

  const GraphOptions& options = model.network.architecture().graph;
  const std::string kind = std::string(target_name(options.target)) + " " + std::string(problem_name(options.problem));
  std::vector<std::vector<Row>> by_file(files.size());
  std::mutex mutex;
  std::vector<std::string> unusable;
  std::vector<std::string> unsuited;
  read_graphs(files, flags.data, console, [&](size_t file, const GraphNames& names, const Program& program) {
    const bool suits = program.configs.problem() == options.problem &&
                       (!program.target || *program.target == target_name(options.target));
    const bool is_usable = usable(program.configs);
    if (suits && is_usable) return by_file[file].push_back(score(names, program));
    const std::scoped_lock lock(mutex);
    (is_usable ? unsuited : unusable).push_back(names.id);
  });
  warn_left_out(unusable, "without " + need, console);
  warn_left_out(unsuited, "of another kind than the model's, " + kind, console);

  std::vector<Row> rows;
  for (std::vector<Row>& own : by_file) std::ranges::move(own, std::back_inserter(rows));
  if (rows.empty()) throw Error(ErrorCode::kInvalidInput, "DATA has no " + kind + " graph with " + need + ".");
  return rows;
}

bool has_order(const ConfigSet& configs) {
  std::vector<double> runtimes = normalized_runtimes(configs);
  std::erase(runtimes, 0);
  return std::ranges::adjacent_find(runtimes, std::not_equal_to{}) != runtimes.end();
}

// Quoted where needed, and kept from being read as a spreadsheet's formula.
std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\n\r") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

int run(const EvalCommand& command) {
  const Model model = load_model(command.score.model);
  const auto score = [&](const GraphNames& names, const Program& program) {
    const std::vector<double> runtimes = normalized_runtimes(program.configs);
    GraphScores row{names.id, metrics_of(scores_of(model.network, program), runtimes), {}, program.retest_tau};
    for (const Baseline& baseline : baselines_of(program, model.network.architecture().graph.target)) {
      row.baselines.emplace_back(baseline.name, metrics_of(baseline.scores, runtimes));
    }
    return row;
  };
  const auto rows = score_graphs<GraphScores>(command.score, model, "two different runtimes", has_order, score);
  print(command.json ? eval_json(model.card, rows) : eval_table(model.card, rows));
  return 0;
}

int run(const PredictCommand& command) {
  const Model model = load_model(command.score.model);
  const bool to_file = !command.output.empty() && command.output != "-";
  if (to_file) check_writable(command.output);
  const auto rank = [&](const GraphNames& names, const Program& program) {
    const std::vector<double> scores = scores_of(model.network, program);
    std::vector<uint32_t> order = all_indices(scores.size());
    std::ranges::stable_sort(order, {}, [&](uint32_t config) { return scores[config]; });
    const size_t top = command.top > 0                               ? command.top
                       : program.configs.problem() == Problem::kTile ? kTopTiles
                                                                     : order.size();
    std::string line = csv_cell(names.id);
    for (size_t place = 0; place < std::min(top, order.size()); ++place) {
      line += (place == 0 ? ',' : ';') + std::to_string(order[place]);
    }
    return line + '\n';
  };
  const auto has_configs = [](const ConfigSet& configs) { return !configs.empty(); };
  std::string csv = "ID,TopConfigs\n";
  for (const std::string& line : score_graphs<std::string>(command.score, model, "configs", has_configs, rank))
    csv += line;
  to_file ? write_file(command.output, csv) : print(csv);
  return 0;
}

int run(const ExportCommand& command) {
  write_file(command.output, write_onnx(load_model(command.model)));
  return 0;
}

}  // namespace hlorank::cli
