#include <algorithm>
#include <map>
#include <set>

#include "features/v2/padding.hpp"
#include "features/v2/respacing.hpp"
#include "model/v2/problem.hpp"
#include "model/v2/written.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kLeastPadding = 1.1;

PaddedTensor padding_of(const Value& value, int instruction, int tensor, const Shape& written) {
  return {instruction,
          tensor,
          shape_of(value, written),
          written_layout(value, value.layout),
          as_written(value).elements() * value.bits / 8,
          padded_bytes(value)};
}

bool is_padded(const PaddedTensor& entry) { return entry.padded_bytes > kLeastPadding * entry.bytes; }
std::string key_of(const PaddedTensor& entry) { return to_string(entry.shape) + std::to_string(entry.layout.bits()); }

// What is computed inside a kernel takes no memory, but its padding is work all the same. Each shape is listed once.
void list_fused(const Value& value, const Module& module, int index, std::set<std::string>& listed,
                std::vector<PaddedTensor>& padding) {
  const Instruction& instruction = module.instructions[index];
  for (int tensor = 0; tensor <= std::min<int>(std::ssize(instruction.operands), kTensorsPerNode - 1); ++tensor) {
    const Shape& written =
        tensor == 0 ? instruction.shape : module.instructions[instruction.operands[tensor - 1]].shape;
    if (written.is_tuple() || written.dims != instruction.shape.dims) continue;
    Value own = value;
    own.bits = static_cast<uint8_t>(std::max(written.element_bits(), 8));
    const PaddedTensor entry = padding_of(own, index, tensor, written);
    if (is_padded(entry) && listed.insert(key_of(entry)).second) padding.push_back(entry);
  }
}

}  // namespace

// Those that are kernels of their own, or what a kernel writes.
std::vector<int> CompilerProblem::copies_in(const Forecast& forecast) const {
  std::vector<int> copies;
  for (const Fused& kernel : forecast.kernels) {
    if (const int copy = lone_copy(forecast.copied.flow, kernel); copy >= 0) {
      copies.push_back(copy);
      continue;
    }
    std::ranges::copy_if(kernel.outputs, std::back_inserter(copies),
                         [&](int index) { return forecast.copied.flow[index].is(Kind::kCopy); });
  }
  return copies;
}

Breakdown CompilerProblem::break_down(ConfigRef config, double score) {
  const Forecast made = forecast(config);
  const Flow& flow = made.copied.flow;
  const Module& module = program_.module;
  Breakdown breakdown{costs_of(made, score)};

  CopyList copies;
  for (const int index : copies_in(made)) {
    const Value& value = flow[index];
    const Edge& edge = flow.operands(index)[0];
    const Use use = flow.uses(index).empty() ? Use{index, value.first_edge} : flow.uses(index)[0];
    Layout from = flow[edge.source].layout;
    from.order = from.order.then(edge.to);
    const Copy copy{.from = instruction_of(flow[edge.source]),
                    .to = instruction_of(flow[use.user]),
                    .port = flow[use.user].is(Kind::kResult) ? -1 : use.edge - flow[use.user].first_edge,
                    .shape = shape_of(value, module.instructions[instruction_of(value)].shape),
                    .from_layout = written_layout(value, from),
                    .to_layout = written_layout(value, value.layout),
                    .bytes = padded_bytes(value),
                    .executions = value.runs};
    copies.add(copy);
  }
  breakdown.copies = copies.take();

  std::map<int, PaddedTensor> padded;  // The largest buffer of each instruction.
  for (const Value& value : flow.values) {
    const bool has_buffer = value.is_stored || value.is(Kind::kStore, Kind::kArgument);
    if (!has_buffer || value.rank == 0 || value.is(Kind::kResult)) continue;
    const int instruction = instruction_of(value);
    const PaddedTensor entry = padding_of(value, instruction, 0, module.instructions[instruction].shape);
    if (is_padded(entry) && entry.padded_bytes > padded[instruction].padded_bytes) padded[instruction] = entry;
  }
  std::set<std::string> shapes;
  for (auto& [instruction, tensor] : padded) {
    shapes.insert(key_of(tensor));
    breakdown.padding.push_back(std::move(tensor));
  }
  for (const Value& value : flow.values) {
    if (!value.is(Kind::kMap) || value.rank < 2 || lowered_.is_compiled) continue;
    list_fused(value, module, instruction_of(value), shapes, breakdown.padding);
  }
  return breakdown;
}

}  // namespace hlorank::v2
