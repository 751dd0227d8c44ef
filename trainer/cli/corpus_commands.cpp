#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/v2/model.hpp"
#include "model/weight_codec.hpp"
#include "trainer/cli/commands.hpp"
#include "trainer/cli/inputs.hpp"
#include "trainer/corpus/scores.hpp"
#include "trainer/parallel.hpp"
#include "trainer/printable.hpp"
#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

// A ranking of fewer configs says too little.
constexpr size_t kLeastConfigs = 4;

// A folder with no splits is all for training.
v2::Paths files_of(const std::string& folder, const std::string& split, bool is_needed) {
  const auto is_there = [&](const char* name) {
    return std::filesystem::is_directory(std::filesystem::path(folder) / name);
  };
  const bool has_splits = is_there("train") || is_there("valid") || is_there("test");
  if (!has_splits && !is_needed) return {};
  v2::Paths paths = v2::corpus_files(has_splits ? folder + "/" + split : folder);
  if (paths.empty() && is_needed) {
    throw Error(ErrorCode::kInvalidInput, "There is no .jsonl.xz file in " + folder + (has_splits ? "/" + split : "") +
                                              ". Give a folder of compiles, such as models/data/tpu.");
  }
  return paths;
}

v2::Nets nets_in(const std::string& path) {
  const std::unique_ptr<Model> model = load_model(path);
  const auto* own = dynamic_cast<const v2::CompilerModel*>(model.get());
  if (own == nullptr) {
    throw Error(ErrorCode::kInvalidModel, path + " has feature version " + std::to_string(model->version().number) +
                                              ", which knows nothing of compiles. Give a model that `learn` wrote.");
  }
  return own->nets;
}

nlohmann::ordered_json row_of(const v2::Summary& summary, bool has_rival) {
  nlohmann::ordered_json row = {{"rankings", summary.groups},
                                {"tau", summary.tau},
                                {"regret", summary.regret},
                                {"rule_tau", summary.rule_tau},
                                {"rule_regret", summary.rule_regret},
                                {"time_error", summary.time_error},
                                {"memory_error", summary.memory_error},
                                {"comparable", summary.comparable},
                                {"layouts", summary.layouts},
                                {"copy_precision", summary.precision},
                                {"copy_recall", summary.recall},
                                {"gains_promised", summary.promised},
                                {"gains_found", summary.kept}};
  if (has_rival) row.update({{"against_tau", summary.rival_tau}, {"against_regret", summary.rival_regret}});
  return row;
}

std::string percent(double share) { return std::isnan(share) ? "-" : formatted("%.0f%%", 100 * share); }

std::string ranks(double tau, double regret) {
  return std::isnan(tau) ? "-" : formatted("%.2f %6.1f%%", tau, 100 * regret);
}

std::string line_of(const std::array<std::string, 10>& cells) {
  constexpr std::array kWidths = {-28, 8, 14, 14, 14, 6, 7, 8, 10, 8};
  std::string line;
  for (size_t place = 0; place < cells.size(); ++place) line += formatted("%*s ", kWidths[place], cells[place].c_str());
  line.back() = '\n';
  return line;
}

}  // namespace

int run(LearnCommand command) {
  if (command.target == "cpu") return learn_cpu(command);
  Console console(command.quiet ? Console::Level::kWarnings : Console::Level::kAll);
  const v2::Paths train = files_of(command.folder, "train", true);
  v2::Nets nets = command.init.empty() ? v2::Nets() : nets_in(command.init);
  if (!command.init.empty()) check_keeps_model(command.init, command.output);
  const OutputFile output(command.output);
  v2::CompilerModel model;
  model.card = command.card;
  if (model.card.name.empty()) model.card.name = std::filesystem::path(command.output).stem().string();
  if (model.card.caveat.empty())
    model.card.caveat = "Trained on the TPU compiler's estimates, which are not measurements.";
  if (command.options.threads == 0) command.options.threads = available_cores();
  command.options.note = [&](const std::string& line) { console.note(line); };
  v2::teach(nets, train, files_of(command.folder, "valid", false), command.options);
  for (const v2::Stage& stage : v2::kStages) {
    if (command.eight_bit && nets.*stage.net) round_to_8_bits((nets.*stage.net)->weights);
  }
  model.nets = std::move(nets);
  output.write(write_model(model));
  console.note("Wrote " + command.output + ".");
  return 0;
}

int run(const CheckCommand& command) {
  const v2::Nets nets = nets_in(command.model);
  const size_t threads = command.threads > 0 ? command.threads : available_cores();
  const bool estimated_only = command.labeller.empty();
  const std::unique_ptr<Model> rival = command.against.empty() ? nullptr : load_model(command.against);
  const std::vector<v2::Study> studies = v2::read_studies(
      files_of(command.folder, command.split, true), estimated_only ? v2::Nets() : nets_in(command.labeller), threads);
  std::map<std::string, std::vector<v2::GroupScore>> scores;
  for (const v2::Study& study : studies) {
    for (const v2::Group& group : study.groups) {
      const auto counts = [&](const v2::Case& one) { return one.is_estimated || !estimated_only; };
      if (static_cast<size_t>(std::ranges::count_if(group.cases, counts)) < kLeastConfigs) continue;
      const v2::GroupScore score = v2::score_group(nets, study, group, estimated_only,
                                                   rival ? v2::costs_by(*rival, study, group) : std::vector<double>());
      scores["all"].push_back(score);
      scores[command.by_program ? study.name : std::string(group.chip->name)].push_back(score);
    }
  }
  if (scores.empty()) {
    throw Error(ErrorCode::kInvalidInput, "No program there has estimates for " + std::to_string(kLeastConfigs) +
                                              " configs on one chip. Choose another --split, or collect more.");
  }
  nlohmann::ordered_json rows;
  std::string table = line_of(
      {"", "rankings", "tau  regret", "simple rule", "--against", "time", "memory", "layouts", "copies P/R", "gains"});
  for (const auto& [name, own] : scores) {
    const v2::Summary s = v2::summarise(own, nets.experience.error.value_or(0.01));
    rows[name] = row_of(s, rival != nullptr);
    table += line_of({printable(name), std::to_string(s.groups), ranks(s.tau, s.regret),
                      ranks(s.rule_tau, s.rule_regret), ranks(s.rival_tau, s.rival_regret), percent(s.time_error),
                      percent(s.memory_error), percent(s.layouts), percent(s.precision) + "/" + percent(s.recall),
                      std::to_string(s.kept) + "/" + std::to_string(s.promised)});
  }
  print(command.json ? rows.dump(2) + "\n" : table);
  return 0;
}

}  // namespace hlorank::cli
