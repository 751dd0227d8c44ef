#include "trainer/cli/inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "trainer/files.hpp"
#include "trainer/parallel.hpp"

namespace hlorank::cli {
namespace {

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kShown = 3;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) list += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kShown ? list + ", ..." : list;
}

// Those to train on, and those to validate on, marked by their split.
std::vector<DataFile> files_of(const TrainCommand& command) {
  std::vector<DataFile> files = in_split(find_data(command.valid), Split::kValid);
  if (files.empty() && !command.valid.empty()) {
    throw Error(ErrorCode::kInvalidInput, "--valid leads only to train and test folders. Name the one to validate on.");
  }
  std::set<std::filesystem::path> for_validation;
  for (DataFile& file : files) {
    file.split = Split::kValid;
    for_validation.insert(std::filesystem::weakly_canonical(file.path));
  }
  const bool own_validation = command.valid.empty() && command.valid_share > 0;
  for (DataFile& file : find_data(command.data.paths)) {
    if (file.split == Split::kTest || (file.split == Split::kValid && !own_validation)) continue;
    if (!for_validation.contains(std::filesystem::weakly_canonical(file.path))) files.push_back(std::move(file));
  }
  return files;
}

Target target_of(const Program& program, std::optional<Target> wanted) {
  if (!program.target) return wanted.value_or(Target::kTpu);
  const Target own = *program.target == target_name(Target::kCpu) ? Target::kCpu : Target::kTpu;
  if (wanted && own != *wanted) {
    throw Error(ErrorCode::kInvalidInput, "Its configs were timed on " + *program.target + ", but the model is for " +
                                              std::string(target_name(*wanted)) + ".");
  }
  return own;
}

void drop_unusable(std::vector<std::vector<Example>>& by_file, std::optional<Problem> problem, Console& console) {
  const auto drop = [&](const std::string& reason, const auto& unusable) {
    std::vector<std::string> names;
    for (std::vector<Example>& examples : by_file) {
      for (const Example& example : examples) {
        if (unusable(example)) names.push_back(example.name);
      }
      std::erase_if(examples, unusable);
    }
    warn_left_out(std::move(names), reason, console);
  };
  drop("without two timed configs that differ", [](const Example& example) { return !example.has_order(); });

  std::set<Problem> problems;
  std::set<Target> targets;
  for (const std::vector<Example>& examples : by_file) {
    for (const Example& example : examples) {
      problems.insert(example.graph.options.problem);
      targets.insert(example.graph.options.target);
    }
  }
  if (targets.size() > 1) {
    throw Error(ErrorCode::kInvalidInput,
                "The data was timed partly on cpu and partly on tpu. Train a model for each.");
  }
  const Problem chosen = problem.value_or(problems.size() == 1 ? *problems.begin() : Problem::kLayout);
  drop("of another kind, since --problem is " + std::string(problem_name(chosen)),
       [&](const Example& example) { return example.graph.options.problem != chosen; });
}

}  // namespace

Model load_model(const std::string& path) {
  const std::string bytes = read_file(path);
  try {
    return read_model(bytes);
  } catch (const Error& error) {
    throw Error(error.code(), path + ": " + error.what());
  }
}

void read_graphs(std::span<const DataFile> files, const DataFlags& flags, Console& console,
                 const std::function<void(size_t, const GraphNames&, const Program&)>& use) {
  const auto show = [&](size_t done) {
    console.bar(static_cast<double>(done) / static_cast<double>(files.size()), "of " + counted(files.size(), "file"));
  };
  const ReadOutcome outcome =
      for_each_graph(files, {flags.filter, flags.threads > 0 ? flags.threads : available_cores(), show}, use);
  console.clear_bar();
  if (!outcome.faults.empty() && !flags.skip_bad) {
    std::string message = counted(outcome.faults.size(), "file") + " cannot be used:\n";
    for (const std::string& fault : outcome.faults) message += "  " + fault + "\n";
    throw Error(ErrorCode::kInvalidInput, message + "Pass --skip-bad to go on with the rest.");
  }
  for (const std::string& fault : outcome.faults) console.warn("Skipped " + fault);
  // A misspelt --except would put a test program into training.
  if (!outcome.unmatched.empty()) {
    throw Error(ErrorCode::kUsage, "No graph is named " + some_of(outcome.unmatched) + ". `eval` lists the names.");
  }
}

void warn_left_out(std::vector<std::string> names, const std::string& reason, Console& console) {
  if (names.empty()) return;
  std::ranges::sort(names);
  console.warn("Left out " + counted(names.size(), "graph") + " " + reason + ": " + some_of(names));
}

bool starts_on_measured_tpu_layouts(const TrainCommand& command, const GraphOptions& options) {
  return command.init.empty() && !command.card.simulated && options.target == Target::kTpu &&
         options.problem == Problem::kLayout;
}

Dataset load_dataset(const TrainCommand& command, Console& console) {
  const std::vector<DataFile> files = files_of(command);
  std::vector<std::vector<Example>> by_file(files.size());
  read_graphs(files, command.data, console, [&](size_t file, const GraphNames& names, const Program& program) {
    GraphOptions options = command.architecture.graph;
    options.target = target_of(program, command.target);
    options.problem = program.configs.problem();
    if (!command.prior_given && starts_on_measured_tpu_layouts(command, options)) options.analytic_prior = false;
    Example& example = by_file[file].emplace_back(make_example(names.id, program, options, command.merge_duplicates));
    example.program = names.program;
    example.weight = files[file].weight;
  });
  drop_unusable(by_file, command.problem, console);

  Dataset data;
  for (size_t file = 0; file < files.size(); ++file) {
    for (Example& example : by_file[file]) {
      (files[file].split == Split::kValid ? data.valid : data.train).push_back(std::move(example));
    }
  }
  if (data.train.empty()) {
    throw Error(
        ErrorCode::kInvalidInput,
        "There is nothing to train on. A graph needs two timed configs that differ, which `hlorank measure` can "
        "make. Folders named valid and test are trained on only if DATA names them.");
  }
  if (!data.valid.empty()) return data;
  if (!command.valid.empty())
    throw Error(ErrorCode::kInvalidInput, "--valid has no graph with two timed configs that differ.");
  return hold_out(std::move(data.train), command.valid_share, command.options.seed);
}

}  // namespace hlorank::cli
