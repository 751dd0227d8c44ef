#include "plan/plan.hpp"

#include <utility>

#include "plan/planner.hpp"

namespace hlorank {

size_t Plan::rows() const {
  size_t total = 0;
  for (size_t level = 0; level <= rounds.size(); ++level) total += states(level);
  return total;
}

std::optional<Plan> build_plan(const Graph& graph, const Segment& segment, Batch batch, const PlanOptions& options,
                               size_t max_rows) {
  StatePlanner planner(graph, segment.rounds(), options);
  if (!planner.advance(segment, batch, max_rows)) return std::nullopt;
  return std::move(planner.plan());
}

}  // namespace hlorank
