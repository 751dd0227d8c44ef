#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "model/model.hpp"
#include "tune/reach.hpp"

namespace hlorank {

// One edit of the current config, scored together with others that lie too far from it to interact.
struct Trial {
  Edit edit;
  std::vector<uint32_t> nodes;  // Those whose cost it can change.
  size_t config = 0;            // Its row of the batch.
  double change = 0;            // In cost.
  bool helps = false;
};

// What one batch of trials showed. It lasts until the next is planned.
struct Outcome {
  double cost = 0;                   // Of the config that they edited.
  std::vector<const Trial*> trials;  // The best first.
  Edit step;                         // Those that help, as far as they go together.
  Edit side_step;                    // Many harmless ones at once: a config that differs much and scores alike.
};

// Hill climbing from the default. When it stalls it starts again, and must then do without its best edit.
class Climb {
 public:
  // All three must outlive it.
  Climb(const Problem& problem, const Spaces& spaces, Random& random);

  bool can_move() const { return !draw_bounds_.empty(); }
  const Config& current() const { return current_; }

  // The current config, then configs of trials: at most `most` in all.
  ConfigSet plan_trials(size_t most);

  // The same, with the most promising single pins for trials. It must come first.
  ConfigSet plan_sweep(size_t most, const Guide& guide);

  // `costs` has a row for each of those configs, and a column for each node, or one for all.
  Outcome judge_trials(const Matrix& costs);
  void take_step(const Edit& step);

  // Costly columns get most of the trials, and every one gets some. Without costs, all get as many.
  void weigh_columns(std::span<const float> node_costs);

 private:
  uint32_t draw_column();
  bool is_banned(const Edit& edit) const;
  bool helps(const Trial& trial, double cost_around) const;
  std::vector<const Trial*> compatible(std::span<const Trial* const> trials) const;
  void restart();

  const Problem& problem_;
  const Spaces& spaces_;
  Random& random_;
  Reach reach_;
  std::vector<double> draw_bounds_;  // By column: the running sum of its chance to be drawn.
  Config current_;
  std::vector<Trial> trials_;
  std::set<uint64_t> tried_;
  size_t idle_rounds_ = 0;
  Trial best_;  // Since the last restart.
  std::set<Pin> banned_;
};

}  // namespace hlorank
