#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/plan.hpp"
#include "plan/state_table.hpp"

namespace hlorank {

// Plans batch after batch on one graph. A plan holds only the states that no earlier one has made, in any segment.
class StatePlanner {
 public:
  // The graph and the options' reference must outlive it.
  StatePlanner(const Graph& graph, int rounds, const PlanOptions& options);

  // Replaces the plan. False if the levels below the last would have more than `max_rows` states, known ones included,
  // or the last 8 times as many; the planner is then of no more use.
  bool advance(const Segment& segment, Batch batch, size_t max_rows);

  Plan& plan() { return plan_; }

 private:
  // The state of each of several things under each config. Configs mostly agree, so only those that differ from the
  // usual state are listed.
  struct Level {
    struct Entry {
      uint32_t usual = 0;
      uint32_t begin = 0;  // In `states`.
      uint32_t end = 0;
    };
    std::vector<Entry> entries;
    std::vector<uint64_t> picks;  // By entry and word: a bit for each listed config.
    std::vector<uint32_t> states;
    uint32_t used = 0;  // Of `states`.
  };

  // One of the entries that a state is made from, as its configs are read a word at a time.
  struct Sender {
    uint64_t factor;  // Of its state in the hash.
    const uint64_t* picks;
    const uint32_t* next;
    uint32_t usual;
    uint32_t role;
    float weight;
    uint64_t word = 0;
    const uint32_t* of_word = nullptr;

    uint32_t state_at(uint64_t bit) const {
      return (word & bit) == 0 ? usual : of_word[std::popcount(word & (bit - 1))];
    }
  };

  struct ColumnUse {
    uint32_t parts = 0;  // A bit for each Slot::part that the segment reads, from kWhole on.
    uint32_t first = 0;  // The entry of the first of them.
  };

  void begin_level(size_t entries);
  void make_room();
  void list_slots(const Segment& segment, Batch batch);
  void list_column(uint32_t column, Batch batch);
  uint32_t value_number(ChoiceView value);
  void add_sender(size_t entry, size_t position, uint32_t role, float weight);
  void add_senders(const Node& node);
  void add_senders(uint32_t node);
  void combine(size_t level, uint32_t node);
  uint32_t add_first_state(uint32_t node_class, uint64_t bit);
  uint32_t add_state(size_t level, uint64_t bit);
  uint32_t add_unshared(size_t level, uint32_t node_class, StateTable& table, uint64_t hash, uint64_t bit);
  void add_shares(size_t place, Round& round) const;
  void add_readout(const Segment& segment);

  const Graph& graph_;
  PlanOptions options_;
  bool lists_all_;  // Then a node's states are its own, and are numbered by their first configs.
  Plan plan_;

  // What lasts from plan to plan.
  std::vector<std::vector<StateTable>> tables_;  // By level, then by class, so that the one in use stays in the cache.
  StateTable value_table_;
  StateTable row_table_;                        // By the features and terms of level 0.
  std::vector<Choice> values_{Choice{}};        // The distinct contents of slots.
  Matrix terms_;                                // By state of level 0.
  std::vector<std::vector<uint32_t>> origins_;  // By later level and state: the same node's state of level 0.

  // Of the batch at hand. The reference configs come first, in words of their own.
  size_t reference_words_ = 0;
  std::vector<uint64_t> present_;  // By word: the bits that stand for configs.
  std::vector<uint32_t> ids_;
  std::vector<uint32_t> place_;  // By node of the graph: its index in the segment.
  std::vector<ColumnUse> columns_;
  std::vector<uint32_t> used_columns_;
  Level below_;
  Level level_;
  std::vector<Sender> senders_;
  std::vector<uint64_t> factors_;
  std::array<uint64_t, 64> changes_{};  // By bit: how its hash differs from the usual one. All 0 between words.
};

}  // namespace hlorank
