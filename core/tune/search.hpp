#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tune/pruning.hpp"
#include "tune/shortlist.hpp"

namespace hlorank {

// Climbs while its budget lasts, scores the shortlist, prunes its best, and keeps a varied few. Its results are for
// when it is done.
class Search final : public Stepper {
 public:
  // The problem was opened with these sections. It, the program and the target must outlive the search. It varies
  // the kinds in `vary`, or all if that is empty.
  Search(Problem& problem, const Program& program, const Target& target, Sections sections, size_t budget,
         uint64_t seed, std::span<const Kind* const> vary = {});
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  std::optional<Pass> next_pass() override;
  void submit(const Matrix& outputs) override { job_->submit(outputs); }
  double fraction_done() const override;

  // In place of those steps, a caller may have each batch scored elsewhere.
  const ConfigSet* waiting();  // Null when it is done.
  bool wants_node_costs() const { return problem_.has_node_costs() && !is_last_batch_; }
  void learn(const std::vector<double>& log_costs, const Matrix& node_costs);

  size_t evaluations() const { return evaluations_; }
  bool has_choices() const;
  std::vector<std::string> warnings() const { return spaces_.warnings(); }

  ConfigSet& candidates() { return batch_; }  // The default first.
  const std::vector<double>& log_costs() const { return log_costs_; }

 private:
  void plan_batch();
  void learn_from_trials(const std::vector<double>& log_costs, const Matrix& node_costs);
  void learn_from_finalists(const std::vector<double>& log_costs);
  void choose_candidates();
  void add_refinements();
  void add_bets();

  Problem& problem_;
  const Program& program_;
  const Target& target_;
  size_t budget_;
  Random random_;
  std::unique_ptr<Guide> guide_;
  Spaces spaces_;
  Climb climb_;
  Shortlist shortlist_;
  std::optional<Pruning> pruning_;  // Once the finalists are scored.

  ConfigSet batch_;  // Empty until the next is planned.
  std::unique_ptr<Job> job_;
  bool is_last_batch_ = false;
  size_t evaluations_ = 0;
  std::vector<double> log_costs_;
};

}  // namespace hlorank
