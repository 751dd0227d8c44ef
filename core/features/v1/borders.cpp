#include "features/v1/borders.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "features/v1/layouts.hpp"
#include "ir/entry.hpp"

namespace hlorank::v1 {
namespace {

bool has_other_order(const Shape& shape) {
  return has_layout(shape) && is_permutation(shape.minor_to_major, shape.rank()) &&
         !std::ranges::is_sorted(shape.minor_to_major, std::greater());
}

const Shape* element_at(const Shape& tuple, int64_t place) {
  return place >= 0 && place < std::ssize(tuple.elements) ? &tuple.elements[static_cast<size_t>(place)] : nullptr;
}

std::map<int, Layout> stated_arguments(const Module& module, const Shape& header) {
  const Computation& entry = module.computations[module.entry];
  std::map<int, const Shape*> stated;
  std::map<int, Layout> layouts;
  for (int index = entry.begin; index < entry.end; ++index) {
    const Instruction& instruction = module.instructions[index];
    const Shape* shape = nullptr;
    if (instruction.is(Opcode::kParameter)) {
      shape = element_at(header, instruction.parameter_number);
      if (shape == nullptr) shape = &instruction.shape;
    } else if (instruction.is(Opcode::kGetTupleElement) && !instruction.operands.empty()) {
      const auto tuple = stated.find(instruction.operands[0]);
      if (tuple != stated.end()) shape = element_at(*tuple->second, instruction.get(attr::kTupleIndex));
    }
    if (shape == nullptr) continue;
    stated[index] = shape;
    if (has_other_order(*shape) && shape->rank() == instruction.shape.rank()) {
      layouts[index] = layout_of(shape->minor_to_major);
    }
  }
  return layouts;
}

// JAX prints a transpose in the order that would make it free, and a result computed from it inherits that order.
void keep_stated_orders(Shape& result, const std::set<std::pair<Dims, Dims>>& transposed) {
  if (!has_other_order(result) || transposed.contains({result.dims, result.minor_to_major})) result.minor_to_major = {};
  for (Shape& element : result.elements) keep_stated_orders(element, transposed);
}

void add_carriers(const Module& module, int start, std::set<int>& carriers) {
  for (std::vector<int> waiting = {start}; !waiting.empty();) {
    const int index = waiting.back();
    waiting.pop_back();
    const Instruction& instruction = module.instructions[index];
    if (!instruction.is(Opcode::kTuple) || !carriers.insert(index).second) continue;
    waiting.insert(waiting.end(), instruction.operands.begin(), instruction.operands.end());
  }
}

}  // namespace

Borders borders_of(const Module& module) {
  if (module.computations.empty()) return {};
  EntryShapes header = stated_entry_shapes(module).value_or(EntryShapes());
  Borders borders{.arguments = stated_arguments(module, header.parameters), .result = std::move(header.result)};
  std::set<std::pair<Dims, Dims>> transposed;
  std::set<int> sources;  // Of carried elements.
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    const Instruction& instruction = module.instructions[index];
    const Shape& shape = instruction.shape;
    if (instruction.is(Opcode::kTranspose)) transposed.emplace(shape.dims, shape.minor_to_major);
    if (instruction.is(Opcode::kWhile, Opcode::kParameter)) sources.insert(index);
    if (instruction.operands.empty()) continue;
    if (instruction.is(Opcode::kGetTupleElement) && sources.contains(instruction.operands[0])) {
      (shape.is_tuple() ? sources : borders.carried).insert(index);
    }
    if (!instruction.is(Opcode::kWhile) || instruction.called.empty()) continue;
    add_carriers(module, instruction.operands[0], borders.carriers);
    add_carriers(module, module.computations[instruction.called[0]].root, borders.carriers);
  }
  keep_stated_orders(borders.result, transposed);
  return borders;
}

}  // namespace hlorank::v1
