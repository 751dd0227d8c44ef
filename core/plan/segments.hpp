#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/graph.hpp"

namespace hlorank {

// Some nodes of a graph, and the halo round them that makes their states exact.
struct Segment {
  std::vector<uint32_t> nodes;     // Its own first, then the halo by distance.
  std::vector<size_t> within;      // within[d] of them are at most d hops away, so within[0] are its own.
  std::vector<uint32_t> by_class;  // Places in `nodes`, with those of one class together.

  size_t own_count() const { return within.front(); }
  int rounds() const { return static_cast<int>(within.size()) - 1; }
};

Segment segment_with_halo(const Graph& graph, std::vector<uint32_t> own, int rounds);

// Cuts the node order into equal runs of at most `max_nodes`.
std::vector<Segment> topological_segments(const Graph& graph, size_t max_nodes, int rounds);

// The nodes whose last state depends on any of these columns, ascending.
std::vector<uint32_t> nodes_affected_by(const Graph& graph, std::span<const uint32_t> columns, int rounds);

}  // namespace hlorank
