#include <algorithm>

#include "base/error.hpp"
#include "model/weight_codec.hpp"
#include "trainer/cli/commands.hpp"
#include "trainer/cli/inputs.hpp"
#include "trainer/cpu/teach.hpp"
#include "trainer/files.hpp"
#include "trainer/parallel.hpp"
#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

size_t timed_configs(const Program& program) {
  size_t count = 0;
  for (size_t config = 0; config < program.configs.size(); ++config)
    count += program.configs.runtime_ns(config) > 0 ? 1 : 0;
  return count;
}

v3::Timings timings_in(const std::filesystem::path& folder, Console& console) {
  v3::Timings timings;
  for (const std::filesystem::path& path : v3::kernel_files(folder)) {
    std::ranges::move(v3::read_kernels(path), std::back_inserter(timings.kernels));
  }
  std::vector<std::string> untimed;
  for (const std::filesystem::path& path : list_data_files(folder)) {
    Program program = load_program(path);
    if (const std::string hardware = hardware_of(program).value_or("cpu"); hardware != "cpu") {
      throw Error(ErrorCode::kInvalidInput, path.string() + " was timed on a " + hardware +
                                                ", not on a CPU. Leave it out, or use `train` for it.");
    }
    timed_configs(program) < 2 ? untimed.push_back(path.string()) : timings.programs.push_back(std::move(program));
  }
  warn_left_out(untimed, "with fewer than two timed configs", console);
  return timings;
}

std::optional<v3::CpuModel> cpu_model_in(const std::string& path) {
  if (path.empty()) return std::nullopt;
  const std::unique_ptr<Model> model = load_model(path);
  if (const auto* own = dynamic_cast<const v3::CpuModel*>(model.get())) return *own;
  throw Error(ErrorCode::kInvalidModel, path + " has feature version " + std::to_string(model->version().number) +
                                            ", which knows nothing of a CPU's kernels. Give cpu-compiler.hlorank, or "
                                            "a model that `learn --target cpu` wrote.");
}

}  // namespace

int learn_cpu(const LearnCommand& command) {
  Console console(command.quiet ? Console::Level::kWarnings : Console::Level::kAll);
  std::optional<v3::CpuModel> start = cpu_model_in(command.init);
  if (start) check_keeps_model(command.init, command.output);
  const OutputFile output(command.output);
  const std::filesystem::path folder = command.folder;
  const bool has_splits = std::filesystem::is_directory(folder / "train");
  const v3::Timings train = timings_in(has_splits ? folder / "train" : folder, console);
  if (train.programs.empty() && train.kernels.empty()) {
    throw Error(ErrorCode::kInvalidInput, "There is no timed program in " + command.folder +
                                              ". Time some with `hlorank measure --target cpu`, or give "
                                              "models/data/cpu-profiled.");
  }
  const bool has_valid = has_splits && std::filesystem::is_directory(folder / "valid");
  const v3::Timings valid = has_valid ? timings_in(folder / "valid", console) : v3::Timings();

  v2::TeachOptions options = command.options;
  if (options.threads == 0) options.threads = available_cores();
  options.note = [&](const std::string& line) { console.note(line); };
  v3::CpuModel model = v3::teach(std::move(start), train, valid.programs, options);
  model.card = command.card;
  if (model.card.name.empty()) model.card.name = std::filesystem::path(command.output).stem().string();
  if (model.card.caveat.empty()) {
    model.card.caveat = "Trained on " + counted(train.programs.size(), "timed program") + "; verify a gain.";
  }
  if (command.eight_bit) round_to_8_bits(model.net.weights);
  output.write(write_model(model));
  console.note("Wrote " + command.output + ".");
  return 0;
}

}  // namespace hlorank::cli
