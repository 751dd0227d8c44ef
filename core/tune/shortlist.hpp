#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "tune/climb.hpp"

namespace hlorank {

// The configs that a climb came across and that deserve a score of their own.
class Shortlist {
 public:
  // Both must outlive it.
  Shortlist(const Spaces& spaces, const Guide& guide) : spaces_(spaces), guide_(guide) {}

  // `outcome` is of trials on `config`.
  void note(const Config& config, const Outcome& outcome);

  // At most `count` distinct configs: the blank one, `last`, the best of those noted, and random ones to fill up.
  ConfigSet finalists(const Config& last, size_t count, Random& random) const;

 private:
  // A config, as an edit to one that the climb stood on.
  struct Entry {
    size_t base = 0;
    Edit edit;
  };

  void note_single_pin(const Trial& trial);
  std::vector<Edit> single_pins() const;
  void forget_worse_half();

  const Spaces& spaces_;
  const Guide& guide_;
  std::vector<Config> bases_;
  std::vector<Edit> repeats_;                                        // Of what helped in the first round.
  std::vector<Entry> steps_;                                         // Where each round led.
  std::multimap<double, Entry> best_trials_;                         // By cost.
  std::map<Slot, std::set<std::pair<double, Choice>>> single_pins_;  // Tried alone on the default, by change in cost.
};

}  // namespace hlorank
