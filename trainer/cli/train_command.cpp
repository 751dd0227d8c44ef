#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "model/weight_codec.hpp"
#include "trainer/cli/commands.hpp"
#include "trainer/cli/curve.hpp"
#include "trainer/cli/ignored_options.hpp"
#include "trainer/cli/inputs.hpp"
#include "trainer/cli/reports.hpp"
#include "trainer/printable.hpp"
#include "trainer/train.hpp"
#include "trainer/write_file.hpp"

namespace hlorank::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<int> caught_signal = 0;

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int caught) { caught_signal = caught; });
}

std::string describe(const std::vector<Example>& examples) {
  size_t configs = 0;
  for (const Example& example : examples) configs += example.configs.size();
  return counted(configs, "config") + " of " +
         (examples.size() == 1 ? examples[0].name : counted(examples.size(), "graph"));
}

std::string clock_time(double seconds) {
  const auto whole = std::llround(seconds);
  return whole < 3600 ? formatted("%lld:%02lld", whole / 60, whole % 60)
                      : formatted("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}

bool validates_on_new_programs(const Dataset& data) {
  std::set<std::string> trained;
  for (const Example& example : data.train) trained.insert(example.program);
  for (const Example& example : data.valid) {
    if (trained.contains(example.program)) return false;
  }
  return true;
}

// What the user gave, completed with what the run showed.
Card card_of(const TrainCommand& command, const Dataset& data, const TrainResult& result,
             const std::optional<v1::NetworkModel>& init) {
  Card card = command.card;
  if (card.name.empty()) card.name = fs::path(command.output).stem().string();
  std::string evidence = "It was not validated.";
  if (result.kept.tau) {
    evidence = formatted("Its tau is %.2f on the %s that chose its checkpoint.", *result.kept.tau,
                         validates_on_new_programs(data) ? "other programs" : "other configs of the same programs");
    card.details.emplace("validation", describe(data.valid));
  }
  std::set<std::string> other_hardware;
  for (const std::vector<Example>* examples : {&data.train, &data.valid}) {
    for (const Example& example : *examples) {
      const auto& [backend, simulated] = example.origin;
      card.simulated = card.simulated || simulated;
      if (!backend.empty() && v1::machine_named(backend) == nullptr) other_hardware.insert(backend);
    }
  }
  if (card.simulated) evidence += " Simulated runtimes went into it.";
  for (const std::string& hardware : other_hardware) evidence += " It has runtimes from " + printable(hardware) + ".";
  if (card.caveat.empty()) card.caveat = "Trained on " + describe(data.train) + ". " + evidence;
  card.details.emplace("data", describe(data.train));
  card.details.emplace("steps", std::to_string(result.kept.step));
  if (init) {
    card.simulated = card.simulated || init->card.simulated;
    card.details.emplace("fine-tuned from", init->card.name);
  }
  return card;
}

// The model that --init names decides the architecture.
std::optional<v1::NetworkModel> adopt_init(TrainCommand& command) {
  if (command.init.empty()) return std::nullopt;
  const std::unique_ptr<Model> loaded = load_model(command.init);
  if (&loaded->version() != &v1::kVersion) {
    throw Error(ErrorCode::kUsage, command.init + " has feature version " + std::to_string(loaded->version().number) +
                                       ", and this command trains version 1. Leave out --init.");
  }
  const auto& model = static_cast<const v1::NetworkModel&>(*loaded);
  command.architecture = model.network.architecture();
  const v1::GraphOptions& graph = command.architecture.graph;
  if (command.target.value_or(graph.hardware) != graph.hardware || command.problem.value_or(graph.task) != graph.task) {
    throw Error(ErrorCode::kUsage,
                command.init + " is for another target or problem. Leave out --target and --problem.");
  }
  command.target = graph.hardware;
  command.problem = graph.task;
  command.options.fit_input_scaling = false;
  return model;
}

TrainEvents events_of(const TrainCommand& command, Console& console, const std::optional<OutputFile>& curve) {
  const auto time_left = [limit = command.options.max_seconds](const Progress& progress) {
    const double left = progress.seconds * (1 - progress.fraction) / progress.fraction;
    return clock_time(limit > 0 ? std::clamp(limit - progress.seconds_since_resuming, 0.0, left) : left) + " left";
  };
  return {
      .resumed =
          [&](const Progress& progress) { console.note("Resuming from step " + std::to_string(progress.step) + "."); },
      .stepped =
          [&console, time_left](const Progress& progress) {
            console.bar(progress.fraction, "step " + std::to_string(progress.step) + ", " + time_left(progress));
          },
      .checked =
          [&console, &command, &curve, time_left](const Progress& progress, std::span<const CurvePoint> points) {
            const CurvePoint& point = points.back();
            console.note(formatted("step %6s  %3.0f%%  loss %.4f%s  %s", std::to_string(point.step).c_str(),
                                   100 * progress.fraction, point.loss,
                                   point.tau ? formatted("  validation tau %.4f", *point.tau).c_str() : "",
                                   time_left(progress).c_str()));
            if (curve)
              curve->write(command.curve.value_or("").ends_with(".csv") ? curve_csv(points) : curve_svg(points));
          },
      .interrupted = [] { return caught_signal != 0; },
  };
}

// Says how the run ended, and returns the exit code.
int conclude(const TrainCommand& command, const TrainResult& result, Console& console) {
  const std::string step = std::to_string(result.steps);
  if (result.ending == Ending::kStoppedEarly) console.note("Stopped early: the validation tau stays below its best.");
  if (result.ending == Ending::kOutOfTime)
    console.note("Out of time at step " + step + ". Run the same command to go on.");
  console.note("Wrote " + command.output + ", from step " + std::to_string(result.kept.step) +
               (result.kept.tau ? formatted(", with a validation tau of %.4f.", *result.kept.tau) : "."));
  if (result.ending == Ending::kInterrupted) {
    console.warn("Interrupted at step " + step + ". Run the same command to resume.");
    return 128 + (caught_signal != 0 ? caught_signal.load() : SIGINT);
  }
  if (result.ending != Ending::kDiverged) return 0;
  throw Error(ErrorCode::kInvalidInput, "Training met a NaN after step " + step + ". " + command.output +
                                            " holds the last good model. Lower --learning-rate.");
}

}  // namespace

int run(TrainCommand command, const Cluster& cluster) {
  using Level = Console::Level;
  Console console(!cluster.leads() ? Level::kSilent : command.data.quiet ? Level::kWarnings : Level::kAll);
  const std::optional<v1::NetworkModel> init = adopt_init(command);
  static_cast<void>(v1::Network(command.architecture, 0));  // Refuses a bad architecture before the data is read.
  if (command.options.segments.head_steps > 0 && command.architecture.head != v1::Head::kPooled) {
    throw Error(ErrorCode::kUsage,
                "--head-steps needs --head pooled or --baseline: a sum of node costs has no head to tune.");
  }

  const bool to_file = !is_stream(command.output);
  const std::string curve_path = command.curve.value_or(to_file ? command.output + ".curve.svg" : "");
  if (to_file) command.options.checkpoint = command.output + ".checkpoint";
  command.options.threads = command.data.threads;
  for (const std::string& other : {command.output, command.options.checkpoint, command.init}) {
    if (!is_same_file(curve_path, other)) continue;
    throw Error(ErrorCode::kUsage, "The learning curve would replace " + other + ". Name another file with --curve.");
  }
  // The claim on the model also keeps other runs from its checkpoint.
  std::optional<OutputFile> output;
  std::optional<OutputFile> curve;
  if (cluster.leads()) output.emplace(command.output);
  if (cluster.leads() && !curve_path.empty()) curve.emplace(curve_path);

  const Dataset data = load_dataset(command, console);
  command.architecture.graph = data.train.front().graph.options;
  warn_of_ignored_options(command, data, console);
  const bool loss_given = command.given.contains("loss-scale") || command.given.contains("relative-scale") ||
                          command.given.contains("regression");
  if (!loss_given && starts_on_measured_tpu_layouts(command, command.architecture.graph)) {
    command.options.loss.scale = command.options.loss.regression = 0.03;
  }
  console.note("Training a " + std::string(v1::machine_of(command.architecture.graph.hardware).name) + " " +
               std::string(v1::task_name(command.architecture.graph.task)) + " model on " + describe(data.train) +
               (data.valid.empty() ? ", without validation." : "; validating on " + describe(data.valid) + "."));

  catch_signals();
  TrainResult result = train(init ? init->network : v1::Network(command.architecture, command.options.seed), data,
                             command.options, events_of(command, console, curve), cluster);
  if (!output) return 0;

  if (command.eight_bit) round_to_8_bits(result.network.weights());
  output->write(write_model(v1::NetworkModel(result.network, card_of(command, data, result, init))));
  if (to_file && result.ending != Ending::kInterrupted && result.ending != Ending::kOutOfTime)
    fs::remove(command.options.checkpoint);
  if (command.json) print(run_json(result));
  return conclude(command, result, console);
}

}  // namespace hlorank::cli
