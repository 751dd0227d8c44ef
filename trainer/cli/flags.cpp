#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "trainer/cli/commands.hpp"
#include "trainer/printable.hpp"

namespace hlorank::cli {
namespace {

constexpr double kHuge = 1e12;
constexpr double kTiny = 1e-12;

// CLI11 would list every constraint beside each option.
class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    if (option->get_lnames().size() == 2) return "--[no-]" + option->get_lnames().front();
    return Formatter::make_option_name(option, is_positional);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    std::string type = option->get_expected_min() > 0 ? option->get_type_name() : "";
    if (type.starts_with(':')) type.erase(0, 1);
    const std::string preset = option->get_default_str();
    return (type.empty() ? "" : " " + type) + (preset.empty() ? "" : " [" + preset + "]");
  }
};

// Adds options under one heading of the help.
class FlagGroup {
 public:
  FlagGroup(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  template <class T>
  CLI::Option* text(const std::string& name, T& value, const std::string& type, const std::string& help) {
    return keep(app_.add_option(name, value, help)->type_name(type)->allow_extra_args(false));
  }

  template <class T>
  CLI::Option* number(const std::string& name, T& value, double least, double most, const std::string& help) {
    std::ostringstream rule;
    rule << "must be a " << (std::is_integral_v<T> ? "whole number " : "number ");
    if (least == kTiny) {
      rule << "above 0";
    } else {
      rule << "from " << least;
    }
    if (most < kHuge) rule << " up to " << most;
    const auto check = [=, rule = rule.str()](const std::string& given) {
      char* end = nullptr;
      const double parsed = std::strtod(given.c_str(), &end);
      return !given.empty() && *end == '\0' && parsed >= least && parsed <= most ? "" : rule + ", not " + given;
    };
    CLI::Option* option = text(name, value, std::is_integral_v<T> ? "N" : "X", help)->check(check);
    return static_cast<double>(value) < least ? option : option->capture_default_str();
  }

  template <class Value, class T>
  CLI::Option* choice(const std::string& name, Value& value, const std::vector<std::pair<std::string, T>>& choices,
                      const std::string& help) {
    std::vector<std::string> words;
    std::string preset;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (value == meaning) preset = word;
    }
    const auto set = [&value, choices](const std::string& given) {
      for (const auto& [word, meaning] : choices) {
        if (word == given) value = meaning;
      }
    };
    return keep(app_.add_option_function<std::string>(name, set, help))
        ->check(CLI::IsMember(words))
        ->type_name("")
        ->default_str(preset);
  }

  CLI::Option* flag(const std::string& name, bool& value, const std::string& help) {
    return keep(app_.add_flag(name, value, help));
  }

  CLI::Option* action(const std::string& name, const std::function<void()>& act, const std::string& help) {
    return keep(app_.add_flag_callback(name, act, help));
  }

  void toggle(const std::string& word, bool& value, const std::string& help) {
    flag("--" + word + ",!--no-" + word, value, help)->default_str(value ? "on" : "off");
  }

  const std::vector<CLI::Option*>& options() const { return options_; }

 private:
  CLI::Option* keep(CLI::Option* option) { return options_.emplace_back(option->group(heading_)); }

  CLI::App& app_;
  std::string heading_;
  std::vector<CLI::Option*> options_;
};

void add_data(CLI::App& app, DataFlags& data, const std::string& more = {}) {
  app.add_option("DATA", data.paths, "Files or folders, in any supported format." + more)->required()->type_name("");
  FlagGroup section(app, "Data");
  section.text("--only", data.filter.only, "NAME", "Use only these programs or kernels; * stands for anything");
  section.text("--except", data.filter.except, "NAME", "Leave these out");
  section.flag("--skip-bad", data.skip_bad, "Go on without the files that cannot be read");
  FlagGroup general(app, app.get_help_ptr()->get_group());
  general.number("--threads", data.threads, 1, 4096, "The default is every core");
  general.flag("-q,--quiet", data.quiet, "Show no progress");
}

void add_architecture(CLI::App& app, TrainCommand& command, CLI::Option* init) {
  v1::Architecture& architecture = command.architecture;
  v1::GraphOptions& graph = architecture.graph;
  FlagGroup section(app, "Network");
  // Options take effect in this order, so the others adjust the baseline.
  const auto use_baseline = [&] {
    architecture = v1::Architecture::baseline(graph.hardware, graph.task);
    command.merge_duplicates = false;
  };
  section.action("--baseline", use_baseline, "Start from the TpuGraphs paper's model");
  section.number("--width", architecture.width, 16, 1024, "Of a node's state; a multiple of 16");
  section.number("--rounds", architecture.rounds, 0, 16, "Of message passing");
  section.choice<v1::Head, v1::Head>("--head", architecture.head,
                                     {{"node-costs", v1::Head::kNodeCosts}, {"pooled", v1::Head::kPooled}},
                                     "A sum of costs, or a feed-forward head on pooled states");
  section.toggle("channel-attention", architecture.channel_attention, "Gate each node's channels");
  section.toggle("config-attention", architecture.config_attention, "Attend across the configs of a graph");
  section.number("--radius", graph.radius, -1, 1000, "Keep instructions this near a configurable one; -1 keeps all");
  section.number("--max-degree", graph.max_degree, 1, 1024, "Neighbours that a node hears, in each direction");
  section.toggle("links", graph.links, "Contract layout-preserving chains into nodes");
  section.toggle("raw-features", graph.raw_features, "TpuGraphs' own node and config features");
  section.toggle("minus-one-padding", graph.minus_one_padding, "Pad raw lists of dimensions with -1");
  section.toggle("log-encoding", graph.log_encoding, "Sizes as logarithms");
  section.toggle("layout-order", graph.layout_order, "Sizes in the order of the layout");
  section.toggle("extra-features", graph.extra_features, "Dimension roles, padding, matrix-unit use and mismatches");
  section.toggle("analytic-prior", graph.analytic_prior, "Correct an analytic cost; off for measured TPU layouts");
  for (CLI::Option* option : section.options()) option->excludes(init);
}

void add_optimizer(CLI::App& app, TrainOptions& options) {
  FlagGroup section(app, "Loss and optimiser");
  section.choice<RankingLoss, RankingLoss>("--loss", options.loss.ranking,
                                           {{"hinge", RankingLoss::kHinge}, {"listmle", RankingLoss::kListMle}},
                                           "The ranking loss");
  section.number("--loss-scale", options.loss.scale, kTiny, kHuge,
                 "Hinge margin or ListMLE temperature; 0.03 for measured TPU layouts");
  section.toggle("relative-scale", options.loss.relative, "Count that scale in each program's spread of log runtimes");
  section.number("--regression", options.loss.regression, 0, kHuge,
                 "The weight of a regression on log runtimes; likewise 0.03");
  section.number("--graphs-per-step", options.graphs_per_step, 1, 4096,
                 "Batches in a step, over all threads and ranks");
  section.number("--configs-per-graph", options.configs_per_graph, 4, kMaxPlanConfigs, "The most in a batch");
  section.number("--learning-rate", options.optimizer.learning_rate, kTiny, kHuge, "AdamW's, at its peak");
  section.number("--weight-decay", options.optimizer.weight_decay, 0, kHuge, "AdamW's");
  section.number("--warm-up", options.optimizer.warm_up, 0, 1, "The share of the run before the peak, up to 200 steps");
  section.number("--clip", options.clip, 0, kHuge, "The longest gradient of a batch; 0 for no limit");
  section.number("--average", options.optimizer.average_decay, 0, 0.99999, "The decay of the average of the weights");
}

void add_segments(CLI::App& app, TrainOptions& options) {
  SegmentOptions& segments = options.segments;
  FlagGroup section(app, "Graph Segment Training");
  section.number("--segment-nodes", segments.nodes, 1, kHuge, "The size of a segment, after pruning");
  section.choice<Cut, Cut>("--cut", segments.cut, {{"topological", Cut::kTopological}, {"metis", Cut::kMetis}},
                           "How a graph is cut");
  section.number("--trained-segments", segments.trained, 1, kHuge, "Those of a graph that get gradients in a step");
  section.number("--history-mb", segments.history_mb, 0, kHuge, "The table that stands in for the rest; 0 runs them");
  section.number("--history-age", segments.history_age, 0, kHuge, "The steps after which an entry is run again");
  section.number("--visit-steps", segments.visit_steps, 1, kHuge,
                 "The most steps in a row on one batch, with the table");
  section.number("--stale-dropout", segments.stale_dropout, 0, 1, "The chance that one of the rest is left out");
  section.number("--head-steps", segments.head_steps, 0, kHuge, "Fine-tune a pooled head alone at the end");
  section.number("--plan-cache-mb", options.plan_cache_mb, 0, kHuge, "Memory for plans that are kept between steps");
}

void add_card(CLI::App& app, Card& card) {
  FlagGroup section(app, "The model's card");
  section.text("--name", card.name, "TEXT", "The default is the output's name");
  section.text("--caveat", card.caveat, "TEXT", "One line that is shown with every ranking");
  section.flag("--simulated", card.simulated, "Some of the runtimes are simulated");
  const auto add = [&card](const std::vector<std::string>& details) {
    for (const std::string& detail : details) {
      const size_t mark = detail.find('=');
      if (mark == 0 || mark == std::string::npos)
        throw CLI::ValidationError("--detail", "must be KEY=TEXT, not " + detail);
      card.details[detail.substr(0, mark)] = detail.substr(mark + 1);
    }
  };
  app.add_option_function<std::vector<std::string>>("--detail", add, "Such as hardware=TPU-v3; may be repeated")
      ->type_name("KEY=TEXT")
      ->allow_extra_args(false)
      ->group("The model's card");
}

void add_train(CLI::App& app, TrainCommand& command) {
  TrainOptions& options = command.options;
  FlagGroup general(app, app.get_help_ptr()->get_group());
  general.text("-o,--output", command.output, "MODEL", "The model file to write")->required();
  general.number("--steps", options.steps, 1, kHuge,
                 "The default is 30 passes over the data, within 500 to 20000 steps");
  general.number("--max-seconds", options.max_seconds, kTiny, kHuge,
                 "Of training; without --steps it sets the schedule");
  general.number("--seed", options.seed, 0, kHuge, "For the weights, the split and the batches");
  CLI::Option* init = general.text("--init", command.init, "MODEL", "Fine-tune this model");
  general.number("--checkpoint-seconds", options.checkpoint_seconds, 0, kHuge, "How often MODEL.checkpoint is written");
  general.action("--restart", [&] { options.resume = false; }, "Discard the checkpoint of an unfinished run");
  const auto set_curve = [&](const std::string& path) { command.curve = path; };
  app.add_option_function<std::string>("--curve", set_curve, "The learning curve, as .svg or .csv [MODEL.curve.svg]")
      ->type_name("FILE");
  general.action("--no-curve", [&] { command.curve = ""; }, "Write no learning curve");
  general.flag("--8-bit", command.eight_bit, "Round the weights to 8 bits; the file is a quarter of the size");
  general.flag("--json", command.json, "Print a summary of the run");

  add_data(app, command.data, " DATA@3 draws its graphs three times as often.");
  add_architecture(app, command, init);
  std::vector<std::pair<std::string, v1::Hardware>> machines;
  machines.reserve(v1::kMachines.size());
  for (const v1::Machine* machine : v1::kMachines) machines.emplace_back(machine->name, machine->hardware);
  FlagGroup data(app, "Data");
  data.choice<std::optional<v1::Hardware>, v1::Hardware>("--target", command.target, machines,
                                                         "The default is the data's, else tpu");
  data.choice<std::optional<v1::Task>, v1::Task>("--problem", command.problem,
                                                 {{"layout", v1::Task::kLayout}, {"tile", v1::Task::kTile}},
                                                 "Where the data has both");
  data.toggle("merge-duplicates", command.merge_duplicates, "Equal configs become one, with their median runtime");

  FlagGroup valid(app, "Validation");
  valid.text("--valid", command.valid, "DATA", "The default is DATA's valid folders; may be repeated");
  valid.number("--valid-share", command.valid_share, 0, 0.9, "Without either, the share that is left out; 0 for none");
  valid.number("--checks", options.checks, 1, 1e6, "Validations in the run");
  valid.number("--patience", options.patience, 0, 1e6,
               "Checks in a row below the best before it stops; 0 never stops early");
  add_optimizer(app, options);
  add_segments(app, options);
  add_card(app, command.card);
}

void add_scoring(CLI::App& app, ScoreFlags& flags) {
  FlagGroup(app, app.get_help_ptr()->get_group()).text("--model", flags.model, "MODEL", "The model file")->required();
  add_data(app, flags.data);
  FlagGroup(app, "Data")
      .choice<std::optional<Split>, std::optional<Split>>(
          "--split", flags.split,
          {{"train", Split::kTrain}, {"valid", Split::kValid}, {"test", Split::kTest}, {"all", std::nullopt}},
          "Where DATA has such folders");
}

void add_learn(CLI::App& app, LearnCommand& command) {
  v2::TeachOptions& options = command.options;
  app.add_option("DATA", command.folder, "A folder of compiles, or for a CPU of timed programs")
      ->required()
      ->type_name("");
  FlagGroup general(app, app.get_help_ptr()->get_group());
  general.text("-o,--output", command.output, "MODEL", "The model file to write")->required();
  general.text("--target", command.target, "TARGET", "tpu, for all chips, or cpu")
      ->check(CLI::IsMember({"tpu", "cpu"}));
  CLI::Option* init = general.text("--init", command.init, "MODEL", "Fine-tune this model");
  general.number("--passes", options.passes, kTiny, 1000, "Over the data, as a multiple of the usual number");
  general.number("--seed", options.seed, 0, kHuge, "For the weights and the batches");
  general.number("--threads", options.threads, 1, 4096, "The default is every core");
  general.flag("--8-bit", command.eight_bit, "Round the weights to 8 bits; the file is a quarter of the size");
  general.flag("-q,--quiet", command.quiet, "Show no progress");
  FlagGroup networks(app, "Networks");
  networks.number("--width", options.width, 16, 512, "A multiple of 16")->excludes(init);
  networks.number("--rounds", options.rounds, 0, 16, "Of messages, for layouts; fusion has one fewer")->excludes(init);
  networks.number("--members", options.members, 1, 16, "Networks that are averaged, for layouts and for fusion")
      ->excludes(init);
  networks.number("--segment-nodes", options.segment_nodes, 16, kHuge, "A larger graph is learned in segments");
  networks.text("--without", options.without, "STAGE", "Keep the rule for layouts, fusion or kernels; may be repeated")
      ->check(CLI::IsMember({"layouts", "fusion", "kernels"}));
  add_card(app, command.card);
}

void add_calibrate(CLI::App& app, CalibrateCommand& command) {
  app.add_option("PROFILES", command.profiles, "Files or folders of .xplane.pb profiles")->required()->type_name("");
  FlagGroup general(app, app.get_help_ptr()->get_group());
  general.text("--init", command.init, "MODEL", "The model to start from, such as tpu-compiler")->required();
  general.text("-o,--output", command.output, "MODEL", "The model file to write")->required();
  general.text("--target", command.target, "CHIP", "For profiles that name none");
  general.number("--seed", command.options.seed, 0, kHuge, "For the batches, and the kernels that are left out");
  general.flag("--json", command.json, "Print JSON");
}

void add_check(CLI::App& app, CheckCommand& command) {
  app.add_option("DATA", command.folder, "A folder of compiles")->required()->type_name("");
  FlagGroup general(app, app.get_help_ptr()->get_group());
  general.text("--model", command.model, "MODEL", "A model that `learn` wrote")->required();
  general.text("--against", command.against, "MODEL", "Rank with this model too, of any feature version");
  general.text("--labeller", command.labeller, "MODEL",
               "Count compiles with no estimates too: this model times their real kernels");
  general.choice<std::string, std::string>("--split", command.split,
                                           {{"train", "train"}, {"valid", "valid"}, {"test", "test"}},
                                           "Where DATA has such folders");
  general.number("--threads", command.threads, 1, 4096, "The default is every core");
  general.flag("--by-program", command.by_program, "A row for each program, not for each chip");
  general.flag("--json", command.json, "Print JSON");
}

}  // namespace

Command parse_command(int argc, char** argv) {
  CLI::App app("Trains and evaluates hlorank's cost models.", "hlorank-train");
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<PlainHelp>());
  app.get_formatter()->column_width(44);
  app.get_formatter()->right_column_width(75);

  TrainCommand train;
  CLI::App& train_app = *app.add_subcommand("train", "Train a model on timed configs");
  add_train(train_app, train);

  EvalCommand eval;
  CLI::App& eval_app = *app.add_subcommand("eval", "Score a model, beside simple baselines");
  add_scoring(eval_app, eval.score);
  eval_app.add_flag("--json", eval.json, "Print JSON");

  PredictCommand predict;
  CLI::App& predict_app = *app.add_subcommand("predict", "Rank configs into the competition's ID,TopConfigs CSV");
  add_scoring(predict_app, predict.score);
  FlagGroup predicting(predict_app, app.get_help_ptr()->get_group());
  predicting.text("-o,--output", predict.output, "FILE", "The default is standard output");
  predicting.number("--top", predict.top, 1, kHuge, "The default is every layout config, or five tiles");

  ExportCommand exporting;
  CLI::App& export_app = *app.add_subcommand("export", "Write a model as ONNX");
  export_app.add_option("MODEL,--model", exporting.model, "The model file")->required()->type_name("");
  export_app.add_option("-o,--output", exporting.output, "The ONNX file to write")->required()->type_name("FILE");
  FlagGroup(export_app, app.get_help_ptr()->get_group())
      .number("--network", exporting.network, 0, 2, "Of a model from `learn`: 0 is layouts, 1 fusion and 2 kernels");

  LearnCommand learn;
  CLI::App& learn_app = *app.add_subcommand("learn", "Train a model on what a compiler does");
  add_learn(learn_app, learn);

  CalibrateCommand calibrate;
  CLI::App& calibrate_app = *app.add_subcommand("calibrate", "Fit such a model's times to profiles of a real TPU");
  add_calibrate(calibrate_app, calibrate);

  CheckCommand check;
  CLI::App& check_app = *app.add_subcommand("check", "Set such a model against the compiler, beside a simple rule");
  add_check(check_app, check);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;
    const int code = app.exit(error, std::cout, complaint);
    std::cerr << printable_lines(complaint.str());
    return ExitCode{code == 0 ? 0 : 2};
  }
  if (train_app.parsed()) {
    for (const CLI::Option* option : train_app.get_options()) {
      if (option->count() > 0 && option->nonpositional()) train.given.insert(option->get_lnames().front());
    }
    return train;
  }
  eval.score.split_given = predict.score.split_given = eval_app.count("--split") + predict_app.count("--split") > 0;
  if (eval_app.parsed()) return eval;
  if (predict_app.parsed()) return predict;
  if (export_app.parsed()) return exporting;
  for (const char* option : {"--rounds", "--segment-nodes"}) {
    if (learn.target != "cpu" || learn_app.count(option) == 0) continue;
    std::cerr << option << " is for the TPU's networks. Leave it out with --target cpu.\n";
    return ExitCode{2};
  }
  if (learn_app.parsed()) return learn;
  if (calibrate_app.parsed()) return calibrate;
  if (check_app.parsed()) return check;
  std::cerr << app.help();
  return ExitCode{2};
}

}  // namespace hlorank::cli
