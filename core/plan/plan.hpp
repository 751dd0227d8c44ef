#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/matrix.hpp"
#include "configs/configs.hpp"
#include "features/graph.hpp"
#include "plan/segments.hpp"

namespace hlorank {

// Some configs of a set, by index.
struct Batch {
  const ConfigSet* set = nullptr;
  std::span<const uint32_t> indices;
};

inline constexpr size_t kMaxPlanConfigs = 16384;

// How the states of one level follow from those of the level before.
struct Round {
  static constexpr uint32_t kRoles = 3;  // A state sends one message to itself, one as a producer, one as a consumer.

  std::vector<uint32_t> self;        // By state: the same node's state one level down.
  std::vector<uint32_t> offsets{0};  // By state: its range of messages.
  std::vector<uint32_t> sources;     // By message: kRoles * the sender's state + its role.
  std::vector<float> weights;        // By message: 1 over the number of senders in that role.

  // Only with PlanOptions::by_node.
  std::vector<uint32_t> node_offsets{0};  // By node: its range of states.
  std::vector<float> shares;              // By state: the fraction of the reference configs that are in it.

  size_t states() const { return self.size(); }
};

// Which last state each of a segment's own nodes is in, under each config.
struct Readout {
  struct Entry {
    uint32_t node = 0;
    float executions = 1;
    uint32_t usual = 0;            // Its state under most configs.
    std::vector<uint64_t> picks;   // A bit for each of the other configs,
    std::vector<uint32_t> states;  // and their states.

    template <class Visit>
    void visit_picks(const Visit& visit) const {
      const uint32_t* state = states.data();
      for (size_t word = 0; word < picks.size(); ++word) {
        for (uint64_t bits = picks[word]; bits != 0; bits &= bits - 1) {
          visit((64 * word) + std::countr_zero(bits), *state++);
        }
      }
    }

    // Sets each config's place to the value of its state.
    template <class T, class Value>
    void spell_out(std::vector<T>& by_config, const Value& value_of) const {
      T* const places = by_config.data();
      std::fill_n(places, by_config.size(), value_of(usual));
      visit_picks([&](size_t config, uint32_t state) { places[config] = value_of(state); });
    }
  };
  std::vector<Entry> entries;
  Matrix terms;  // [last states, term_count]
};

// The distinct states of one segment under one batch of configs. Each is computed once, and the result is exact.
struct Plan {
  size_t configs = 0;
  Matrix features;                // [states of level 0, feature_count]
  std::vector<uint32_t> opcodes;  // [states of level 0]
  std::vector<Round> rounds;      // rounds[i] makes level i + 1.
  Readout readout;
  // By level: the states that earlier plans of the same planner made. This plan's are numbered on from those.
  std::vector<size_t> known;

  size_t states(size_t level) const { return level == 0 ? opcodes.size() : rounds[level - 1].states(); }
  size_t rows() const;  // The states of all levels.
};

struct PlanOptions {
  bool share = true;     // Off, every node has a state for every config: the conventional evaluation.
  bool by_node = false;  // Nodes share no states with each other, as cross-config attention needs.
  Batch reference;       // What that attention is normalised over. If it is empty, the batch itself.
};

// A plan that stands alone. Null if it would pass `max_rows`, as StatePlanner::advance counts them.
std::optional<Plan> build_plan(const Graph& graph, const Segment& segment, Batch batch, const PlanOptions& options = {},
                               size_t max_rows = SIZE_MAX);

}  // namespace hlorank
