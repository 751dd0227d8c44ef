#include "features/v2/simplify.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/hash.hpp"
#include "features/v2/layout_rules.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/reshape.hpp"
#include "features/v2/respacing.hpp"

namespace hlorank::v2 {
namespace {

Edge edge_of(const View& view) { return {view.value, view.to, view.bits}; }

class Simplifier {
 public:
  Simplifier(const Lowered& lowered, const Choices& choices)
      : lowered_(lowered), in_(lowered.flow), pinned_(in_.size()), is_alone_(in_.size()), follows_setting_(in_.size()) {
    for (const Choices::Pin& pin : choices.pins) pins_[pin.instruction].push_back(&pin);
    for (const Choices::Argument& argument : choices.arguments) arguments_[argument.number] = &argument;
    views_.resize(in_.size());
    out_.values.reserve(in_.size() + (in_.size() / 8));
    known_.assign(std::bit_ceil(static_cast<size_t>(4 * in_.size() + 8 * choices.pins.size() + 16)), {0, -1});
  }

  Simplified run() {
    for (int index = 0; index < in_.size(); ++index) visit(index);
    for (const auto& [carry, index] : loops_) {
      const Edge& edge = in_.operands(index)[1];
      const Edge next = edge_of(filled(pinned_[edge.source], in_[edge.source]).then(edge));
      out_.edges[out_[carry].first_edge + 1] = next;
    }
    const std::vector<int> renamed = out_.finish();
    for (int index = 0; index < out_.size(); ++index) follow_argument(index);
    if (!lowered_.is_compiled && !lowered_.is_rewritten) respace(out_);
    for (View& view : views_) {
      for (auto split = split_products_.find(view.value); split != split_products_.end();) {
        view = {.value = split->second};
        split = split_products_.find(view.value);
      }
      if (view.value >= 0) view.value = renamed[view.value];
    }
    return {std::move(out_), std::move(views_)};
  }

 private:
  // One copy changes both an argument's type and its layout, so the conversion is taken to come first.
  void follow_argument(int index) {
    Value& value = out_[index];
    if (!value.narrows_argument() || value.edge_count != 1) return;
    const Edge& edge = out_.operands(index)[0];
    const Value& argument = out_[edge.source];
    const std::optional<Layout> layout = passed_forward(out_, index, edge, argument.layout);
    if (!argument.is_fixed || !layout) return;
    value.layout = *layout;
    value.is_fixed = true;
    value.is_chosen = argument.is_chosen;
  }

  const Dims* pin_of(const Value& value, int operand) const {
    const auto found = pins_.empty() ? pins_.end() : pins_.find(lowered_.sites[value.site].instruction);
    if (found == pins_.end() || value.is(Kind::kResult, Kind::kCollective, Kind::kDynamicSlice)) return nullptr;
    const auto pin = std::ranges::find(found->second, operand, &Choices::Pin::operand);
    return pin == found->second.end() ? nullptr : &(*pin)->minor_to_major;
  }

  View pinned(const View& view, const Value& shape, const Dims& order, const Value& user) {
    if (shape.rank == 0) return view;
    Value pin = shaped_like(shape, Kind::kPin);
    pin.layout = layout_from(shape, order);
    pin.is_fixed = true;
    pin.site = user.site;
    pin.runs = user.runs;
    return add(pin, {{filled(view, shape)}});
  }

  // A reshape's operand follows from its result. A wish gives way to a setting upstream, unless it pads no more.
  bool is_overruled(const Value& user, int source, const Dims& order) const {
    if (!user.is(Kind::kProduct)) return true;
    if (!follows_setting_[source] || order.size() < 2) return false;
    Dims swapped = order;
    std::swap(swapped[0], swapped[1]);
    const Value& operand = in_[source];
    return padded_bytes(operand, layout_from(operand, order), operand.bits) >
           padded_bytes(operand, layout_from(operand, swapped), operand.bits);
  }

  void settle(int index, const Dims* order) {
    const Value& value = in_[index];
    const auto hands_on = [&](const Edge& edge) {
      return follows_setting_[edge.source] && edge.to.size() >= value.rank;
    };
    follows_setting_[index] = order != nullptr || (value.is(Kind::kCarry) && value.is_fixed) ||
                              std::ranges::any_of(in_.operands(index), hands_on);
    const View& view = views_[index];
    if (order == nullptr || view.value < 0) return;
    Value& made = out_[view.value];
    if (made.site != value.site || made.kind != value.kind || view.to != Axes::identity(value.rank)) return;
    made.layout = layout_from(value, *order);
    made.is_fixed = true;
  }

  void visit(int index) {
    const Value& value = in_[index];
    const std::span<const Edge> edges = in_.operands(index);
    operands_.clear();
    bool is_alone = edges.size() == 1 && is_alone_[edges[0].source];
    for (int place = 0; const Edge& edge : edges) {
      View view = edge.source > index ? pinned_[edges[0].source] : pinned_[edge.source];
      const Dims* order = pin_of(value, place++);
      if (order != nullptr && !(lowered_.is_rewritten && is_overruled(value, edge.source, *order))) {
        view = pinned(view, in_[edge.source], *order, value);
        is_alone = false;
      }
      operands_.push_back(view);
    }
    views_[index] = pinned_[index] = make(index, is_alone);
    const Dims* order = pin_of(value, -1);
    if (lowered_.is_rewritten) {
      settle(index, order);
    } else if (order != nullptr) {
      pinned_[index] = pinned(views_[index], value, *order, value);
    }
    const bool passes = value.is(Kind::kView, Kind::kReshape) && is_alone;
    is_alone_[index] = order == nullptr && !lowered_.is_rewritten && in_.uses(index).size() == 1 &&
                       (value.is(Kind::kProduct) || passes);
  }

  // `is_alone` says that the operand is a product that nothing else uses.
  View make(int index, bool is_alone) {
    Value value = in_[index];
    const std::span<const Edge> edges = in_.operands(index);
    const bool rewrites = !lowered_.is_compiled;
    if (value.is(Kind::kConstant) && value.rank == 0) return {.bits = value.bits, .constant = value.signature};
    // Weights are often narrowed once, for all their users.
    if (value.is(Kind::kView) && value.rank > 1 && value.bits < operands_[0].bits && operands_[0].value >= 0 &&
        out_[operands_[0].value].is(Kind::kArgument) && rewrites) {
      value.kind = Kind::kMap;
    }
    if (value.is(Kind::kView) || (value.is(Kind::kCopy) && rewrites)) {
      View view = operands_[0].then(edges[0]);
      view.bits = std::min(view.bits, value.bits);
      return view;
    }
    if (value.is(Kind::kReshape) && rewrites) return reshaped(operands_[0].then(edges[0]), value, is_alone);
    if (value.is(Kind::kArgument, Kind::kResult)) choose_layout(value);

    const bool is_plain_dot =
        rewrites && !lowered_.is_rewritten && value.opcode == Opcode::kDot && !needs_matrix_unit(value);
    for (size_t place = 0; place < edges.size(); ++place) {
      const Value& shape = in_[edges[place].source > index ? index : edges[place].source];
      const bool takes_views = value.is(Kind::kMap, Kind::kStore) || is_plain_dot || shape.rank == 0;
      if (!takes_views) operands_[place] = filled(operands_[place], shape);
      operands_[place] = operands_[place].then(edges[place]);
    }
    if (is_plain_dot) return multiplied(value);
    if (value.is(Kind::kReduce) && edges.size() <= 2 && rewrites) operands_[0] = unsplit(operands_[0], value);
    if (value.is(Kind::kMap)) return mapped(value, operands_);
    if (value.is(Kind::kCarry) && edges.size() == 2 && edges[1].source > index) {
      // Both edges are kept, even from a constant, so that the second can be mended.
      operands_[0] = operands_[1] = filled(operands_[0], value);
      loops_.emplace_back(out_.size(), index);
    }
    return add(value, operands_);
  }

  void choose_layout(Value& value) const {
    const auto found = arguments_.find(value.number);
    if (found == arguments_.end()) return;
    value.is_fixed = found->second->minor_to_major.has_value();
    value.tile_rows = 0;
    value.is_chosen = value.is_fixed;
    if (value.is_fixed) value.layout = layout_from(value, *found->second->minor_to_major);
  }

  static bool needs_matrix_unit(const Value& dot) {
    const auto roles = std::span(dot.roles).first(dot.axes);
    return std::ranges::all_of(std::array{Role::kLeft, Role::kRight, Role::kContracted},
                               [&](Role role) { return std::ranges::find(roles, role) != roles.end(); });
  }

  // A dot with a vector, or with nothing to sum, is a multiplication and a sum.
  View multiplied(const Value& dot) {
    Axes order;
    const View& larger = operands_[operands_[0].to.size() >= operands_[1].to.size() ? 0 : 1];
    for (const int axis : dot.axes > dot.rank ? larger.to : Axes()) order.add(axis);
    for (int axis = 0; axis < dot.axes; ++axis) order.add(axis);
    Value product = shaped_like(dot, Kind::kMap, order);
    product.opcode = Opcode::kMultiply;
    if (dot.axes == dot.rank) return mapped(product, operands_);
    for (View& operand : operands_) operand.to = operand.to.then(order.inverse(dot.axes));
    Value sum = dot;
    sum.kind = Kind::kReduce;
    sum.work = 0;
    for (int axis = 0; axis < sum.axes; ++axis) sum.roles[axis] = axis < sum.rank ? Role::kPlain : Role::kReduced;
    return add(sum, {{filled(mapped(product, operands_), product).then({.to = order, .bits = dot.bits})}});
  }

  // It is computed before the broadcast that all its operands share.
  View mapped(const Value& value, std::vector<View>& operands) {
    Axes covered;
    uint64_t constant = value.signature;
    for (int axis = 0; axis < value.rank; ++axis) {
      if (std::ranges::any_of(operands, [&](const View& view) { return view.to.contains(axis); })) covered.add(axis);
    }
    for (const View& view : operands) constant = hash_with(constant, view.constant);
    if (std::ranges::all_of(operands, [](const View& view) { return view.value < 0; })) {
      return {.bits = value.bits, .constant = constant};
    }
    if (covered.size() == value.rank || lowered_.is_compiled) return add(value, operands);
    Value small = shaped_like(value, Kind::kMap, covered);
    small.opcode = value.opcode;
    small.signature = value.signature;
    for (View& view : operands) view.to = view.to.then(covered.inverse(value.rank));
    return add(small, operands).then({.to = covered, .bits = value.bits});
  }

  // A sum over groups, as in a group norm, reads the axes before they are split, and regroups its small result.
  View unsplit(const View& input, const Value& sum) {
    if (input.value < 0) return input;
    const Value read = out_[input.value];
    const std::vector<Edge> edges(out_.operands(input.value).begin(), out_.operands(input.value).end());
    if (!read.is(Kind::kMap, Kind::kReshape) || edges.empty()) return input;
    const int split = read.is(Kind::kMap) ? edges[0].source : input.value;
    const auto is_whole = [&](const Edge& edge) {
      return edge.source == split && edge.to == Axes::identity(read.rank);
    };
    const Value reshape = out_[split];
    if (!reshape.is(Kind::kReshape) || reshape.is_fixed) return input;
    if (read.is(Kind::kMap) && !std::ranges::all_of(edges, is_whole)) return input;

    const Reshape groups(reshape);
    const Edge inner = out_.operands(split)[0];
    View view = {.value = inner.source, .bits = std::min(inner.bits, input.bits)};
    for (const int axis : inner.to) {
      const Axes parts = groups.results_of(groups.group_of(axis)).then(input.to);
      const auto kept = std::ranges::count_if(parts, [&](int part) { return part < sum.rank; });
      if (groups.inputs_of(groups.group_of(axis)).size() != 1 || parts.size() == 0 || kept > 1) return input;
      view.to.push_back(std::ranges::min(parts));
    }
    if (read.is(Kind::kReshape)) return view;
    Value map = shaped_like(out_[inner.source], Kind::kMap);
    map.opcode = read.opcode;
    map.signature = read.signature;
    map.site = read.site;
    map.runs = read.runs;
    map.bits = read.bits;
    const std::vector<View> operands(edges.size(), {inner.source, Axes::identity(map.rank), inner.bits});
    return add(map, operands).then({.to = view.to, .bits = input.bits});
  }

  // The same view, of a value that has all the axes of `shape`.
  View filled(const View& view, const Value& shape) {
    if (view.to.size() == shape.rank && view.value >= 0) return view;
    return add(shaped_like(shape, Kind::kBroadcast), {{view}});
  }

  // `input` maps to the inner axes of `reshape`.
  View reshaped(View input, Value reshape, bool is_alone) {
    const Reshape groups(reshape);
    bool only_renames = true;
    View renamed = input;
    for (int place = 0; place < input.to.size(); ++place) {
      only_renames = only_renames && groups.keeps(input.to[place]);
      renamed.to.set(place, groups.results_of(groups.group_of(input.to[place]))[0]);
    }
    if (only_renames) return renamed;

    const int inputs = reshape.axes - reshape.rank;
    Axes inner;
    for (int axis = reshape.rank; axis < reshape.axes; ++axis) inner.push_back(axis);
    if (input.to.size() < inputs) {
      const Value shape = shaped_like(reshape, Kind::kBroadcast, inner);
      input.to = input.to.then(inner.inverse(reshape.axes));
      return add(reshape, {{filled(input, shape).then({.to = inner, .bits = input.bits})}});
    }

    const Value source = out_[input.value];
    if (source.is(Kind::kReshape) && !source.is_fixed && input.to == inner &&
        reshape.rank + source.axes - source.rank <= kMaxAxes) {
      const Edge edge = out_.operands(input.value)[0];
      Axes shifted = Axes::unmapped(source.rank);
      std::fill(reshape.sizes.begin() + reshape.rank, reshape.sizes.end(), 0);
      reshape.axes = reshape.rank;
      for (int axis = source.rank; axis < source.axes; ++axis) {
        shifted.push_back(reshape.add_axis(source.sizes[axis], Role::kInput));
      }
      return reshaped({edge.source, edge.to.then(shifted), std::min(edge.bits, input.bits)}, reshape, false);
    }
    if (is_alone && source.opcode == Opcode::kDot && source.is(Kind::kProduct)) {
      if (const std::optional<View> split = split_product(input, reshape, groups)) return *split;
    }
    return add(reshape, {{input}});
  }

  // A reshape that only splits a dot's free axes moves to its operands.
  std::optional<View> split_product(const View& input, const Value& reshape, const Reshape& groups) {
    const Value dot = out_[input.value];
    if (reshape.rank + dot.axes - dot.rank > kMaxAxes / 2) return std::nullopt;
    Value split = dot;
    split.axes = 0;
    std::array<Axes, kMaxAxes> pieces;  // Of each old axis, from major to minor.
    View result = {.bits = input.bits};
    for (int axis = 0; axis < dot.axes; ++axis) {
      if (axis >= dot.rank) {
        pieces[axis].push_back(split.add_axis(dot.sizes[axis], dot.roles[axis]));
        continue;
      }
      const int group = groups.group_of(input.to[axis]);
      const Axes results = groups.results_of(group);
      if (groups.inputs_of(group).size() != 1 || (results.size() > 1 && dot.roles[axis] == Role::kBatch)) {
        return std::nullopt;
      }
      for (int place = results.size() - 1; place >= 0; --place) {
        pieces[axis].push_back(split.add_axis(reshape.sizes[results[place]], dot.roles[axis]));
        result.to.push_back(results[place]);
      }
    }
    split.rank = split.full_rank = reshape.rank;
    split.dimensions = Axes::identity(split.rank);

    const std::vector<Edge> edges(out_.operands(input.value).begin(), out_.operands(input.value).end());
    std::vector<View> operands;
    for (const Edge& edge : edges) {
      Axes to;
      for (const int axis : edge.to) {
        for (const int piece : pieces[axis]) to.push_back(piece);
      }
      Value operand = shaped_like(split, Kind::kReshape, to);
      operand.opcode = Opcode::kReshape;
      operand.site = reshape.site;
      operand.bits = edge.bits;
      View whole = {.value = edge.source, .bits = edge.bits};
      for (const int axis : edge.to) whole.to.push_back(operand.add_axis(dot.sizes[axis], Role::kInput));
      operands.push_back(reshaped(whole, operand, false).then({.to = to, .bits = edge.bits}));
    }
    result.value = add(split, operands).value;
    split_products_[input.value] = result.value;
    return result;
  }

  View add(const Value& value, std::span<const View> operands) {
    uint64_t key =
        hash_with(value.signature, (static_cast<uint64_t>(value.kind) << 16) | (value.rank << 8) | value.bits);
    for (int axis = 0; axis < value.axes; ++axis) key = (key * 0x9e3779b97f4a7c15ULL) + value.sizes[axis];
    edges_.clear();
    for (const View& view : operands) {
      key = hash_with(key, view.value < 0 ? view.constant : view.value);
      for (const int axis : view.to) key = (key * 31) + axis;
      if (view.value >= 0) edges_.push_back(edge_of(view));
    }
    const View made = {out_.size(), Axes::identity(value.rank), value.bits};
    const bool is_unique = lowered_.is_compiled || value.is(Kind::kArgument, Kind::kResult, Kind::kCarry, Kind::kPin,
                                                            Kind::kCustom, Kind::kCollective);
    if (!is_unique && 2 * ++known_count_ < known_.size()) {
      key = hash_with(key, std::bit_cast<uint64_t>(value.runs));
      size_t slot = key & (known_.size() - 1);
      while (known_[slot].second >= 0 && known_[slot].first != key) slot = (slot + 1) & (known_.size() - 1);
      if (known_[slot].second >= 0) return {known_[slot].second, made.to, made.bits};
      known_[slot] = {key, made.value};
    }
    out_.add(value, edges_);
    return made;
  }

  const Lowered& lowered_;
  const Flow& in_;
  std::unordered_map<int, std::vector<const Choices::Pin*>> pins_;  // By instruction.
  std::unordered_map<int, const Choices::Argument*> arguments_;
  Flow out_;
  std::vector<View> views_;
  std::vector<View> pinned_;  // As their users see them.
  std::vector<bool> is_alone_;
  std::vector<bool> follows_setting_;
  std::unordered_map<int, int> split_products_;
  std::vector<std::pair<int, int>> loops_;       // A carried value, new and old.
  std::vector<std::pair<uint64_t, int>> known_;  // An open hash table of the values so far.
  size_t known_count_ = 0;
  std::vector<View> operands_;
  std::vector<Edge> edges_;
};

}  // namespace

Simplified simplify(const Lowered& lowered, const Choices& choices) { return Simplifier(lowered, choices).run(); }

}  // namespace hlorank::v2
