#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "configs/program.hpp"
#include "model/metrics.hpp"
#include "model/model.hpp"

namespace hlorank {

class Search;

enum class ConfigSource : uint8_t { kSupplied, kFile, kSearch };

struct RankOptions {
  const Target* target = nullptr;  // One that the model serves; null is its own.
  bool search = false;             // Even where the file brings configs.
  std::vector<const Kind*> vary;   // In a search. Empty is the model's first kind, or for a named chip all its kinds.
  std::optional<size_t> budget;    // How many candidates a search may score; else the problem says.
  uint64_t seed = 0;
  // For a back end that rounds in its own way. The core's network is to run the search, so that the candidates and
  // their order are those of any other build; then the candidates are scored once more.
  bool rescore_candidates = false;
  ScorerOptions scorer;
};

// How far it pays to divide a ranking's work.
struct Division {
  size_t workers = 1;  // At most.
  size_t configs = 0;  // The most in one range.
};

// A program's configs in the order of a model's scores. A score is the predicted cost over that of the blank config.
class Ranking final : public Stepper {
 public:
  // Ranks the supplied configs, else the file's own, else searches. Throws if the model does not score their kinds.
  Ranking(std::shared_ptr<const Model> model, std::shared_ptr<const Program> program, std::optional<ConfigSet> supplied,
          const RankOptions& options);
  Ranking(const Ranking&) = delete;
  Ranking& operator=(const Ranking&) = delete;
  ~Ranking() override;

  std::optional<Pass> next_pass() override;
  void submit(const Matrix& outputs) override;
  double fraction_done() const override;
  size_t budget() const { return budget_; }
  bool is_searching() const { return search_ != nullptr; }

  // In place of those steps, a host may have several workers score ranges of each batch, and adopt what they give. The
  // result is the same. A batch is all the configs, or a round of a search.
  Division division() const;
  const ConfigSet* waiting();  // Null when all is done.
  bool wants_node_costs() const;
  size_t scored() const;  // In the batches before this one.
  std::unique_ptr<Job> score_range(size_t begin, size_t end);
  std::unique_ptr<Problem> open_problem() const;  // One more like `problem()`, for another thread.
  void adopt(const std::vector<double>& log_costs, const Matrix& node_costs);

  const Model& model() const { return *model_; }
  const Program& program() const { return *program_; }
  const Target& target() const { return target_; }
  const Sections& sections() const { return blank_.sections(); }
  Problem& problem() { return *problem_; }
  ConfigSource source() const { return source_; }
  const std::vector<std::string>& warnings() const { return warnings_; }  // The program's are not repeated.

  // The rest is for a finished ranking, though `configs` is there from the start unless it is a search.
  const ConfigSet& configs() const;
  const std::vector<double>& scores() const { return scores_; }  // By config.
  const std::vector<uint32_t>& order() const { return order_; }  // Fastest first; of equals, the default first.
  ConfigRef at_place(size_t place) const;                        // From 1. Throws a usage error past the end.
  std::optional<size_t> default_place() const;
  ConfigRef default_config() const;  // The one marked so among the configs, else the blank one.
  std::optional<Metrics> metrics() const;
  std::vector<std::string> caveats() const;  // Of the kinds that its configs set.

  // Of any config with this ranking's sections.
  double score(ConfigRef config);
  Breakdown break_down(ConfigRef config) { return problem_->break_down(config, score(config)); }
  size_t place_of(double score) const;

 private:
  void finish_search();
  void finish(std::span<const double> log_costs);
  void finish_in_order(std::vector<double> log_costs);
  void set_scores(std::span<const double> log_costs);
  double blank_log_cost();

  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Program> program_;
  const Target& target_;
  ConfigSource source_;
  ConfigSet own_configs_;
  ConfigSet blank_;
  std::unique_ptr<Problem> problem_;
  size_t budget_ = 0;
  bool rescores_;
  ScorerOptions scorer_;
  std::unique_ptr<Search> search_;  // At most one of these two is at work.
  std::unique_ptr<Job> job_;
  std::optional<double> blank_log_cost_;
  std::vector<double> scores_;
  std::vector<uint32_t> order_;
  std::vector<std::string> warnings_;
};

}  // namespace hlorank
