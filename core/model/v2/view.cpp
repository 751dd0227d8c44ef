#include <algorithm>
#include <map>

#include "features/v2/landmarks.hpp"
#include "features/v2/padding.hpp"
#include "model/v2/forecast_problem.hpp"
#include "model/v2/written.hpp"

namespace hlorank::v2 {

GraphView ForecastProblem::view(ConfigRef config) {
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
