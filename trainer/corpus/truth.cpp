#include "trainer/corpus/truth.hpp"

#include <algorithm>
#include <unordered_map>

#include "features/v2/padding.hpp"
#include "features/v2/reshape.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kMostSteps = 48;

// The program's value that a compiled one is.
struct Match {
  int value = -1;
  bool has_axes = false;
  bool is_exact = false;             // The two have the same sizes.
  std::array<Axes, kMaxAxes> parts;  // For each compiled axis the program's, from minor to major.
};

// For each axis of `from`, one of `to` with its size: the hinted one, the one in its place, or the first that is left.
std::optional<Axes> pair_sizes(const Value& from, const Value& to, const Axes& hints) {
  if (from.rank != to.rank) return std::nullopt;
  Axes paired = Axes::unmapped(from.rank);
  const auto take = [&](int axis, int other) {
    if (paired[axis] >= 0 || other < 0 || other >= to.rank || paired.contains(other)) return;
    if (from.sizes[axis] == to.sizes[other]) paired.set(axis, other);
  };
  for (int axis = 0; axis < from.rank; ++axis) take(axis, hints[axis]);
  const bool is_in_place = std::ranges::equal(from.result_sizes(), to.result_sizes());
  for (int axis = 0; axis < from.rank; ++axis) {
    for (int other = is_in_place ? axis : 0; other < to.rank + axis; ++other) take(axis, other % to.rank);
  }
  return std::ranges::count(paired, kNoAxis) == 0 ? std::optional(paired) : std::nullopt;
}

Match match_axes(const Value& compiled, const Value& shape, const Axes& hints = {}) {
  Match match;
  if (const std::optional<Axes> paired = pair_sizes(compiled, shape, hints)) {
    for (int axis = 0; axis < compiled.rank; ++axis) match.parts[axis].add((*paired)[axis]);
    match.has_axes = match.is_exact = true;
  } else if (compiled.elements() == shape.elements() && compiled.rank + shape.rank <= kMaxAxes) {
    Value regrouped = shaped_like(shape, Kind::kReshape);
    for (const uint32_t size : compiled.result_sizes()) regrouped.add_axis(size, Role::kInput);
    const Reshape reshape(regrouped);
    match.has_axes = true;
    for (int axis = 0; axis < compiled.rank; ++axis) {
      const int group = reshape.group_of(shape.rank + axis);
      match.parts[axis] = reshape.results_of(group);
      match.has_axes = match.has_axes && (match.parts[axis].size() == 1 || reshape.inputs_of(group).size() == 1);
    }
  } else if (compiled.rank == shape.rank) {  // The compiler may run it in a loop, piece by piece.
    int differing = 0;
    for (int axis = 0; axis < compiled.rank; ++axis) {
      match.parts[axis].add(axis);
      differing += compiled.sizes[axis] != shape.sizes[axis] ? 1 : 0;
    }
    match.has_axes = differing == 1 && compiled.rank > 2;
  }
  return match;
}

class Aligner {
 public:
  Aligner(const Pair& program, const Pair& optimised)
      : program_(program),
        optimised_(optimised),
        ours_(program.simplified.flow),
        real_(optimised.simplified.flow),
        matches_(real_.size()),
        buffer_at_(real_.size(), -1) {
    const Flow& lowered = program.lowered.flow;
    for (int index = 0; index < lowered.size(); ++index) {
      if (lowered[index].is(Kind::kResult)) continue;
      by_name_[program.module.instructions[program.lowered.sites[lowered[index].site].instruction].name].push_back(
          index);
    }
    for (int index = 0; index < ours_.size(); ++index) {
      if (ours_[index].is(Kind::kBroadcast)) broadcasts_[ours_[index].site] = index;
    }
  }

  Truth run(const Timeline& timeline) {
    for (int pass = 0; pass < 2; ++pass) {
      for (int index = 0; index < real_.size(); ++index) {
        if (matches_[index].value < 0) matches_[index] = match(index);
      }
    }
    truth_.layouts.resize(ours_.size());
    truth_.contractions.resize(ours_.size());
    for (int index = 0; index < real_.size(); ++index) {
      note_layout(index);
      note_buffer(index);
    }
    note_kernels(timeline);
    return std::move(truth_);
  }

 private:
  bool is_called_through(int site, std::string_view calls) const {
    for (site = program_.lowered.sites[site].caller; site >= 0; site = program_.lowered.sites[site].caller) {
      const Instruction& caller = program_.module.instructions[program_.lowered.sites[site].instruction];
      if (calls.ends_with(caller.name + "/")) calls.remove_suffix(caller.name.size() + 1);
    }
    return calls.empty();
  }

  // The lowered value that `op_name` names. A pin's names stand for the value that it holds.
  int tagged(int instruction, const Value& compiled) const {
    const std::string_view tag = optimised_.module.instructions[instruction].get(attr::kMetadata).op_name;
    for (std::string_view path = tag.substr(0, tag.find(';')); !path.empty();) {
      const std::string_view calls = path.substr(0, path.rfind('/') + 1);
      std::string_view name = path.substr(calls.size());
      path = calls.substr(0, calls.size() - (calls.empty() ? 0 : 1));
      int64_t operand = -1;
      if (const size_t dot = name.rfind('.'); !by_name_.contains(name) && dot != std::string_view::npos) {
        if (name.substr(dot).starts_with(".operand")) operand = to_integer(name.substr(dot + 8)).value_or(-1);
        name = name.substr(0, dot);
      }
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) continue;
      const Flow& lowered = program_.lowered.flow;
      const int best = std::ranges::max(found->second, {}, [&](int index) {
        return std::tuple(is_called_through(lowered[index].site, calls), lowered[index].kind == compiled.kind,
                          lowered[index].elements() == compiled.elements());
      });
      return operand >= 0 && operand < lowered[best].edge_count ? lowered.operands(best)[operand].source : best;
    }
    return -1;
  }

  int past_pins(int index, Axes& to) const {
    for (; ours_[index].is(Kind::kPin); index = ours_.operands(index)[0].source)
      to = ours_.operands(index)[0].to.then(to);
    return index;
  }

  // Which axis of `value` each axis of the compiled one is, as far as their operands tell.
  Axes hints_from_operands(int index, int value) const {
    Axes hints = Axes::unmapped(real_[index].rank);
    for (const Edge& real : real_.operands(index)) {
      const Match& source = matches_[real.source];
      int found = 0;
      Axes onward;
      for (const Edge& edge : ours_.operands(value)) {
        Axes to = edge.to;
        if (past_pins(edge.source, to) == source.value && ++found == 1) onward = to;
      }
      for (int axis = 0; found == 1 && source.is_exact && axis < real.to.size(); ++axis) {
        if (real.to[axis] >= 0 && real.to[axis] < hints.size()) hints.set(real.to[axis], onward[source.parts[axis][0]]);
      }
    }
    return hints;
  }

  Match as_value(int index, int value, const Axes& usual = {}) const {
    Axes hints = hints_from_operands(index, value);
    for (int axis = 0; axis < hints.size(); ++axis) {
      if (hints[axis] < 0 && !hints.contains(usual[axis])) hints.set(axis, usual[axis]);
    }
    Match match = match_axes(real_[index], ours_[value], hints);
    match.value = value;
    return match;
  }

  Match by_tag(int index) const {
    const Value& compiled = real_[index];
    const int op = tagged(optimised_.lowered.sites[compiled.site].instruction, compiled);
    if (op < 0) return {};
    const Value& shape = program_.lowered.flow[op];
    const View& view = program_.simplified.views[op];
    if (const auto made = broadcasts_.find(shape.site); made != broadcasts_.end() && view.to.size() < compiled.rank) {
      return as_value(index, made->second);
    }
    if (view.value < 0) return {};
    Axes to = view.to;
    int value = past_pins(view.value, to);
    if (compiled.is(Kind::kMap) && ours_[value].is(Kind::kReduce) && ours_[value].opcode == Opcode::kDot) {
      return as_value(index, past_pins(ours_.operands(value)[0].source, to));
    }
    const std::optional<Axes> paired = pair_sizes(compiled, shape, {});
    Match match = as_value(index, value, paired ? paired->then(to.inverse(shape.rank)) : Axes());
    if (!match.has_axes && to.size() == shape.rank) {
      match = match_axes(compiled, shape);
      match.value = value;
      for (Axes& part : match.parts) part = part.then(to.inverse(shape.rank));
    }
    return match;
  }

  Match inherited(int index, const Edge& edge) const {
    const Match& source = matches_[edge.source];
    if (edge.to.size() != real_[index].rank || std::ranges::count(edge.to, kNoAxis) > 0) return {};
    Match match = source;
    for (int axis = 0; axis < edge.to.size(); ++axis) match.parts[edge.to[axis]] = source.parts[axis];
    return match;
  }

  template <class Visit>
  void each_user(int value, const Visit& visit) const {
    for (const Use& use : ours_.uses(value)) {
      if (ours_[use.user].is(Kind::kPin)) {
        each_user(use.user, visit);
      } else {
        visit(use.user);
      }
    }
  }

  Match reshaped(int index) const {
    const Match tag = by_tag(index);
    const int source = real_[index].edge_count > 0 ? matches_[real_.operands(index)[0].source].value : -1;
    if (tag.is_exact && ours_[tag.value].is(Kind::kReshape)) return tag;
    if (source < 0) return {.value = tag.value};
    std::vector<int> candidates;
    each_user(source, [&](int user) {
      if (ours_[user].is(Kind::kReshape)) candidates.push_back(user);
    });
    candidates.push_back(source);
    if (Axes to; ours_[source].is(Kind::kReshape))
      candidates.push_back(past_pins(ours_.operands(source)[0].source, to));
    for (const int candidate : candidates) {
      if (const Match match = as_value(index, candidate); match.is_exact) return match;
    }
    return {.value = source};
  }

  Match carried(int index) const {
    for (int place = real_[index].edge_count - 1; place >= 0; --place) {
      const int source = matches_[real_.operands(index)[place].source].value;
      int carry = -1;
      if (source >= 0) {
        each_user(source, [&](int user) {
          if (ours_[user].is(Kind::kCarry) && ours_[user].edge_count == real_[index].edge_count) carry = user;
        });
      }
      if (carry >= 0 && (place > 0 || !ours_[source].is(Kind::kBroadcast))) return as_value(index, carry);
    }
    return real_[index].edge_count == 1 ? inherited(index, real_.operands(index)[0]) : Match();
  }

  // A conversion is part of an edge in the compiled program, but may be a value of ours.
  Match narrowed(Match match, const Value& compiled) const {
    const int argument = match.value;
    if (!ours_[argument].is(Kind::kArgument) || compiled.bits >= ours_[argument].bits) return match;
    for (const Use& use : ours_.uses(argument)) {
      if (ours_[use.user].opcode != Opcode::kConvert) continue;
      match.value = use.user;
      for (Axes& part : match.parts) part = part.then(ours_.edges[use.edge].to);
      break;
    }
    return match;
  }

  Match match(int index) const {
    const Value& value = real_[index];
    if (value.is(Kind::kResult)) return {};
    if (value.is(Kind::kReshape)) return reshaped(index);
    if (value.is(Kind::kCarry)) return carried(index);
    if (value.is(Kind::kCopy, Kind::kStore, Kind::kMove) && value.edge_count > 0) {
      if (const Match match = inherited(index, real_.operands(index)[0]); match.value >= 0)
        return narrowed(match, value);
    }
    return by_tag(index);
  }

  std::optional<Layout> layout_of(int index) const {
    const Match& match = matches_[index];
    if (match.value < 0 || !match.has_axes) return std::nullopt;
    const Value& value = ours_[match.value];
    Layout layout;
    for (const int axis : real_[index].layout.order) {
      for (const int part : match.parts[axis]) layout.order.add(part);
    }
    if (layout.order.size() != value.rank) return std::nullopt;
    if (value.full_rank > value.rank) {
      layout.unit_lane = real_[index].layout.unit_lane;
      layout.unit_sublane = real_[index].layout.unit_sublane && (value.rank > 1 || layout.unit_lane);
    }
    return layout;
  }

  void note_layout(int index) {
    const Value& compiled = real_[index];
    const int value = matches_[index].value;
    if (value < 0 || truth_.layouts[value] || compiled.is(Kind::kCopy, Kind::kMove)) return;
    if (compiled.is(Kind::kProduct) != ours_[value].is(Kind::kProduct)) return;
    if (compiled.is(Kind::kStore) && !ours_[value].is(Kind::kBroadcast) && ours_[value].opcode != Opcode::kConvert)
      return;
    if (compiled.is(Kind::kReshape) && !ours_[value].is(Kind::kReshape)) return;
    truth_.layouts[value] = layout_of(index);
    for (int axis = compiled.rank; axis < compiled.axes; ++axis) {
      if (compiled.roles[axis] == Role::kContracted) truth_.contractions[value] = compiled.sizes[axis];
    }
  }

  void note_buffer(int index) {
    const Value& value = real_[index];
    if (value.is(Kind::kMove) && value.edge_count > 0) {
      buffer_at_[index] = buffer_at_[buffer_of(real_, real_.operands(index)[0].source)];
      if (buffer_at_[index] < 0) return;
      Buffer& buffer = truth_.buffers[buffer_at_[index]];
      buffer.is_prefetched = buffer.is_prefetched || (value.is_fast && !buffer.is_fast);
    } else if (value.is(Kind::kStore, Kind::kArgument, Kind::kCarry, Kind::kConstant)) {
      buffer_at_[index] = static_cast<int>(truth_.buffers.size());
      // The compiler may move an operation past a reduction, and its name then stays on something far smaller.
      const Match& match = matches_[index];
      const bool is_other = match.value >= 0 && !match.has_axes && 8 * value.elements() < ours_[match.value].elements();
      truth_.buffers.push_back({.value = is_other ? -1 : match.value,
                                .layout = layout_of(index),
                                .bytes = padded_bytes(value) * value.runs,
                                .is_made = value.is(Kind::kStore),
                                .is_fast = value.is_fast});
    }
  }

  Spent owner_of(const Fused& kernel) {
    const bool is_copy = lone_copy(real_, kernel) >= 0;
    int first = ours_.size();
    for (const int output : kernel.outputs) {
      if (matches_[output].value >= 0) first = std::min(first, matches_[output].value);
    }
    for (const int output : kernel.outputs) {
      if (buffer_at_[output] < 0) continue;
      truth_.buffers[buffer_at_[output]].is_copy = is_copy;
      truth_.buffers[buffer_at_[output]].joins = matches_[output].value > first;
    }
    if (first < ours_.size()) return {first, is_copy ? buffer_at_[kernel.outputs[0]] : -1};
    for (auto member = kernel.members.rbegin(); member != kernel.members.rend(); ++member) {
      if (matches_[*member].value >= 0) return {matches_[*member].value};
      for (const Edge& edge : real_.operands(*member)) {
        if (matches_[edge.source].value >= 0) return {matches_[edge.source].value};
      }
    }
    return {};
  }

  void note_kernels(const Timeline& timeline) {
    std::unordered_map<int, Spent> owners;  // By instruction.
    for (const Fused& kernel : stated_kernels(real_)) owners[real_[kernel.outputs[0]].kernel] = owner_of(kernel);
    for (int index = 0; index < real_.size(); ++index) {
      const int instruction = optimised_.lowered.sites[real_[index].site].instruction;
      if (real_[index].is(Kind::kMove)) owners[instruction] = {matches_[index].value};
    }
    for (const Kernel& kernel : timeline.kernels) {
      const std::vector<int>& operands = optimised_.module.instructions[kernel.instruction].operands;
      auto owner = owners.find(kernel.instruction);
      if (owner == owners.end() && !operands.empty()) owner = owners.find(operands[0]);
      Spent spent = owner == owners.end() ? Spent() : owner->second;
      spent.time_us = kernel.time_us * kernel.runs;
      truth_.spent.push_back(spent);
    }
    truth_.time_us = timeline.time_us();
  }

  const Pair& program_;
  const Pair& optimised_;
  const Flow& ours_;
  const Flow& real_;
  std::unordered_map<std::string_view, std::vector<int>> by_name_;  // Lowered values.
  std::unordered_map<int, int> broadcasts_;                         // By site.
  std::vector<Match> matches_;                                      // By compiled value,
  std::vector<int> buffer_at_;                                      // as this is.
  Truth truth_;
};

}  // namespace

Truth truth_of(const Pair& program, const Pair& optimised, const Timeline& timeline) {
  return Aligner(program, optimised).run(timeline);
}

std::vector<int> place_buffers(const Truth& truth, const Copied& copied) {
  const Flow& flow = copied.flow;
  // A copy before a reshape does the work of one after it, so both belong to the value that is reshaped.
  std::vector<int> family(flow.size());
  std::unordered_map<int, int> own;
  std::unordered_map<int, std::vector<int>> copies;  // By family.
  for (int index = 0; index < flow.size(); ++index) {
    family[index] = flow[index].is(Kind::kCopy, Kind::kReshape) ? family[flow.operands(index)[0].source] : index;
    if (flow[index].is(Kind::kCopy)) {
      copies[family[index]].push_back(index);
    } else {
      own[copied.origins[index]] = index;
    }
  }
  std::vector<int> places(truth.buffers.size(), -1);
  std::vector<bool> is_taken(flow.size());
  for (int care = 2; care >= 0; --care) {
    for (size_t place = 0; place < places.size(); ++place) {
      const Buffer& buffer = truth.buffers[place];
      const auto base = own.find(buffer.value);
      if (places[place] >= 0 || base == own.end()) continue;
      const auto has_order = [&](int index) {
        return copied.origins[index] == buffer.value && buffer.layout &&
               buffer.layout->order == flow[index].layout.order;
      };
      const auto has_lanes = [&](int index) {
        return buffer.layout &&
               flow[index].size_of(flow[index].layout.order[0]) == flow[base->second].size_of(buffer.layout->order[0]);
      };
      if (!buffer.is_copy && (care == 0 || has_order(base->second))) places[place] = base->second;
      for (const int copy : copies[family[base->second]]) {
        const bool fits = care == 2 ? has_order(copy) : buffer.is_copy && (care == 0 || has_lanes(copy));
        if (places[place] < 0 && fits && !is_taken[copy] && buffer.is_made) places[place] = copy;
      }
      if (places[place] >= 0) is_taken[places[place]] = true;
    }
  }
  return places;
}

std::vector<int> place_buffers_loosely(const Truth& truth, const Copied& copied) {
  const Flow& flow = copied.flow;
  std::vector<int> places = place_buffers(truth, copied);
  std::vector<bool> is_taken(flow.size());
  std::unordered_map<int, int> own;
  for (const int index : places) {
    if (index >= 0) is_taken[index] = true;
  }
  for (int index = 0; index < flow.size(); ++index) own.try_emplace(copied.origins[index], index);
  for (size_t place = 0; place < places.size(); ++place) {
    const Buffer& buffer = truth.buffers[place];
    if (!buffer.is_copy || places[place] >= 0 || !own.contains(buffer.value)) continue;
    std::vector<int> near = {own[buffer.value]};
    const auto reach = [&](int index) {
      const bool is_alike = flow[index].elements() == flow[near[0]].elements();
      if (is_alike && std::ranges::find(near, index) == near.end()) near.push_back(index);
    };
    for (size_t next = 0; next < std::min(near.size(), kMostSteps) && places[place] < 0; ++next) {
      const int index = near[next];
      if (flow[index].is(Kind::kCopy) && !is_taken[index]) is_taken[places[place] = index] = true;
      for (const Use& use : flow.uses(index)) {
        if (!flow[use.user].is(Kind::kProduct)) reach(use.user);
      }
      if (flow[index].is(Kind::kProduct)) continue;
      for (const Edge& edge : flow.operands(index)) reach(edge.source);
    }
  }
  return places;
}

}  // namespace hlorank::v2
