#include "model/v2/piecewise.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "spaces/arguments.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kMostCases = size_t{1} << 18;

// By value: the piece of the last product or reshape that its layout may come from. 0 is for those that have none.
std::vector<int> pieces_by_value(const Flow& flow, const Cutter& cutter) {
  std::vector<int> pieces(flow.size());
  for (int index = 0, count = 0; index < flow.size(); ++index) {
    for (const Edge& edge : flow.operands(index)) {
      const int source = cutter.viewed_by(edge.source);
      if (source < index && flow[source].rank > 1) pieces[index] = std::max(pieces[index], pieces[source]);
    }
    if (flow[index].is(Kind::kProduct, Kind::kReshape) && flow[index].axes > 2) pieces[index] = ++count;
  }
  return pieces;
}

}  // namespace

Piecewise::Piecewise(Workshop& workshop, const Sections& sections)
    : workshop_(workshop), layouts_(workshop.lowered.flow.size()) {
  const Lowered& lowered = workshop.lowered;
  Cutter cutter(lowered);
  const std::vector<int> piece_of = pieces_by_value(lowered.flow, cutter);
  std::vector<std::vector<int>> members(1);
  for (int index = 0; index < lowered.flow.size(); ++index) {
    members.resize(std::max<size_t>(members.size(), piece_of[index] + 1));
    members[piece_of[index]].push_back(index);
  }
  std::vector<int> column_of(workshop.program.module.instructions.size(), -1);
  for (int column = 0; const int instruction : workshop.program.configurable) column_of[instruction] = column++;
  const Section* arguments = section_of(sections, arguments_kind());

  for (const std::vector<int>& own : members) {
    Part& part = parts_.emplace_back(Part{cutter.cut(own)});
    Flow& flow = part.piece.lowered.flow;
    for (const int input : part.piece.inputs) {
      if (piece_of[part.piece.source_of(input)] == 0) flow[input].kind = Kind::kArgument;
    }
    part.likeness = likeness_of(part.piece);
    for (const Value& value : flow.values) {
      const int column = column_of[lowered.sites[lowered.flow[part.piece.sources[value.site]].site].instruction];
      if (column >= 0 && value.is(Kind::kProduct, Kind::kReshape) && value.axes > 1) {
        part.seats.push_back({static_cast<size_t>(column), value.site});
      } else if (arguments != nullptr && value.number >= 0) {
        part.seats.push_back({arguments->first + value.number, value.site});
      }
    }
  }
}

double Piecewise::time_us(ConfigRef config, float* node_costs) {
  if (known_.size() > kMostCases) known_.clear();
  double total_us = 0;
  for (auto& [piece, likeness, seats] : parts_) {
    Flow& flow = piece.lowered.flow;
    uint64_t key = hash_with_choices(likeness, seats, config);
    for (const int input : piece.inputs) {
      flow[input].layout = layouts_[piece.source_of(input)];
      key = hash_with(key, hash_of(flow[input].layout));
    }
    auto found = known_.find(key);
    if (found == known_.end()) found = known_.emplace(key, workshop_.time(piece, seats, config)).first;

    const PieceTimes& times = found->second;
    for (int result = flow.size() - piece.outputs; const Layout& layout : times.outputs) {
      layouts_[piece.source_of(result++)] = layout;
    }
    total_us += times.time_us;
    if (node_costs != nullptr) add_times(times, piece.sources, 1, node_costs);
  }
  return total_us;
}

}  // namespace hlorank::v2
