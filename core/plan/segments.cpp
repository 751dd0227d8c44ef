#include "plan/segments.hpp"

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <utility>

namespace hlorank {
namespace {

// Appends the nodes within `hops` of those given, nearest first. Returns how many there are after each hop.
std::vector<size_t> spread(std::vector<uint32_t>& nodes, size_t node_count,
                           std::initializer_list<const Neighbours*> edges, int hops) {
  std::vector<bool> seen(node_count);
  for (const uint32_t node : nodes) seen[node] = true;
  std::vector<size_t> within{nodes.size()};
  size_t next = 0;
  for (int hop = 0; hop < hops; ++hop) {
    for (; next < within.back(); ++next) {
      for (const Neighbours* side : edges) {
        for (const uint32_t neighbour : side->of(nodes[next])) {
          if (seen[neighbour]) continue;
          seen[neighbour] = true;
          nodes.push_back(neighbour);
        }
      }
    }
    within.push_back(nodes.size());
  }
  return within;
}

}  // namespace

Segment segment_with_halo(const Graph& graph, std::vector<uint32_t> own, int rounds) {
  Segment segment{.nodes = std::move(own)};
  segment.within = spread(segment.nodes, graph.nodes.size(), {&graph.inputs, &graph.outputs}, rounds);
  std::vector<Neighbours::Edge> classes;
  classes.reserve(segment.nodes.size());
  for (const uint32_t node : segment.nodes) classes.emplace_back(graph.nodes[node].node_class, classes.size());
  std::ranges::sort(classes);
  for (const auto& [node_class, place] : classes) segment.by_class.push_back(place);
  return segment;
}

std::vector<Segment> topological_segments(const Graph& graph, size_t max_nodes, int rounds) {
  const uint64_t total = graph.nodes.size();
  const uint64_t count = total == 0 ? 1 : 1 + (total - 1) / std::max<size_t>(1, max_nodes);
  std::vector<Segment> segments;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t begin = total * index / count;
    std::vector<uint32_t> own(static_cast<size_t>(total * (index + 1) / count - begin));
    std::iota(own.begin(), own.end(), static_cast<uint32_t>(begin));
    segments.push_back(segment_with_halo(graph, std::move(own), rounds));
  }
  return segments;
}

std::vector<uint32_t> nodes_affected_by(const Graph& graph, std::span<const uint32_t> columns, int rounds) {
  std::vector<uint32_t> nodes;
  for (const uint32_t column : columns) {
    for (const uint32_t node : graph.of_column.of(column)) nodes.push_back(node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  spread(nodes, graph.nodes.size(), {&graph.listeners}, rounds);
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace hlorank
