#include "features/v3/loop_nest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/hash.hpp"
#include "features/v2/effort.hpp"

namespace hlorank::v3 {
namespace {

constexpr int kMostVisits = 512;
constexpr size_t kMostDigits = 32;

std::array<double, v2::kMaxAxes> steps_of(const Value& value, const Axes& order) {
  std::array<double, v2::kMaxAxes> steps{};
  double step = 1;
  for (const int axis : order) {
    if (axis < 0) continue;
    steps[axis] = step;
    step *= value.sizes[axis];
  }
  return steps;
}

}  // namespace

double Read::run() const {
  double run = 1;
  for (const Stride& stride : strides) {
    if (stride.step != run) break;
    run *= stride.trips;
  }
  return run;
}

bool Read::reorders() const {
  double last = 0;
  return std::ranges::any_of(
      strides, [&](const Stride& stride) { return stride.step > 0 && stride.step < std::exchange(last, stride.step); });
}

LoopNest LoopTracer::nest_of(int root) {
  nest_ = {};
  ++turn_;
  visits_ = 0;
  // An update in place loops only over what it writes.
  int top = root;
  while (flow_[top].is(Kind::kStore, Kind::kView, Kind::kReshape) && flow_[top].edge_count == 1) {
    top = flow_.operands(top)[0].source;
  }
  const bool updates =
      flow_[top].is(Kind::kUpdate) && flow_[top].edge_count > 1 && (top == root || !flow_[top].is_stored);
  const Value& output = flow_[updates ? flow_.operands(top)[1].source : root];

  Digits digits;
  Role last = Role::kPlain;
  for (const int axis : output.layout.order) {
    const Role role = output.is(Kind::kCopy) ? output.roles[axis] : Role::kPlain;
    const bool joins = role == last && (role == Role::kLeft || role == Role::kRight || role == Role::kContracted);
    if (joins) digits.back().is_regrouped = true;
    if (!joins) {
      nest_.loops.push_back(1);
      nest_.dimensions.push_back(output.is(Kind::kCopy) ? -static_cast<int>(nest_.loops.size()) : axis);
    }
    nest_.loops.back() *= output.sizes[axis];
    const auto own = static_cast<int8_t>(axis);
    digits.push_back({output.size_of(axis), 1, own, static_cast<int8_t>(nest_.loops.size() - 1), own, joins});
    last = role;
  }
  nest_.elements = output.elements();
  if (nest_.elements == 0) return std::move(nest_);
  if (updates) {
    ++nest_.kinds[static_cast<int>(Kind::kUpdate)];
    follow(v2::whole(flow_, flow_.operands(top)[1].source), digits, 1);
  } else {
    compute(root, digits, 1);
  }
  return std::move(nest_);
}

void LoopTracer::compute(int index, const Digits& digits, double share) {
  const Value& value = flow_[index];
  ++nest_.kinds[static_cast<int>(value.kind)];
  Digits inner = value.is(Kind::kReshape) ? regrouped(index, digits) : digits;
  for (int axis = value.rank; value.is(Kind::kReduce, Kind::kProduct) && axis < value.axes; ++axis) {
    if (inner.size() >= kMostDigits) break;
    const auto own = static_cast<int8_t>(axis);
    inner.insert(inner.begin(),
                 {value.size_of(axis), 1, own, static_cast<int8_t>(v2::kMaxAxes + axis), v2::kNoAxis, false});
  }
  double elements = share;
  for (const Digit& digit : inner) elements *= digit.trips;
  const bool converts =
      value.is(Kind::kView) && value.edge_count == 1 && flow_[flow_.operands(index)[0].source].bits != value.bits;
  if (converts || !value.is(Kind::kView, Kind::kReshape, Kind::kCopy, Kind::kPin, Kind::kStore)) {
    nest_.operations[value.is(Kind::kMap) ? static_cast<int>(v2::effort_of(value.opcode)) : 0] += elements;
  }
  for (const Edge& edge : flow_.operands(index)) {
    nest_.broadcasts = nest_.broadcasts || edge.to.size() < (value.is(Kind::kView, Kind::kMap) ? value.rank : 0);
    const bool is_part = value.is(Kind::kConcatenate, Kind::kPad);
    follow(edge, inner,
           is_part ? share * std::min(1.0, flow_[edge.source].elements() / std::max(value.elements(), 1.0)) : share);
  }
}

void LoopTracer::follow(const Edge& edge, Digits digits, double share) {
  const Value& source = flow_[edge.source];
  if (source.rank == 0 || visits_ >= kMostVisits) return;
  uint64_t way = mix_bits(turn_);
  for (Digit& digit : digits) {
    digit.axis = static_cast<int8_t>(edge.to.find(digit.axis));
    way = hash_with(way, std::bit_cast<uint64_t>(digit.step) + static_cast<uint64_t>(digit.axis + 1));
  }
  if (std::exchange(seen_[edge.source], way) == way) return;
  ++visits_;
  if (!source.is_stored) return compute(edge.source, digits, share);

  // A library's dot makes matrices.
  const auto is_joined = [&](int axis) {
    const Role role = axis >= 0 && source.opcode == Opcode::kDot ? source.roles[axis] : Role::kPlain;
    return (role == Role::kLeft || role == Role::kRight) && std::ranges::count(source.roles, role) > 1;
  };
  const auto steps = steps_of(source, source.layout.order);
  Read& read = nest_.reads.emplace_back(Read{edge.source, share});
  for (const Digit& digit : digits) {
    const double step = digit.axis < 0 ? 0 : digit.step * steps[digit.axis];
    read.elements *= digit.trips;
    read.digits.push_back(
        {digit.trips, step, digit.loop, digit.origin, digit.axis, digit.is_regrouped || is_joined(digit.axis)});
    Stride* last = read.strides.empty() ? nullptr : &read.strides.back();
    if (last != nullptr && last->loop == digit.loop && last->step * last->trips == step) {
      last->trips *= digit.trips;
    } else {
      read.strides.push_back(read.digits.back());
    }
  }
}

// A digit that runs past the end of an operand's axis splits in two.
LoopTracer::Digits LoopTracer::regrouped(int reshape, const Digits& digits) const {
  const Value& value = flow_[reshape];
  const Edge& edge = flow_.operands(reshape)[0];
  const bool is_physical = value.opcode == Opcode::kBitcast && value.kernel >= 0;
  Axes inputs;
  for (int axis = value.axes - 1; axis >= value.rank; --axis) inputs.push_back(axis);
  if (is_physical) inputs = flow_[edge.source].layout.order.then(edge.to);
  const auto result_steps = steps_of(value, is_physical ? value.layout.order : Axes::row_major(value.rank));
  const auto input_steps = steps_of(value, inputs);

  Digits split;
  for (Digit digit : digits) {
    if (digit.axis < 0) {
      split.push_back(digit);
      continue;
    }
    double step = digit.step * result_steps[digit.axis];
    for (const int axis : inputs) {
      if (axis < 0 || digit.trips <= 1 || step >= input_steps[axis] * value.sizes[axis]) continue;
      const double own = std::max(1.0, std::floor(step / input_steps[axis]));
      const double room = split.size() < kMostDigits ? std::ceil(value.sizes[axis] / own) : digit.trips;
      const bool is_regrouped = digit.is_regrouped || value.sizes[axis] != value.sizes[digit.axis];
      split.push_back(
          {std::min(digit.trips, room), own, static_cast<int8_t>(axis), digit.loop, digit.origin, is_regrouped});
      digit.trips /= split.back().trips;
      step *= room;
    }
  }
  return split;
}

}  // namespace hlorank::v3
