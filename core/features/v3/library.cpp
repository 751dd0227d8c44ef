#include "features/v3/library.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace hlorank::v3 {
namespace {

constexpr double kLeastLibraryElements = 4096;
constexpr double kMostLoopMultiplyAdds = 1 << 19;
constexpr int kMostStepsDown = 64;

bool is_large(const Flow& flow, int index) {
  const Value& value = flow[index];
  const bool reduces = value.is(Kind::kReduce) && value.edge_count > 0;
  return (reduces ? flow[flow.operands(index)[0].source] : value).elements() >= kLeastLibraryElements;
}

bool is_library_map(const Value& value) {
  return value.is(Kind::kMap) && value.is_float && value.edge_count <= 2 && !value.is_chosen;
}

bool does_library_work(const Flow& flow, int index) {
  const Value& value = flow[index];
  return (is_library_map(value) || (value.is(Kind::kReduce) && value.is_float)) && is_large(flow, index);
}

// A softmax's maximum with minus infinity is simplified away. The library widens a type, but does not narrow it.
bool can_join(const Flow& flow, int index) {
  const Value& value = flow[index];
  if (value.is(Kind::kView)) {
    const std::span<const Edge> edges = flow.operands(index);
    return edges.size() == 1 && std::ranges::is_sorted(edges[0].to) && flow[edges[0].source].bits <= value.bits;
  }
  return does_library_work(flow, index) || value.is(Kind::kReshape) ||
         (value.opcode == Opcode::kMaximum && is_library_map(value));
}

int only_user(const Flow& flow, int index) {
  const std::span<const Use> uses = flow.uses(index);
  return !uses.empty() && uses.front().user == uses.back().user && uses[0].user > index ? uses[0].user : -1;
}

// By value: whether it is a pin to another order, or elementwise work on one.
std::vector<bool> followers_of_pins(const Flow& flow) {
  std::vector<bool> follows(flow.size());
  for (int index = 0; index < flow.size(); ++index) {
    const Value& value = flow[index];
    follows[index] = value.is(Kind::kPin) && value.is_chosen;
    for (const Edge& edge : value.is(Kind::kMap) ? flow.operands(index) : std::span<const Edge>()) {
      if (follows[edge.source] && flow[edge.source].rank == value.rank) follows[index] = true;
    }
  }
  return follows;
}

// The compiler splits a reduction that follows a pin, and ends it in a loop. Its users then cannot join the call.
void grow_call(const Flow& flow, int reduction, bool is_split, std::vector<int>& calls) {
  int output = reduction;
  for (int next = output, step = 0; !is_split && step < kMostStepsDown; ++step) {
    next = only_user(flow, next);
    if (next < 0 || calls[next] >= 0 || !can_join(flow, next)) break;
    if (does_library_work(flow, next)) output = next;
  }
  std::priority_queue<int> waiting;
  const auto join = [&](int index) {
    calls[index] = output;
    for (const Edge& edge : flow.operands(index)) waiting.push(edge.source);
  };
  join(output);
  for (int last = -1; !waiting.empty();) {
    const int index = waiting.top();
    waiting.pop();
    if (std::exchange(last, index) == index || calls[index] >= 0 || !can_join(flow, index)) continue;
    if (std::ranges::all_of(flow.uses(index), [&](const Use& use) { return calls[use.user] == output; })) join(index);
  }
}

Axes by_roles(const Value& product, const Axes& to, std::initializer_list<Role> minor_to_major) {
  Axes order;
  for (const Role role : minor_to_major) {
    for (int axis = product.axes - 1; axis >= 0; --axis) {
      if (product.roles[axis] == role) order.add(to.find(axis));
    }
  }
  for (const int axis : Axes::row_major(to.size())) order.add(axis);
  return order;
}

Axes with_minor_two_swapped(Axes order) {
  const int minor = order[0];
  order.set(0, order[1]);
  order.set(1, minor);
  return order;
}

// Whether a value of the product is a batch of matrices as it is written, so that no reshape comes between.
bool is_matrices(const Value& product, const Value& value) {
  const auto batch = std::count(product.roles.begin(), product.roles.begin() + product.rank, Role::kBatch);
  return product.opcode == Opcode::kDot && value.rank == batch + 2 && (value.full_rank == value.rank || batch > 0);
}

// The operand of a transpose, or of an operation that the compiler moves a transpose across.
const Edge* seen_through(const Flow& flow, int index) {
  if (is_transpose(flow, index)) return flow.operands(index).data();
  if (!flow[index].is(Kind::kMap)) return nullptr;
  const Edge* found = nullptr;
  for (const Edge& edge : flow.operands(index)) {
    const Value& source = flow[edge.source];
    if (source.is(Kind::kView) && source.edge_count == 1 && flow.operands(edge.source)[0].to.size() == 0) continue;
    if (found != nullptr || source.rank != flow[index].rank) return nullptr;
    found = &edge;
  }
  return found;
}

}  // namespace

bool is_broadcast(const Flow& flow, int index) {
  const Value& value = flow[index];
  return value.is(Kind::kView) && value.edge_count == 1 && flow.operands(index)[0].to.size() < value.rank;
}

bool is_transpose(const Flow& flow, int index) {
  const Value& value = flow[index];
  return value.is(Kind::kView) && value.edge_count == 1 && flow.operands(index)[0].to.size() == value.rank;
}

std::vector<int> library_calls(const Flow& flow) {
  std::vector<int> calls(flow.size(), -1);
  const std::vector<bool> follows_pin = followers_of_pins(flow);
  for (int index = flow.size() - 1; index >= 0; --index) {
    const Value& value = flow[index];
    if (value.is(Kind::kProduct, Kind::kScatter, Kind::kWindow, Kind::kSort, Kind::kCollective, Kind::kCustom)) {
      calls[index] = index;
    } else if (calls[index] < 0 && value.is(Kind::kReduce) && does_library_work(flow, index)) {
      grow_call(flow, index, value.edge_count > 0 && follows_pin[flow.operands(index)[0].source], calls);
    }
  }
  return calls;
}

bool is_looped_dot(const Value& value) {
  if (!value.is(Kind::kProduct) || value.opcode != Opcode::kDot) return false;
  return value.axis_with(Role::kRight) < 0 || (value.axis_with(Role::kLeft) < 0 && value.work <= kMostLoopMultiplyAdds);
}

bool is_widened(const Value& value) {
  return value.is(Kind::kProduct) && value.is_float && value.bits < 32 &&
         (value.opcode == Opcode::kConvolution || is_looped_dot(value));
}

// A library reads a matrix either way round.
Axes operand_order(const Flow& flow, int product, const Edge& edge) {
  using enum Role;
  constexpr int kMostSteps = 8;
  const Axes usual = by_roles(flow[product], edge.to, {kRight, kContracted, kTap, kSpatial, kLeft, kBatch});
  if (!is_matrices(flow[product], flow[edge.source])) return usual;
  Edge origin = v2::whole(flow, edge.source);
  for (int step = 0; step < kMostSteps; ++step) {
    const Edge* inner = seen_through(flow, origin.source);
    if (inner == nullptr) break;
    origin = {inner->source, inner->to.then(origin.to)};
  }
  const Value& source = flow[origin.source];
  const Axes held = (source.is(Kind::kProduct) ? source.layout.order : Axes::row_major(source.rank)).then(origin.to);
  return held == with_minor_two_swapped(usual) ? held : usual;
}

// A dot that is then transposed is computed with its operands swapped.
Axes result_order(const Flow& flow, int product) {
  using enum Role;
  const Value& value = flow[product];
  if (value.opcode != Opcode::kDot) return by_roles(value, Axes::identity(value.rank), {kRight, kSpatial, kLeft});
  const Axes usual = Axes::row_major(value.rank);
  const int user = only_user(flow, product);
  if (user < 0 || !is_transpose(flow, user) || !is_matrices(value, value)) return usual;
  const Axes swapped = with_minor_two_swapped(usual);
  return swapped.then(flow.operands(user)[0].to) == usual ? swapped : usual;
}

}  // namespace hlorank::v3
