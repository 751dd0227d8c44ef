#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "model/scorer.hpp"
#include "tune/moves.hpp"
#include "tune/variety.hpp"

namespace hlorank {

// Local search from the default, with restarts. A score is a sum over nodes, so one evaluation tries many edits that
// lie too far apart to interact, and each is judged by its own nodes.
//   while (!search.done()) { ScoringJob job = search.next_job(); ...run it...; search.learn(job); }
class Search {
 public:
  // The scorer must outlive it.
  Search(const Program& program, const Scorer& scorer, size_t budget, uint64_t seed);

  bool done() const { return done_; }
  size_t evaluations() const { return evaluations_; }
  size_t budget() const { return budget_; }
  size_t batch_size() const { return batch_.size(); }

  ScoringJob next_job();
  void learn(const ScoringJob& job);

  // When done: varied candidates with the default first, and their log costs.
  ConfigSet& candidates() { return batch_; }
  const std::vector<double>& log_costs() const { return log_costs_; }

 private:
  struct Trial {
    Edit edit;
    std::vector<uint32_t> nodes;  // Those whose cost it can change.
    size_t config = 0;
    double change = 0;
    bool helps = false;
  };

  // A config worth a place in the last batch, as an edit to one that the search stood on.
  struct Lead {
    size_t base = 0;
    Edit edit;
  };

  void plan_trials();
  void plan_finalists();
  void learn_from_trials(const Matrix& costs);
  void weigh_columns(const Matrix& costs);
  void choose_candidates(std::span<const double> log_costs);
  void note_lone_pin(const Trial& trial);
  std::vector<Edit> hedges() const;
  void restart();
  void forget_worse_half();
  uint32_t draw_column();
  bool is_banned(const Edit& edit) const;
  std::vector<const Trial*> compatible(std::span<const Trial* const> trials) const;

  const Program* program_;
  const Scorer* scorer_;
  bool by_node_;  // A pooled head gives only a total, which then counts as one node.
  size_t budget_;
  size_t finalists_;
  Random random_;
  EditSource edits_;
  Stakes stakes_;
  std::vector<double> draw_bounds_;  // By column: the running sum of its chance to be drawn.

  Pins current_;
  size_t idle_rounds_ = 0;
  std::pair<double, Edit> best_edit_;               // Of this chain. The next must do without it.
  std::set<std::pair<uint64_t, uint64_t>> banned_;  // Tensors and their layouts.
  std::set<uint64_t> tried_;
  std::vector<Trial> trials_;

  std::vector<Pins> bases_;
  std::vector<Lead> landmarks_;  // Where each round led.
  std::multimap<double, Lead> best_trials_;
  // By column and tensor: the layouts tried alone on the default, by their change in cost.
  std::map<std::pair<uint32_t, int>, std::set<std::pair<double, Layout>>> lone_pins_;

  ConfigSet batch_;
  bool is_last_batch_ = false;
  bool done_ = false;
  size_t evaluations_ = 0;
  std::vector<double> log_costs_;
};

}  // namespace hlorank
