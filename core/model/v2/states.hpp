#pragma once

#include <cstdint>
#include <vector>

#include "features/v2/graph.hpp"
#include "model/v2/net.hpp"

namespace hlorank::v2 {

// Builds the state plan of any number of graphs. Nodes that hear the same from the same share a state, whether they lie
// in two configs of a program or in two of its layers.
class Planner {
 public:
  explicit Planner(const Net& net);

  // The last state of each node from `first` up to `last`. Only those are planned, with their halo.
  std::vector<uint32_t> add(const Graph& graph, size_t first, size_t last);
  std::vector<uint32_t> add(const Graph& graph) { return add(graph, 0, graph.nodes()); }

  const Plan& plan() const { return plan_; }
  Plan take() { return std::move(plan_); }

 private:
  // From a hash to a state. The hashes have 64 bits, and are taken for the states themselves.
  class Index {
   public:
    uint32_t find_or_add(uint64_t hash, uint32_t state);

   private:
    std::vector<std::pair<uint64_t, uint32_t>> slots_;
    size_t count_ = 0;
  };

  size_t relations_;
  Plan plan_;
  std::vector<Index> indices_;  // By level.
};

// Runs a network on graph after graph, and computes only the states that it has not met.
class Memo {
 public:
  explicit Memo(const Net& net);

  // A row for each node.
  std::vector<float> run(const Graph& graph);

  void remember_at_most(size_t floats) { most_floats_ = floats; }
  size_t computed_rows() const { return computed_rows_; }

 private:
  size_t floats_remembered() const;
  void compute_new_states();

  const Net& net_;
  Planner planner_;
  std::vector<std::vector<float>> packed_;  // By step: its weights,
  std::vector<float*> values_;              // and its rows. Those that no later level reads hold one block.
  KeptValues room_{0};
  std::vector<bool> is_kept_;
  std::vector<size_t> done_;  // By level.
  size_t computed_rows_ = 0;
  size_t most_floats_ = size_t{24} << 20;
};

}  // namespace hlorank::v2
