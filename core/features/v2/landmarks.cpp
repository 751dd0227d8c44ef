#include "features/v2/landmarks.hpp"

#include <algorithm>

namespace hlorank::v2 {
namespace {

constexpr size_t kMostLandmarks = 4;

bool leads_to_landmarks(const Flow& flow, int user, const Edge& edge) {
  const Value& source = flow[edge.source];
  const bool is_broadcast = flow[user].is(Kind::kMap, Kind::kBroadcast) && source.rank < flow[user].rank;
  return source.rank >= 2 && !is_broadcast && edge.source <= user;
}

}  // namespace

bool is_landmark(const Value& value) {
  return value.is(Kind::kArgument, Kind::kResult, Kind::kPin, Kind::kProduct, Kind::kReshape, Kind::kReduce,
                  Kind::kGather, Kind::kScatter, Kind::kWindow, Kind::kSort, Kind::kCustom, Kind::kCopy);
}

void Landmarks::offer(Range& range, const Landmark& landmark) {
  const auto known = std::span(all_).subspan(range.first);
  auto place = std::ranges::find(known, landmark.value, &Landmark::value);
  if (place == known.end() && range.count < kMostLandmarks) {
    all_.push_back(landmark);
    ++range.count;
    return;
  }
  if (place == known.end()) place = std::ranges::max_element(known, {}, &Landmark::distance);
  if (landmark.distance < place->distance) *place = landmark;
}

void Landmarks::reach(const Flow& flow, Range& range, int neighbour, const Axes& to) {
  if (is_landmark(flow[neighbour])) return offer(range, {neighbour, to, 1});
  // By place, since an offer may move them.
  for (size_t place = 0; place < ranges_[neighbour].count; ++place) {
    const Landmark& further = of(neighbour)[place];
    offer(range, {further.value, to.then(further.to), further.distance + 1});
  }
}

Landmarks::Landmarks(const Flow& flow, bool upstream) : ranges_(flow.size()) {
  all_.reserve(flow.size() + (flow.size() / 4));
  for (int step = 0; step < flow.size(); ++step) {
    const int index = upstream ? step : flow.size() - 1 - step;
    Range& range = ranges_[index] = {static_cast<uint32_t>(all_.size())};
    for (const Edge& edge : upstream ? flow.operands(index) : std::span<const Edge>()) {
      if (leads_to_landmarks(flow, index, edge)) reach(flow, range, edge.source, edge.to.inverse(flow[index].axes));
    }
    // The first offer wins a tie: that of the last user, by its first edge.
    for (auto uses = upstream ? std::span<const Use>() : flow.uses(index); !uses.empty();) {
      size_t first = uses.size() - 1;
      while (first > 0 && uses[first - 1].user == uses.back().user) --first;
      for (const auto& [user, edge] : uses.subspan(first)) {
        if (leads_to_landmarks(flow, user, flow.edges[edge])) reach(flow, range, user, flow.edges[edge].to);
      }
      uses = uses.first(first);
    }
  }
}

}  // namespace hlorank::v2
