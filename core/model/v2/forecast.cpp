#include "model/v2/forecast.hpp"

#include <algorithm>
#include <numeric>

#include "features/v2/layout_rules.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kLeastFactor = 0.25;

}  // namespace

double Forecast::time_us() const { return std::accumulate(times_us.begin(), times_us.end(), 0.0); }

Forecaster::Forecaster(const Nets& nets, const Chip& chip) : chip_(chip) {
  if (nets.layouts) layouts_.emplace(*nets.layouts);
  if (nets.fusion) fusion_.emplace(*nets.fusion);
  if (nets.kernels) kernels_.emplace(*nets.kernels);
}

Forecast Forecaster::run(const Lowered& lowered, const Choices& choices) {
  Forecast forecast = with_layouts(lowered, choices);
  add_kernels(forecast);
  add_times(forecast);
  return forecast;
}

void Forecaster::remember_at_most(size_t floats) {
  for (std::optional<Memo>* memo : {&layouts_, &fusion_, &kernels_}) {
    if (*memo) (*memo)->remember_at_most(floats);
  }
}

Forecast Forecaster::start(const Lowered& lowered, const Choices& choices) {
  Forecast forecast{.simplified = simplify(lowered, choices)};
  if (!lowered.is_compiled) forecast.by_rule = layouts_by_rule(forecast.simplified.flow);
  return forecast;
}

Forecast Forecaster::with_layouts(const Lowered& lowered, const Choices& choices) {
  Forecast forecast = start(lowered, choices);
  Flow& flow = forecast.simplified.flow;
  if (lowered.is_compiled) {
    forecast.copied = {flow, std::vector<int>(flow.size())};
    std::iota(forecast.copied.origins.begin(), forecast.copied.origins.end(), 0);
    forecast.kernels = stated_kernels(flow);
  } else if (layouts_ && !lowered.is_rewritten) {
    Graph graph = layout_question(forecast);
    const std::vector<float> margins = assign_layouts(flow, graph, layouts_->run(graph));
    graph = {};
    add_copies(forecast, margins);
  } else {
    for (int index = 0; index < flow.size(); ++index) flow[index].layout = forecast.by_rule[index];
    add_copies(forecast, std::vector<float>(flow.size(), kSureMargin));
  }
  return forecast;
}

Graph Forecaster::layout_question(const Forecast& forecast) const {
  return layout_graph(forecast.simplified.flow, forecast.by_rule, chip_);
}

void Forecaster::add_copies(Forecast& forecast, std::span<const float> margins) const {
  forecast.copied = with_copies(forecast.simplified.flow);

  // A copy is as doubtful as the layouts at its ends.
  const Flow& copied = forecast.copied.flow;
  forecast.margins.clear();
  for (const int origin : forecast.copied.origins) forecast.margins.push_back(margins[origin]);
  for (int index = 0; index < copied.size(); ++index) {
    for (const Use& use : copied[index].is(Kind::kCopy) ? copied.uses(index) : std::span<const Use>()) {
      forecast.margins[index] = std::min(forecast.margins[index], forecast.margins[use.user]);
    }
  }
  forecast.fusion = fusion_by_rule(copied, chip_);
}

Graph Forecaster::fusion_question(const Forecast& forecast) const {
  return fusion_graph(forecast.copied.flow, forecast.fusion, forecast.margins, chip_);
}

void Forecaster::add_kernels(Forecast& forecast) {
  if (forecast.fusion.empty()) return;
  if (fusion_) forecast.fusion = fusion_->run(fusion_question(forecast));
  forecast.kernels = fuse(forecast.copied.flow, forecast.fusion);
}

KernelGraph Forecaster::kernel_question(const Forecast& forecast) const {
  return kernel_graph(forecast.copied.flow, forecast.kernels, {forecast.margins, forecast.fusion}, chip_);
}

void Forecaster::add_times(Forecast& forecast) {
  const KernelGraph question = kernel_question(forecast);
  apply_factors(forecast, question, kernels_ ? kernels_->run(question.graph) : std::vector<float>());
}

void Forecaster::apply_factors(Forecast& forecast, const KernelGraph& question, std::span<const float> factors) {
  for (size_t kernel = 0; kernel < forecast.kernels.size(); ++kernel) {
    const Terms& terms = question.terms[kernel];
    double time_us = 0;
    for (size_t term = 0; term < kTerms; ++term) {
      time_us += double{terms[term]} * (factors.empty() ? 1 : factors[(kernel * kTerms) + term]);
    }
    // A search seeks out the kernels that the network gets most wrong.
    if (!forecast.fusion.empty()) {
      time_us =
          std::max(time_us, kLeastFactor * std::max({terms[kMainMemory], terms[kMatrixUnit], terms[kVectorUnit]}));
    }
    forecast.times_us.push_back(time_us * forecast.copied.flow[forecast.kernels[kernel].outputs[0]].runs);
  }
}

Draft::Draft(const Forecaster& forecaster, const Lowered& lowered, const Choices& choices)
    : forecaster_(&forecaster), forecast_(Forecaster::start(lowered, choices)) {
  question_.graph = forecaster.layout_question(forecast_);
}

void Draft::answer(std::vector<float> outputs) {
  const auto stage = kStages.at(stage_++).net;
  if (stage == &Nets::layouts) {
    forecaster_->add_copies(forecast_, assign_layouts(forecast_.simplified.flow, question_.graph, outputs));
    question_.graph = forecaster_->fusion_question(forecast_);
  } else if (stage == &Nets::fusion) {
    forecast_.fusion = std::move(outputs);
    forecast_.kernels = fuse(forecast_.copied.flow, forecast_.fusion);
    question_ = forecaster_->kernel_question(forecast_);
  } else {
    Forecaster::apply_factors(forecast_, question_, outputs);
  }
}

}  // namespace hlorank::v2
