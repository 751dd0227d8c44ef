#include "trainer/corpus/scores.hpp"

#include <algorithm>
#include <cmath>

#include "api/api.hpp"
#include "features/v2/memory.hpp"
#include "features/v2/padding.hpp"
#include "spaces/layouts.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kClearlyApart = 1.05;
constexpr double kSetApart = 0.01;

class Mean {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  void add_share(double part, double whole) {
    if (whole > 0) add(part / whole);
  }
  double value() const { return count_ > 0 ? sum_ / count_ : NAN; }

 private:
  double sum_ = 0;
  int count_ = 0;
};

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? NAN : (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void compare_buffers(const Truth& truth, const Forecast& forecast, GroupScore& score) {
  const Flow& flow = forecast.copied.flow;
  const std::vector<int> places = place_buffers(truth, forecast.copied);
  std::vector<bool> is_copied(flow.size());
  for (const Fused& kernel : forecast.kernels) {
    const int copy = lone_copy(flow, kernel);
    if (copy < 0) continue;
    is_copied[copy] = true;
    score.predicted_bytes += padded_bytes(flow[copy]) * flow[copy].runs;
  }
  for (size_t place = 0; place < places.size(); ++place) {
    const Buffer& buffer = truth.buffers[place];
    const int index = places[place];
    if (buffer.is_copy) {
      score.copied_bytes += buffer.bytes;
      if (index < 0 || !is_copied[index]) continue;
      score.found_bytes += buffer.bytes;
      score.confirmed_bytes += padded_bytes(flow[index]) * flow[index].runs;
    } else if (buffer.is_made) {
      score.stored_bytes += buffer.bytes;
      if (!buffer.layout) continue;
      score.comparable_bytes += buffer.bytes;
      if (index >= 0 && flow[index].layout.order == buffer.layout->order) score.right_bytes += buffer.bytes;
    }
  }
}

double simple_rule(const Lowered& lowered, const Choices& choices) {
  double bytes = 0;
  for (const Value& value : simplify(lowered, choices).flow.values) {
    const auto is_chosen = [&](const Choices::Argument& argument) { return argument.number == value.number; };
    const bool is_argument = value.is(Kind::kArgument) && std::ranges::any_of(choices.arguments, is_chosen);
    if (value.is(Kind::kPin) || (is_argument && value.is_fixed)) bytes += padded_bytes(value) * value.runs;
  }
  return bytes;
}

}  // namespace

RankScore rank_score(std::span<const double> predicted, std::span<const double> real) {
  Mean agreement;
  RankScore score;
  for (size_t slower = 0; slower < real.size(); ++slower) {
    for (size_t faster = 0; faster < real.size(); ++faster) {
      if (real[slower] < kClearlyApart * real[faster]) continue;
      agreement.add(predicted[slower] > predicted[faster] ? 1 : predicted[slower] < predicted[faster] ? -1 : 0);
      score.tau = agreement.value();
    }
  }
  if (real.empty()) return score;
  score.regret = (real[std::ranges::min_element(predicted) - predicted.begin()] / std::ranges::min(real)) - 1;
  return score;
}

GroupScore score_group(const Nets& nets, const Study& study, const Group& group, bool estimated_only,
                       std::span<const double> rival) {
  Forecaster forecaster(nets, *group.chip);
  GroupScore score;
  std::vector<double> predicted;
  std::vector<double> by_rule;
  std::vector<double> by_rival;
  std::vector<double> real;
  bool has_default = false;
  for (const Case& one : group.cases) {
    if ((estimated_only && !one.is_estimated) || one.truth.time_us <= 0) continue;
    const Forecast forecast = forecaster.run(study.lowered, one.choices);
    predicted.push_back(forecast.time_us());
    by_rule.push_back(simple_rule(study.lowered, one.choices));
    real.push_back(one.truth.time_us);
    if (!rival.empty()) by_rival.push_back(rival[&one - group.cases.data()]);
    if (real.size() == 1) has_default = one.kind == "default";
    if (real.size() > 1 && has_default)
      score.ratios.emplace_back(predicted.back() / predicted[0], real.back() / real[0]);
    score.time_errors.push_back(std::abs((predicted.back() / real.back()) - 1));
    score.memory_errors.push_back(
        std::abs((memory_of(forecast.copied.flow, forecast.kernels).peak / one.peak_bytes) - 1));
    compare_buffers(one.truth, forecast, score);
  }
  score.rank = rank_score(predicted, real);
  score.rule = rank_score(by_rule, real);
  if (!rival.empty()) score.rival = rank_score(by_rival, real);
  return score;
}

std::vector<double> costs_by(const Model& model, const Study& study, const Group& group) {
  Program program = make_program(study.module, "hlo");
  program.configs = ConfigSet(layouts_kind(), program.configurable.size());
  for (size_t config = 0; const Case& one : group.cases) {
    program.configs.add_blank();
    for (const Choices::Pin& pin : one.choices.pins) {
      const size_t column = std::ranges::find(program.configurable, pin.instruction) - program.configurable.begin();
      if (column == program.configurable.size() || tensor_shape(program, column, pin.operand + 1) == nullptr) continue;
      NodePins pins = pins_in(ConfigRef{&program.configs, config}.choice(column));
      pins[pin.operand + 1] = layout_of(pin.minor_to_major);
      program.configs.set_choice(config, column, words_of(pins));
    }
    ++config;
  }
  return api::log_costs(model, program);
}

std::optional<double> error_of(std::span<const std::pair<double, double>> ratios) {
  std::vector<double> errors;
  for (const auto& [predicted, real] : ratios) {
    if (std::abs(predicted - 1) >= kSetApart) errors.push_back(std::abs((predicted / real) - 1));
  }
  if (errors.empty()) return std::nullopt;
  return std::clamp(std::round(100 * median_of(errors)) / 100, kSetApart, 1.0);
}

std::optional<double> score_error(const Nets& nets, std::span<const Study> studies) {
  std::vector<std::pair<double, double>> ratios;
  for (const Study& study : studies) {
    for (const Group& group : study.groups) {
      std::ranges::copy(score_group(nets, study, group, false).ratios, std::back_inserter(ratios));
    }
  }
  return error_of(ratios);
}

Summary summarise(std::span<const GroupScore> scores, double error) {
  const auto mean = [&](const auto& add) {
    Mean all;
    for (const GroupScore& score : scores) add(all, score);
    return all.value();
  };
  const auto tau = [&](RankScore GroupScore::* rank) {
    return mean([&](Mean& all, const GroupScore& score) {
      if ((score.*rank).tau) all.add(*(score.*rank).tau);
    });
  };
  const auto regret = [&](RankScore GroupScore::* rank) {
    return mean([&](Mean& all, const GroupScore& score) { all.add((score.*rank).regret); });
  };
  const auto share = [&](double GroupScore::* part, double GroupScore::* whole) {
    return mean([&](Mean& all, const GroupScore& score) { all.add_share(score.*part, score.*whole); });
  };
  const auto median = [&](std::vector<double> GroupScore::* errors) {
    std::vector<double> all;
    for (const GroupScore& score : scores) std::ranges::copy(score.*errors, std::back_inserter(all));
    return median_of(std::move(all));
  };
  Summary summary{.groups = scores.size(),
                  .tau = tau(&GroupScore::rank),
                  .regret = regret(&GroupScore::rank),
                  .rule_tau = tau(&GroupScore::rule),
                  .rule_regret = regret(&GroupScore::rule),
                  .rival_tau = tau(&GroupScore::rival),
                  .rival_regret = regret(&GroupScore::rival),
                  .time_error = median(&GroupScore::time_errors),
                  .memory_error = median(&GroupScore::memory_errors),
                  .comparable = share(&GroupScore::comparable_bytes, &GroupScore::stored_bytes),
                  .layouts = share(&GroupScore::right_bytes, &GroupScore::comparable_bytes),
                  .precision = share(&GroupScore::confirmed_bytes, &GroupScore::predicted_bytes),
                  .recall = share(&GroupScore::found_bytes, &GroupScore::copied_bytes)};
  for (const GroupScore& score : scores) {
    for (const auto& [predicted, real] : score.ratios) {
      summary.promised += predicted <= 1 - error ? 1 : 0;
      summary.kept += predicted <= 1 - error && real <= 1 - kSetApart ? 1 : 0;
    }
  }
  return summary;
}

}  // namespace hlorank::v2
