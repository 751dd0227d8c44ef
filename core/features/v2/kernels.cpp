#include "features/v2/kernels.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/portable_math.hpp"
#include "features/v2/copies.hpp"
#include "features/v2/fusion_graph.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

// The compiler has such a limit too, and it keeps the work here linear.
constexpr size_t kMostMembers = 256;

class Fuser {
 public:
  Fuser(Flow& flow, std::span<const float> outputs)
      : flow_(flow),
        outputs_(outputs),
        most_members_(flow.size(), 1),
        seen_by_(flow.size(), -1),
        last_kernel_(flow.size(), -1) {}

  std::vector<Fused> run() {
    const std::vector<bool> is_stored = stored_values();
    for (int index = 0; index < flow_.size(); ++index) {
      Value& value = flow_[index];
      value.is_stored = is_stored[index];
      value.is_fast = says(index, kFast) && !value.is(Kind::kArgument, Kind::kConstant, Kind::kResult);
      for (const Use& use : flow_.uses(index)) value.is_fast = value.is_fast && !flow_[use.user].is(Kind::kResult);
      value.is_prefetched = !value.is_fast && says(index, kPrefetched);
      if (is_alias(value) && flow_[flow_.operands(index)[0].source].is_stored) {
        const Value& source = flow_[flow_.operands(index)[0].source];
        value.is_stored = true;
        value.is_fast = source.is_fast;
        value.is_prefetched = source.is_prefetched;
        value.bits = source.bits;
      } else if (is_computed(index)) {
        for (const Edge& edge : flow_.operands(index)) {
          most_members_[index] += flow_[edge.source].is_stored ? 0 : most_members_[edge.source];
        }
        if (!value.is_stored && most_members_[index] < kMostMembers) continue;
        const std::vector<int> members = cone_of(index);
        most_members_[index] = members.size();
        value.is_stored = value.is_stored || members.size() >= kMostMembers;
        if (value.is_stored) add_output(index, members);
      }
    }
    for (Fused& kernel : kernels_) {
      std::ranges::sort(kernel.members);
      kernel.members.erase(std::ranges::unique(kernel.members).begin(), kernel.members.end());
    }
    return std::move(kernels_);
  }

 private:
  bool says(int index, FusionOutput which) const { return outputs_[(index * kFusionOutputs) + which] > 0; }

  // The network is surer that a run of elementwise work has a buffer than of where. So each run gets as many as its
  // chances add up to, at its likeliest values.
  std::vector<bool> stored_values() const {
    const auto logit = [&](int index) { return outputs_[(index * kFusionOutputs) + kStored]; };
    std::vector<bool> is_stored(flow_.size());
    std::vector<int> run_of(flow_.size());
    std::vector<double> expected(flow_.size());
    std::vector<int> open;
    for (int index = flow_.size() - 1; index >= 0; --index) {
      run_of[index] = index;
      is_stored[index] = must_be_stored(flow_, index);
      if (is_stored[index] || flow_.uses(index).empty()) continue;
      const int first = flow_.uses(index)[0].user;
      const auto goes_on = [&](const Use& use) {
        const Value& user = flow_[use.user];
        return run_of[use.user] == run_of[first] && !is_stored[use.user] && user.rank == flow_[index].rank &&
               user.is(Kind::kMap);
      };
      if (std::ranges::all_of(flow_.uses(index), goes_on)) run_of[index] = run_of[first];
      expected[run_of[index]] += 1 / (1 + portable::exp(-logit(index)));
      open.push_back(index);
    }
    std::ranges::stable_sort(open, std::greater(), logit);
    for (const int index : open) is_stored[index] = expected[run_of[index]]-- > 0.5;
    return is_stored;
  }

  // Arithmetic on single numbers runs on the scalar unit, beside the kernels.
  bool is_computed(int index) const {
    const Value& value = flow_[index];
    if (value.is(Kind::kArgument, Kind::kConstant, Kind::kCarry, Kind::kResult) || value.elements() == 0) return false;
    return value.axes > 0 || value.is(Kind::kCollective, Kind::kTwin) ||
           std::ranges::any_of(flow_.operands(index), [](const Edge& edge) { return edge.to.size() > 0; });
  }

  std::vector<int> cone_of(int root) {
    std::vector<int> members = {root};
    inputs_.clear();
    for (size_t next = 0; next < members.size(); ++next) {
      for (const Edge& edge : flow_.operands(members[next])) {
        if (std::exchange(seen_by_[edge.source], root) == root) continue;
        (flow_[edge.source].is_stored ? inputs_ : members).push_back(edge.source);
      }
    }
    return members;
  }

  // The kernel that last made, read or computed the largest value that this one needs.
  int partner_of(int root, const std::vector<int>& members) const {
    int best = -1;
    double best_bytes = 0;
    for (const std::vector<int>* list : {&members, &inputs_}) {
      for (const int index : *list) {
        const int kernel = last_kernel_[index];
        if (kernel < 0 || flow_[kernels_[kernel].outputs[0]].runs != flow_[root].runs) continue;
        if (kernels_[kernel].members.size() >= kMostMembers) continue;
        const double bytes = flow_[index].elements() * (list == &members ? 1.5 : 1);
        if (bytes > best_bytes) best = kernel;
        best_bytes = std::max(best_bytes, bytes);
      }
    }
    return best;
  }

  void add_output(int root, const std::vector<int>& members) {
    int kernel = flow_[root].is(Kind::kTwin) || says(root, kJoins) ? partner_of(root, members) : -1;
    if (kernel < 0) {
      if (flow_[root].is(Kind::kTwin) && flow_[root].rank == 0) return;
      kernel = static_cast<int>(kernels_.size());
      kernels_.emplace_back();
    }
    kernels_[kernel].members.insert(kernels_[kernel].members.end(), members.begin(), members.end());
    kernels_[kernel].outputs.push_back(root);
    for (const int index : members) last_kernel_[index] = kernel;
    for (const int index : inputs_) last_kernel_[index] = kernel;
  }

  Flow& flow_;
  std::span<const float> outputs_;
  std::vector<size_t> most_members_;  // By value: a bound on the size of its cone.
  std::vector<int> seen_by_;
  std::vector<int> last_kernel_;
  std::vector<int> inputs_;  // Of the last cone.
  std::vector<Fused> kernels_;
};

}  // namespace

std::vector<Fused> fuse(Flow& flow, std::span<const float> outputs) { return Fuser(flow, outputs).run(); }

std::vector<Fused> stated_kernels(const Flow& flow) {
  std::vector<Fused> kernels;
  for (int index = 0, last = -1; index < flow.size(); ++index) {
    const Value& value = flow[index];
    if (value.kernel < 0) continue;
    if (std::exchange(last, value.kernel) != value.kernel) kernels.emplace_back();
    kernels.back().members.push_back(index);
    if (value.is(Kind::kStore)) kernels.back().outputs.push_back(index);
  }
  std::erase_if(kernels, [](const Fused& kernel) { return kernel.outputs.empty(); });
  return kernels;
}

int lone_copy(const Flow& flow, const Fused& kernel) {
  int copy = -1;
  for (const int index : kernel.members) {
    if (flow[index].is(Kind::kCopy) && flow[index].edge_count > 0) {
      copy = index;
    } else if (!flow[index].is(Kind::kStore) && !is_alias(flow[index])) {
      return -1;
    }
  }
  return copy;
}

const Value& owner_of(const Flow& flow, const Fused& kernel) {
  const auto product = std::ranges::find(kernel.members, Kind::kProduct, [&](int index) { return flow[index].kind; });
  return flow[product == kernel.members.end() ? kernel.outputs[0] : *product];
}

int buffer_of(const Flow& flow, int index) {
  while (is_alias(flow[index]) && flow[index].edge_count > 0) index = flow.operands(index)[0].source;
  return index;
}

}  // namespace hlorank::v2
