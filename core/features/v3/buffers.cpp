#include "features/v3/buffers.hpp"

#include <algorithm>
#include <utility>

#include "features/v2/effort.hpp"
#include "features/v3/library.hpp"

namespace hlorank::v3 {
namespace {

// The compiler has such limits too, and they keep the work here linear.
constexpr int kMostDuplicated = 48;
constexpr int kMostFused = 256;

constexpr int kNoKernel = -1;
constexpr int kManyKernels = -2;

bool is_expensive(const Value& value) {
  return value.is(Kind::kReduce, Kind::kGather) ||
         (value.is(Kind::kMap) && v2::effort_of(value.opcode) != v2::Effort::kPlain);
}

bool joins_buffers(const Flow& flow, int index) {
  const std::span<const Edge> edges = flow.operands(index);
  const auto is_large = [&](const Edge& edge) {
    return flow[edge.source].rank > 0 && !is_broadcast(flow, edge.source);
  };
  return flow[index].is(Kind::kMap) && std::ranges::count_if(edges, is_large) > 1 &&
         edges.front().source != edges.back().source;
}

std::vector<int> calls_before_each(const Flow& flow) {
  std::vector<int> calls(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    for (const Edge& edge : flow.operands(index)) {
      calls[index] = std::max(calls[index], calls[edge.source] + (flow[index].is_library ? 1 : 0));
    }
  }
  return calls;
}

// Costly work is done once, and so is a residual sum. It gives the kernel that needs each value.
std::vector<int> store_shared_work(Flow& flow) {
  const std::vector<int> calls_before = calls_before_each(flow);
  std::vector<int> needed_by(flow.size(), kNoKernel);
  for (int index = flow.size() - 1; index >= 0; --index) {
    Value& value = flow[index];
    const auto is_past_a_call = [&](const Use& use) { return calls_before[use.user] > calls_before[index]; };
    const bool is_residual = flow.uses(index).size() > 1 && joins_buffers(flow, index) &&
                             std::ranges::any_of(flow.uses(index), is_past_a_call);
    if (!value.is_library && needed_by[index] == kManyKernels && (is_expensive(value) || is_residual))
      value.is_stored = true;
    const int kernel = value.is_stored ? index : needed_by[index];
    for (const Edge& edge : flow.operands(index)) {
      int& own = needed_by[edge.source];
      own = (own == kNoKernel || own == kernel) && !is_broadcast(flow, index) ? kernel : kManyKernels;
    }
  }
  return needed_by;
}

}  // namespace

void choose_buffers(Flow& flow) {
  const std::vector<int> needed_by = store_shared_work(flow);
  std::vector<int> fused(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    Value& value = flow[index];
    if (value.is_stored || value.is_library) continue;
    int count = 1;
    for (int last = -1; const Edge& edge : flow.operands(index)) {
      if (std::exchange(last, edge.source) != edge.source) count += fused[edge.source];
    }
    const bool is_duplicated = needed_by[index] == kManyKernels && flow.uses(index).size() > 1;
    value.is_stored = count > (is_duplicated ? kMostDuplicated : kMostFused);
    fused[index] = value.is_stored ? 0 : count;
  }
}

}  // namespace hlorank::v3
