#include "model/v2/surroundings.hpp"

#include <algorithm>
#include <unordered_set>

namespace hlorank::v2 {

namespace {

constexpr size_t kMostUsers = 12;

}  // namespace

bool is_hub(const Flow& flow, int index) { return flow.uses(index).size() > kMostUsers; }

std::vector<int> surroundings_of(const Flow& flow, int start, Extent extent) {
  std::vector<int> values = {start};
  std::vector<int> passed = {0};  // The products on the way to each.
  std::unordered_set<int> seen = {start};
  for (size_t next = 0; next < values.size() && values.size() < extent.values; ++next) {
    const int index = values[next];
    if (passed[next] == extent.products) continue;
    const auto visit = [&](int other) {
      if (values.size() == extent.values || flow[other].axes < 2 || !seen.insert(other).second) return;
      values.push_back(other);
      passed.push_back(passed[next] + (flow[other].is(Kind::kProduct) ? 1 : 0));
    };
    const std::span<const Edge> edges = flow.operands(index);
    for (const Edge& edge : edges.first(std::min(edges.size(), extent.values))) visit(edge.source);
    if (next > 0 && is_hub(flow, index)) continue;
    const std::span<const Use> uses = flow.uses(index);
    for (const Use& use : uses.first(std::min(uses.size(), extent.values))) visit(use.user);
  }
  return values;
}

}  // namespace hlorank::v2
