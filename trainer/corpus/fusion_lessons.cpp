#include <algorithm>
#include <cmath>
#include <map>

#include "features/v2/fusion_graph.hpp"
#include "features/v2/padding.hpp"
#include "trainer/corpus/lessons.hpp"
#include "trainer/corpus/losses.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kCopyWeight = 2;
constexpr double kMinorWeight = 0.5;

struct FusionSegment {
  Planner planner;
  std::map<std::pair<size_t, bool>, double> weights;  // By output and answer.

  void ask(uint32_t state, FusionOutput which, bool is_yes, double weight) {
    double& sum = weights[{(state * kFusionOutputs) + which, is_yes}];
    sum = std::hypot(sum, weight);
  }
};

void ask_about(FusionSegment& segment, uint32_t state, const Flow& flow, int index, const Buffer* buffer,
               double weight) {
  const Value& value = flow[index];
  if (!must_be_stored(flow, index)) segment.ask(state, kStored, buffer != nullptr, weight);
  if (buffer == nullptr) return;
  if (!value.is(Kind::kArgument)) segment.ask(state, kFast, buffer->is_fast, weight);
  if (!buffer->is_fast) segment.ask(state, kPrefetched, buffer->is_prefetched, weight * kMinorWeight);
  if (buffer->is_made) segment.ask(state, kJoins, buffer->joins, weight * kMinorWeight);
}

void correct_layouts(const Forecaster& forecaster, const Truth& truth, Forecast& forecast) {
  Flow& flow = forecast.simplified.flow;
  for (int index = 0; index < flow.size(); ++index) {
    if (truth.layouts[index] && !flow[index].is_fixed && flow[index].rank > 1)
      flow[index].layout = *truth.layouts[index];
  }
  forecaster.add_copies(forecast, std::vector<float>(flow.size(), kSureMargin));
}

Lesson lesson_of(FusionSegment& segment) {
  std::vector<std::pair<std::pair<size_t, bool>, double>> wanted(segment.weights.begin(), segment.weights.end());
  double total = 0;
  for (const auto& [answer, weight] : wanted) total += weight;
  for (auto& [answer, weight] : wanted) weight /= std::sqrt(total) * 4;
  return {segment.planner.take(), [wanted = std::move(wanted)](const Matrix& outputs, Matrix& gradient) {
            double loss = 0;
            for (const auto& [answer, weight] : wanted) {
              loss += yes_or_no(outputs, gradient, answer.first, answer.second, weight);
            }
            return loss;
          }};
}

}  // namespace

std::vector<Lesson> fusion_lessons(const Net& net, const Nets& earlier, std::span<const Study> studies,
                                   size_t segment_nodes) {
  std::vector<Lesson> lessons;
  for (const Study& study : studies) {
    for (const Group& group : study.groups) {
      Forecaster forecaster(earlier, *group.chip);
      std::vector<FusionSegment> segments;
      // Each case comes twice: as it is forecast, and with the true layouts, which make its labels exact.
      for (size_t turn = 0; turn < 2 * group.cases.size(); ++turn) {
        const Case& one = group.cases[turn / 2];
        Forecast forecast = forecaster.with_layouts(study.lowered, one.choices);
        if (turn % 2 == 1) correct_layouts(forecaster, one.truth, forecast);
        const Flow& flow = forecast.copied.flow;
        const Graph graph = forecaster.fusion_question(forecast);
        std::vector<const Buffer*> buffers(flow.size());
        for (size_t place = 0; const int index : place_buffers_loosely(one.truth, forecast.copied)) {
          if (index >= 0 && buffers[index] == nullptr) buffers[index] = &one.truth.buffers[place];
          ++place;
        }
        std::vector<double> bytes(flow.size());
        for (int index = 0; index < flow.size(); ++index) {
          bytes[index] = padded_bytes(flow[index]);
          for (const Edge& edge : flow.operands(index)) {
            // The other outputs of a kernel matter as much as what it reads.
            if (flow[index].is(Kind::kReduce))
              bytes[index] = std::max(bytes[index], padded_bytes(flow[edge.source]) / 4);
            if (is_alias(flow[index]) && buffers[index] == nullptr) buffers[index] = buffers[edge.source];
          }
        }
        const double largest = bytes.empty() ? 1 : std::max(std::ranges::max(bytes), 1.0);

        if (segments.empty()) segments.assign(1 + (graph.nodes() * 3 / segment_nodes), {Planner(net)});
        for (size_t number = 0; FusionSegment& segment : segments) {
          int index = static_cast<int>(number * flow.size() / segments.size());
          const size_t last = ++number * flow.size() / segments.size();
          for (const uint32_t state : segment.planner.add(graph, index, last)) {
            const double weight =
                std::pow(bytes[index] / largest, 0.3) * (flow[index].is(Kind::kCopy) ? kCopyWeight : 1);
            if (flow[index].axes > 0 && !flow[index].is(Kind::kResult)) {
              ask_about(segment, state, flow, index, buffers[index], weight);
            }
            ++index;
          }
        }
      }
      for (FusionSegment& segment : segments) {
        if (!segment.weights.empty()) lessons.push_back(lesson_of(segment));
      }
    }
  }
  return lessons;
}

}  // namespace hlorank::v2
