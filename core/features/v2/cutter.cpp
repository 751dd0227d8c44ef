#include "features/v2/cutter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/hash.hpp"

namespace hlorank::v2 {
namespace {

constexpr int kMostSharedViews = 8;

}  // namespace

uint64_t likeness_of(const Piece& piece) {
  const Flow& flow = piece.lowered.flow;
  uint64_t hash = piece.outputs;
  const auto add = [&](uint64_t word) { hash = hash_with(hash, word); };
  for (const Value& value : flow.values) {
    uint64_t flags = value.site;
    for (const bool flag : {value.is_fixed, value.is_chosen, value.is_donated, value.is_grouped, value.is_float}) {
      flags = (flags << 1) | (flag ? 1 : 0);
    }
    add((flags << 24) | (static_cast<uint64_t>(value.kind) << 16) | static_cast<uint64_t>(value.opcode));
    add((uint64_t{value.narrow_group} << 40) | (uint64_t{value.tile_rows} << 32) | (value.rank << 24) |
        (value.full_rank << 16) | value.bits);
    add(std::bit_cast<uint64_t>(value.runs));
    add(std::bit_cast<uint64_t>(value.work));
    add(hash_of(value.layout) ^ (hash_of({value.dimensions}) << 32));
    for (int axis = 0; axis < value.axes; ++axis) {
      add((uint64_t{value.sizes[axis]} << 8) | static_cast<uint64_t>(value.roles[axis]));
    }
    add(value.edge_count);
  }
  for (const Edge& edge : flow.edges) add((hash_of({edge.to}) << 32) ^ (uint64_t{edge.bits} << 24) ^ edge.source);
  return hash;
}

Cutter::Cutter(const Lowered& lowered)
    : lowered_(lowered),
      flow_(lowered.flow),
      is_shared_(flow_.size()),
      viewed_(flow_.size()),
      is_member_(flow_.size()),
      own_(flow_.size(), -1) {
  std::vector<int> depth(flow_.size());
  for (int index = 0; index < flow_.size(); ++index) {
    const Value& value = flow_[index];
    viewed_[index] = index;
    is_shared_[index] = value.is(Kind::kArgument, Kind::kConstant, Kind::kIota) && value.edge_count == 0;
    if (!value.is(Kind::kView) || value.edge_count != 1) continue;
    const int source = flow_.operands(index)[0].source;
    if (depth[source] == kMostSharedViews) continue;
    depth[index] = depth[source] + 1;
    viewed_[index] = viewed_[source];
    is_shared_[index] = true;
  }
}

Piece Cutter::cut(std::span<const int> members) {
  piece_ = {.lowered = {.is_rewritten = lowered_.is_rewritten}};
  Flow& own = piece_.lowered.flow;
  for (const int index : members) is_member_[index] = true;
  for (const int index : members) {
    if (!is_shared_[index]) copy(index);
  }
  for (const int index : members) {
    if (own_[index] < 0 || !flow_[index].is(Kind::kCarry) || own[own_[index]].edge_count != 2) continue;
    const int next = flow_.operands(index)[1].source;
    if (next <= index) continue;
    const int source = read(next);
    own.edges[own[own_[index]].first_edge + 1].source = source;
  }
  for (const int index : members) {
    if (is_shared_[index] || !is_used_outside(index)) continue;
    own.add(shaped_like(own[own_[index]], Kind::kResult), {{whole(own, own_[index])}});
    ++piece_.outputs;
  }
  for (const int index : members) is_member_[index] = false;
  for (const int source : piece_.sources) own_[source] = -1;

  const std::vector<int> renamed = own.finish();
  for (int& input : piece_.inputs) input = renamed[input];
  std::erase(piece_.inputs, -1);
  return std::move(piece_);
}

bool Cutter::is_used_outside(int index) const {
  return std::ranges::any_of(flow_.uses(index), [&](const Use& use) {
    return is_shared_[use.user] ? is_used_outside(use.user) : !is_member_[use.user];
  });
}

int Cutter::read(int index) {
  if (own_[index] >= 0) return own_[index];
  if (is_shared_[index]) return copy(index);
  Value input = shaped_like(flow_[index], Kind::kCarry);
  input.is_fixed = true;
  input.is_donated = true;
  if (input.rank > 1) piece_.inputs.push_back(piece_.lowered.flow.size());
  return add(input, {}, index);
}

// A loop stays closed only if the piece has both its ends. `cut` then mends the edge.
int Cutter::copy(int index) {
  std::vector<Edge> edges;
  for (const Edge& edge : flow_.operands(index)) {
    if (edge.source < index) {
      edges.push_back({read(edge.source), edge.to, edge.bits});
    } else if (is_member_[viewed_[edge.source]] && viewed_[edge.source] > index) {
      edges.push_back(edge);
    }
  }
  return add(flow_[index], edges, index);
}

int Cutter::add(Value value, std::span<const Edge> edges, int source) {
  value.site = own_[source] = piece_.lowered.flow.size();
  piece_.lowered.sites.push_back({value.site});
  piece_.sources.push_back(source);
  return piece_.lowered.flow.add(value, edges);
}

}  // namespace hlorank::v2
