#include "model/v1/network.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/portable_math.hpp"
#include "base/random.hpp"
#include "features/v1/features.hpp"
#include "features/v1/opcodes.hpp"
#include "nn/kernels.hpp"
#include "nn/step_writer.hpp"

namespace hlorank::v1 {
namespace {

constexpr int kMaxWidth = 1024;
constexpr int kMaxRounds = 16;
constexpr int kMaxDegree = 1024;

void check(const Architecture& a) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw Error(ErrorCode::kUsage, "The architecture is out of range: " + rule + ".");
  };
  require(a.width > 0 && a.width <= kMaxWidth && a.width % kWidthUnit == 0,
          "the width must be a multiple of 16, up to " + std::to_string(kMaxWidth));
  require(a.rounds >= 0 && a.rounds <= kMaxRounds, "the rounds must be from 0 to " + std::to_string(kMaxRounds));
  require(a.graph.radius >= GraphOptions::kKeepAll, "the radius must be 0 or more, or -1 for the whole graph");
  require(a.graph.max_degree > 0 && a.graph.max_degree <= kMaxDegree,
          "the largest degree must be from 1 to " + std::to_string(kMaxDegree));
}

size_t fraction_of(size_t width, size_t divisor) {
  return (width / divisor + kWidthUnit - 1) / kWidthUnit * kWidthUnit;
}

// GraphSAGE with a weight for each direction, then the two kinds of attention, added to the node's own state.
int write_round(StepWriter& writer, const Architecture& architecture, const std::string& name, int state) {
  const size_t width = writer.columns_of(state);
  const int messages = writer.dense(name + ".messages", writer.norm(state), Round::kRoles * width, false, 0.5, false);
  const int bias = writer.parameter(name + ".bias", 1, width, 0);
  int update = writer.add({.op = Op::kMessage, .columns = width, .input = messages, .bias = bias});
  if (architecture.channel_attention) {
    const int squeezed = writer.dense(name + ".squeeze", update, fraction_of(width, 8), true);
    update =
        writer.add({.op = Op::kGate, .input = update, .other = writer.dense(name + ".excite", squeezed, width, false)});
  }
  if (architecture.config_attention) {
    const int sharpness = writer.parameter(name + ".sharpness", 1, width, 0, 2);
    const int attended = writer.add({.op = Op::kConfigSoftmax, .input = update, .weight = sharpness});
    update = writer.add(
        {.op = Op::kAdd, .input = update, .other = writer.dense(name + ".attend", attended, width, true, 0.5)});
  }
  return writer.add({.op = Op::kAdd, .input = update, .other = state});
}

// [configs, 2 * width]: the mean of the states, and their sum on a log scale, since graphs differ so much in size.
Matrix pooled_input(const ModelGraph& graph, const Sums& sums) {
  const double nodes = std::max(1.0, static_cast<double>(graph.nodes.size()));
  Matrix input(sums.rows, 2 * sums.columns);
  for (size_t config = 0; config < sums.rows; ++config) {
    for (size_t i = 0; i < sums.columns; ++i) {
      input.row(config)[i] = static_cast<float>(sums.row(config)[i] / nodes);
      input.row(config)[sums.columns + i] = static_cast<float>(portable::asinh(sums.row(config)[i]) / 4);
    }
  }
  return input;
}

double total_cost(const ModelGraph& graph, double sum) {
  return std::max(sum + (graph.recipe.scales_costs ? graph.fixed_cost : 0), 1e-30);
}

}  // namespace

Architecture Architecture::baseline(Hardware hardware, Task task) {
  return {.graph = {.hardware = hardware,
                    .task = task,
                    .links = false,
                    .radius = GraphOptions::kKeepAll,
                    .raw_features = true,
                    .minus_one_padding = false,
                    .log_encoding = false,
                    .layout_order = false,
                    .extra_features = false,
                    .analytic_prior = false},
          .head = Head::kPooled};
}

Network::Network(const Architecture& architecture, std::optional<uint64_t> seed) : architecture_(architecture) {
  check(architecture);
  std::optional<Random> random(seed);
  const auto width = static_cast<size_t>(architecture.width);
  const Recipe recipe(architecture.graph);
  const size_t features = feature_count(recipe);
  StepWriter trunk(trunk_, weights_, random, features);

  int state = 0;
  if (recipe.raw_features || !recipe.log_encoding) {
    state = trunk.add({.op = Op::kAffine,
                       .weight = trunk.parameter("input.scale", 1, features, 0, 1),
                       .bias = trunk.parameter("input.shift", 1, features, 0)});
    for (Parameter& parameter : weights_.parameters) parameter.trained = false;
  }
  state = trunk.dense("encode", state, 2 * width, true, 1.5, false);
  trunk_.list.back().embedding = trunk.parameter("opcodes", kOpcodeRows, 2 * width, 0.05);
  trunk_.list.back().bias = trunk.parameter("encode.bias", 1, 2 * width, 0);
  state = trunk.dense("reduce", state, width, true, 1.5);
  for (int round = 0; round < architecture.rounds; ++round) {
    state = write_round(trunk, architecture, "round" + std::to_string(round), state);
  }
  state = trunk.norm(state);

  if (architecture.head == Head::kNodeCosts) {
    // From zero, an untrained network is the analytic model.
    state = trunk.dense("hidden", state, fraction_of(width, 2), true);
    state = trunk.dense("residual", state, kCostTerms, false, recipe.scales_costs ? 0 : 0.1);
    trunk.add({.op = Op::kBoundedExp, .input = state});
  }
  head_offset_ = weights_.values.size();
  if (architecture.head == Head::kPooled) {
    StepWriter head(head_, weights_, random, 2 * width);
    head.dense("head.output", head.dense("head.hidden", 0, width, true), 1, false);
  }
}

size_t Network::sum_width() const { return architecture_.head == Head::kPooled ? output_width() : 1; }

void Network::fit_input_scaling(const Matrix& features) {
  const Step& first = trunk_.list.front();
  if (first.op != Op::kAffine || features.rows == 0) return;
  float* scale = weights_.values.data() + weights_.parameters[first.weight].offset;
  float* shift = weights_.values.data() + weights_.parameters[first.bias].offset;
  const auto rows = static_cast<double>(features.rows);
  for (size_t column = 0; column < features.columns; ++column) {
    double mean = 0;
    double variance = 0;
    for (size_t row = 0; row < features.rows; ++row) mean += features.row(row)[column] / rows;
    for (size_t row = 0; row < features.rows; ++row) variance += std::pow(features.row(row)[column] - mean, 2) / rows;
    // A constant column is dropped, and a rare flag is not blown up.
    const double factor = variance < 1e-12 * std::max(1.0, mean * mean) ? 0 : 1 / std::max(std::sqrt(variance), 0.25);
    scale[column] = static_cast<float>(factor);
    shift[column] = static_cast<float>(-mean * factor);
  }
}

Matrix Network::run(const Plan& plan, Tape* tape) const {
  return run_forward(trunk_, weights_, plan, plan.features, tape);
}

void Network::run_backward(const Plan& plan, const Tape& tape, Matrix output_gradient,
                           std::vector<float>& gradient) const {
  hlorank::run_backward(trunk_, weights_, plan, plan.features, tape, std::move(output_gradient), gradient);
}

std::vector<float> state_costs(const Plan& plan, const Matrix& outputs) {
  std::vector<float> costs(outputs.rows);
  for (size_t state = 0; state < outputs.rows; ++state) {
    for (size_t term = 0; term < kCostTerms; ++term) {
      costs[state] += outputs.row(state)[term] * plan.readout.terms.row(state)[term];
    }
  }
  return costs;
}

// Every config adds its nodes in the same order, so that equal configs get equal sums in any batch.
Sums pool_costs(const Plan& plan, std::span<const float> costs) {
  Sums sums(plan.configs, 1);
  std::vector<double> own(plan.configs);
  for (const Readout::Entry& entry : plan.readout.entries) {
    const auto cost_of = [&, executions = double{entry.executions}](uint32_t state) {
      return executions * costs[state];
    };
    if (entry.picks.empty()) {
      const double only = cost_of(entry.usual);
      for (double& sum : sums.values) sum += only;
      continue;
    }
    entry.spell_out(own, cost_of);
    std::ranges::transform(sums.values, own, sums.values.begin(), std::plus());
  }
  return sums;
}

Sums Network::pool(const Plan& plan, const Matrix& outputs) const {
  if (architecture_.head == Head::kNodeCosts) return pool_costs(plan, state_costs(plan, outputs));
  Sums sums(plan.configs, sum_width());
  std::vector<uint32_t> states(plan.configs);
  for (const Readout::Entry& entry : plan.readout.entries) {
    entry.spell_out(states, std::identity());
    for (size_t config = 0; config < plan.configs; ++config) {
      const float* state = outputs.row(states[config]);
      double* sum = sums.row(config);
      for (size_t i = 0; i < sums.columns; ++i) sum[i] += state[i];
    }
  }
  return sums;
}

Matrix Network::pool_backward(const Plan& plan, const Sums& sum_gradient) const {
  const size_t width = sum_gradient.columns;
  const bool pooled = architecture_.head == Head::kPooled;
  std::vector<double> of_all(width);
  for (size_t i = 0; i < sum_gradient.values.size(); ++i) of_all[i % width] += sum_gradient.values[i];

  Sums by_state(plan.readout.terms.rows, width);
  std::vector<uint32_t> states(plan.configs);
  for (const Readout::Entry& entry : plan.readout.entries) {
    const double weight = pooled ? 1 : entry.executions;
    const auto add = [&](uint32_t state, const double* from) {
      double* to = by_state.row(state);
      for (size_t i = 0; i < width; ++i) to[i] += weight * from[i];
    };
    if (entry.picks.empty()) {
      add(entry.usual, of_all.data());
      continue;
    }
    entry.spell_out(states, std::identity());
    for (size_t config = 0; config < plan.configs; ++config) add(states[config], sum_gradient.row(config));
  }

  Matrix gradient(by_state.rows, output_width());
  for (size_t i = 0; i < gradient.values.size(); ++i) {
    gradient.values[i] = static_cast<float>(pooled ? by_state.values[i]
                                                   : by_state.values[i / kCostTerms] * plan.readout.terms.values[i]);
  }
  return gradient;
}

std::vector<double> Network::finish(const ModelGraph& graph, const Sums& sums) const {
  if (architecture_.head == Head::kPooled) {
    const Matrix outputs = run_forward(head_, weights_, {}, pooled_input(graph, sums), nullptr);
    return {outputs.values.begin(), outputs.values.end()};
  }
  std::vector<double> log_costs = sums.values;
  for (double& value : log_costs) value = portable::log(total_cost(graph, value));
  return log_costs;
}

Sums Network::finish_backward(const ModelGraph& graph, const Sums& sums, std::span<const double> log_cost_gradient,
                              std::vector<float>& gradient) const {
  Sums result(sums.rows, sums.columns);
  if (architecture_.head == Head::kNodeCosts) {
    for (size_t config = 0; config < sums.rows; ++config) {
      result.values[config] = log_cost_gradient[config] / total_cost(graph, sums.values[config]);
    }
    return result;
  }

  const Matrix input = pooled_input(graph, sums);
  Tape tape;
  Matrix outputs = run_forward(head_, weights_, {}, input, &tape);
  std::ranges::transform(log_cost_gradient, outputs.values.begin(), [](double x) { return static_cast<float>(x); });
  const Matrix to_input = hlorank::run_backward(head_, weights_, {}, input, tape, std::move(outputs), gradient, true);
  const double nodes = std::max(1.0, static_cast<double>(graph.nodes.size()));
  for (size_t config = 0; config < sums.rows; ++config) {
    for (size_t i = 0; i < sums.columns; ++i) {
      result.row(config)[i] = to_input.row(config)[i] / nodes +
                              to_input.row(config)[sums.columns + i] / (4 * std::hypot(1.0, sums.row(config)[i]));
    }
  }
  return result;
}

}  // namespace hlorank::v1
