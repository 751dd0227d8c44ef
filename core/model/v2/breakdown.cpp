#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "features/v2/padding.hpp"
#include "features/v2/respacing.hpp"
#include "model/v2/problem.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kLeastPadding = 1.1;

// One device's part, in the type that it is stored in.
Shape shape_of(const Value& value, const Shape& written) {
  Shape shape{.type = written.type, .dims = Dims(value.full_rank, 1)};
  if (written.is_tuple() || written.element_bits() > value.bits) {
    shape.type =
        value.is_float && value.bits == 16 ? "bf16" : (value.is_float ? "f" : "s") + std::to_string(value.bits);
  }
  for (int axis = 0; axis < value.rank; ++axis) shape.dims[value.dimensions[axis]] = as_written(value).sizes[axis];
  return shape;
}

hlorank::Layout written_layout(const Value& value, const Layout& layout) {
  return value.full_rank > hlorank::Layout::kMaxRank ? hlorank::Layout()
                                                     : layout_of(dimensions_in_order(value, layout));
}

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

// Those that are kernels of their own, or what a kernel writes.
std::vector<int> copies_in(const Forecast& forecast) {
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

Breakdown CompilerProblem::break_down(ConfigRef config, double score) {
  const Forecast made = forecast(config);
  const Flow& flow = made.copied.flow;
  const Module& module = program_.module;
  Breakdown breakdown;
  const double total = made.time_us();
  for (size_t kernel = 0; total > 0 && kernel < made.kernels.size(); ++kernel) {
    breakdown.costs[owner_of(flow, made.kernels[kernel])] += score * made.times_us[kernel] / total;
  }

  std::map<std::tuple<int, int, int, hlorank::Layout, hlorank::Layout>, size_t> listed;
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
                    .executions = 0};
    const auto key = std::tuple(copy.from, copy.to, copy.port, copy.from_layout, copy.to_layout);
    const auto [place, is_new] = listed.try_emplace(key, breakdown.copies.size());
    if (is_new) breakdown.copies.push_back(copy);
    breakdown.copies[place->second].executions += value.runs;
  }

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

GraphView CompilerProblem::view(ConfigRef config) {
  const Forecast made = forecast(config);
  const Flow& flow = made.copied.flow;
  GraphView view;
  std::map<int, size_t> vertices;
  const auto vertex_of = [&](int instruction) {
    const auto [found, is_new] = vertices.try_emplace(instruction, view.nodes.size());
    if (is_new) view.nodes.push_back({instruction});
    return found->second;
  };
  for (int column = 0; const int instruction : program_.configurable)
    view.nodes[vertex_of(instruction)].column = column++;

  std::vector<double> copied(flow.size());
  for (const int index : copies_in(made)) copied[index] = padded_bytes(flow[index]);
  const Landmarks upstream(flow, true);
  std::map<std::pair<size_t, size_t>, double> edges;
  for (int index = 0; index < flow.size(); ++index) {
    if (!is_landmark(flow[index]) || flow[index].is(Kind::kCopy)) continue;
    for (const Landmark& near : upstream.of(index)) {
      const bool is_copy = flow[near.value].is(Kind::kCopy);
      for (const Landmark& source : is_copy ? upstream.of(near.value) : std::span(&near, 1)) {
        const size_t from = vertex_of(instruction_of(flow[source.value]));
        const size_t to = vertex_of(instruction_of(flow[index]));
        if (from != to) edges[{from, to}] = std::max(edges[{from, to}], copied[near.value]);
      }
    }
  }
  for (const auto& [ends, bytes] : edges) view.edges.push_back({ends.first, ends.second, bytes});

  for (const Value& value : flow.values) {
    const auto vertex = vertices.find(instruction_of(value));
    if (vertex == vertices.end() || value.is(Kind::kCopy, Kind::kResult)) continue;
    const Shape& shape = program_.module.instructions[vertex->first].shape;
    if (!shape.is_tuple() && shape.rank() == value.full_rank)
      view.nodes[vertex->second].expected[0] = written_layout(value, value.layout);
  }
  return view;
}

}  // namespace hlorank::v2
