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
constexpr float kLeastJoinLogit = -0.5;  // Under 0, since the rules turn some joins down.

class Fuser {
 public:
  Fuser(Flow& flow, std::span<const float> outputs)
      : flow_(flow),
        outputs_(outputs),
        most_members_(flow.size(), 1),
        seen_by_(flow.size(), -1),
        last_kernel_(flow.size(), -1),
        made_in_(flow.size(), -1),
        product_of_(flow.size(), -1) {}

  std::vector<Fused> run() {
    std::vector<bool> is_stored = stored_values();
    keep_products_apart(is_stored);
    for (int index = 0; index < flow_.size(); ++index) {
      Value& value = flow_[index];
      value.is_stored = is_stored[index];
      value.is_fast = says(index, kFast) && can_be_fast(flow_, index);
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
  float logit(int index, FusionOutput which = kStored) const { return outputs_[(index * kFusionOutputs) + which]; }
  bool says(int index, FusionOutput which) const { return logit(index, which) > 0; }

  // The network is surer that a run of elementwise work has a buffer than of where. So each run gets as many as its
  // chances add up to, at its likeliest values.
  std::vector<bool> stored_values() const {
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
    std::ranges::stable_sort(open, std::greater(), [&](int index) { return logit(index); });
    for (const int index : open) is_stored[index] = expected[run_of[index]]-- > 0.5;
    return is_stored;
  }

  // A kernel has one product, with elementwise work after it, and perhaps others inside its operands.
  void keep_products_apart(std::vector<bool>& is_stored) {
    for (int index = 0; index < flow_.size(); ++index) {
      if (flow_[index].is(Kind::kProduct)) {
        product_of_[index] = index;
        continue;
      }
      int kept = -1;
      const auto is_open = [&](int source) { return source < index && !is_stored[source] && product_of_[source] >= 0; };
      for (const Edge& edge : flow_.operands(index)) {
        if (is_open(edge.source) && (kept < 0 || logit(edge.source) <= logit(kept))) kept = edge.source;
      }
      if (kept < 0) continue;
      product_of_[index] = product_of_[kept];
      for (const Edge& edge : flow_.operands(index)) {
        if (is_open(edge.source) && product_of_[edge.source] != product_of_[index]) is_stored[edge.source] = true;
      }
    }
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
    ++cones_;
    for (size_t next = 0; next < members.size(); ++next) {
      for (const Edge& edge : flow_.operands(members[next])) {
        if (std::exchange(seen_by_[edge.source], cones_) == cones_) continue;
        (flow_[edge.source].is_stored ? inputs_ : members).push_back(edge.source);
      }
    }
    return members;
  }

  // Whether the kernel could wait for the last cone's inputs, and has none of them from a reduction.
  bool can_join(int kernel, int root) const {
    const Made& made = made_[kernel];
    if (flow_[kernels_[kernel].outputs[0]].runs != flow_[root].runs) return false;
    if (kernels_[kernel].members.size() >= kMostMembers) return false;
    if (flow_[root].is(Kind::kTwin)) return true;
    if (made.product >= 0 && product_of_[root] >= 0 && made.product != product_of_[root]) return false;
    return std::ranges::all_of(inputs_, [&](int input) {
      const int maker = made_in_[buffer_of(flow_, input)];
      if (maker == kernel) return flow_[input].elements() >= made.elements;
      return maker < 0 || made_[maker].depth <= made.depth;
    });
  }

  // The kernel that last made, read or computed the largest value that this one needs.
  int partner_of(int root, const std::vector<int>& members) const {
    int best = -1;
    double best_bytes = 0;
    for (const std::vector<int>* list : {&members, &inputs_}) {
      for (const int index : *list) {
        const int kernel = last_kernel_[index];
        const double bytes = flow_[index].elements() * (list == &members ? 1.5 : 1);
        if (kernel < 0 || bytes <= best_bytes || !can_join(kernel, root)) continue;
        best = kernel;
        best_bytes = bytes;
      }
    }
    return best;
  }

  // The last of the members that follows from the root's product, and that an earlier kernel computes too.
  int shared_with(int root, const std::vector<int>& members) const {
    int shared = -1;
    for (const int index : members) {
      if (product_of_[index] >= 0 && last_kernel_[index] >= 0 && index != root) shared = std::max(shared, index);
    }
    return shared;
  }

  void add_output(int root, std::vector<int> members) {
    int kernel = -1;
    // A product is not computed twice: the root joins the kernel that has it, or that kernel stores what it needs.
    for (int shared = shared_with(root, members); shared >= 0; shared = shared_with(root, members)) {
      if (product_of_[root] == product_of_[shared] && can_join(last_kernel_[shared], root)) {
        kernel = last_kernel_[shared];
        break;
      }
      flow_[shared].is_stored = true;
      kernels_[made_in_[shared] = last_kernel_[shared]].outputs.push_back(shared);
      members = cone_of(root);
      if (!std::ranges::count(members, product_of_[root])) product_of_[root] = -1;
    }
    const bool joins = flow_[root].is(Kind::kTwin) || logit(root, kJoins) > kLeastJoinLogit;
    if (kernel < 0 && joins) kernel = partner_of(root, members);
    if (kernel < 0) {
      if (flow_[root].is(Kind::kTwin) && flow_[root].rank == 0) return;
      kernel = static_cast<int>(kernels_.size());
      kernels_.emplace_back();
      made_.emplace_back();
    }
    kernels_[kernel].members.insert(kernels_[kernel].members.end(), members.begin(), members.end());
    kernels_[kernel].outputs.push_back(root);
    made_in_[root] = kernel;
    Made& made = made_[kernel];
    made.product = std::max(made.product, product_of_[root]);
    for (const int index : members) {
      last_kernel_[index] = kernel;
      if (product_of_[index] == product_of_[root]) made.elements = std::max(made.elements, flow_[index].elements());
    }
    for (const int index : inputs_) {
      last_kernel_[index] = kernel;
      const int maker = made_in_[buffer_of(flow_, index)];
      if (maker >= 0 && maker != kernel) made.depth = std::max(made.depth, made_[maker].depth + 1);
    }
  }

  struct Made {
    int depth = 0;  // The longest chain of kernels that it waits for.
    int product = -1;
    double elements = 0;
  };

  Flow& flow_;
  std::span<const float> outputs_;
  std::vector<size_t> most_members_;  // By value: a bound on the size of its cone.
  int cones_ = 0;
  std::vector<int> seen_by_;
  std::vector<int> last_kernel_;
  std::vector<int> made_in_;     // The kernel that stores it,
  std::vector<int> product_of_;  // and the product that it follows in its kernel.
  std::vector<Made> made_;       // By kernel.
  std::vector<int> inputs_;      // Of the last cone.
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
    } else if (!flow[index].is(Kind::kStore) && !is_alias(flow[index]) && !flow[index].narrows_argument()) {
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
