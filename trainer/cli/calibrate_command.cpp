#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "model/v2/model.hpp"
#include "trainer/cli/commands.hpp"
#include "trainer/cli/inputs.hpp"
#include "trainer/files.hpp"
#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

const Chip& chip_of(const Program& profile, const std::string& path, const std::string& target) {
  const std::string& stated = profile.observed.chip;
  if (stated.empty() && target.empty()) {
    throw Error(ErrorCode::kUsage, path + " names no chip. Name it, as in --target tpu-v5e.");
  }
  if (!stated.empty() && !target.empty() && stated != target) {
    throw Error(ErrorCode::kUsage, path + " is from " + stated + ", not " + target + ". Leave out --target.");
  }
  return chip_named(stated.empty() ? target : stated);
}

std::vector<v2::TimedKernel> kernels_in(const std::string& path, const std::string& target) {
  const Program profile = load_program(path, {.for_report = true});
  if (!profile.observed.profile) {
    throw Error(ErrorCode::kInvalidInput, path + " has no measured times. Give an .xplane.pb of jax.profiler.trace.");
  }
  if (profile.observed.is_excerpt) {
    throw Error(ErrorCode::kInvalidInput, path +
                                              " has times but not their module, so what its fusions do is unknown. " +
                                              "Give the .xplane.pb of the run.");
  }
  std::vector<v2::TimedKernel> kernels = v2::profiled_kernels(profile, chip_of(profile, path, target));
  if (!kernels.empty()) return kernels;
  throw Error(ErrorCode::kInvalidInput, path + " times no kernel of a TPU. Leave it out.");
}

}  // namespace

int run(const CalibrateCommand& command) {
  Console console(Console::Level::kWarnings);
  const std::unique_ptr<Model> loaded = load_model(command.init);
  auto* model = dynamic_cast<v2::CompilerModel*>(loaded.get());
  if (model == nullptr) {
    throw Error(ErrorCode::kInvalidModel, command.init + " predicts no times. Start from models/tpu-compiler.hlorank.");
  }
  check_keeps_model(command.init, command.output);
  const OutputFile output(command.output);
  std::vector<v2::TimedKernel> kernels;
  for (const std::string& path : command.profiles) {
    std::ranges::move(kernels_in(path, command.target), std::back_inserter(kernels));
  }
  std::set<std::string_view> seen;
  std::string chips;
  for (const v2::TimedKernel& kernel : kernels) {
    if (seen.insert(kernel.chip->name).second) chips.append(chips.empty() ? "" : ", ").append(kernel.chip->name);
  }

  const v2::Calibration result = v2::calibrate(model->nets, kernels, command.options);
  const std::string data = std::to_string(result.learned) + " kernels measured on " + chips;
  model->card = {
      .name = std::filesystem::path(command.output).stem().string(),
      .caveat = "Its times are fitted to " + data + "; use it only for programs like those, on that hardware.",
      .simulated = model->card.simulated,
      .details = {{"data", data}, {"fine-tuned from", model->card.name}}};
  output.write(write_model(*model));
  if (result.error_after >= std::min(result.error_before, result.error_if_scaled)) {
    console.warn("Its times are no better than the first model's, or those times one factor. Keep the first model.");
  }
  const nlohmann::ordered_json json = {{"learned", result.learned},
                                       {"left_out", result.left_out},
                                       {"error_before", result.error_before},
                                       {"error_if_scaled", result.error_if_scaled},
                                       {"error_after", result.error_after}};
  print(command.json
            ? json.dump(2) + "\n"
            : "Learned from " + data +
                  formatted(". The median error on %zu others is %.0f%%, against %.0f%% before and %.0f%% with "
                            "one factor for all.\n",
                            result.left_out, 100 * result.error_after, 100 * result.error_before,
                            100 * result.error_if_scaled));
  return 0;
}

}  // namespace hlorank::cli
