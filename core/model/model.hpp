#pragma once

// All that ranking, search, explanation and the API know of a model.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiled/account.hpp"
#include "model/breakdown.hpp"
#include "model/job.hpp"
#include "spaces/kind.hpp"
#include "spaces/space.hpp"

namespace hlorank {

inline constexpr size_t kUsualBudget = 2048;

// One program on one target, as a model sees it. A config's cost is a sum over nodes, in any unit, plus perhaps a
// constant; what a node is, is the model's own affair. Every config that it is given has the sections it was opened
// with.
class Problem {
 public:
  virtual ~Problem() = default;

  // The configs must outlive the job. Node costs take nodes x configs floats.
  virtual std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) = 0;

  // Of one config that is often much like the one before, which a model may use to recompute little.
  virtual double log_cost(ConfigRef config);

  // For a model whose scores depend on the company that a config is in. It gets a sample of that before it scores.
  virtual bool needs_reference() const { return false; }
  virtual void set_reference(const ConfigSet& /*configs*/) {}

  // Whether configs share so much work that a batch is better left whole than divided between threads.
  virtual bool shares_work() const { return false; }
  virtual void forget() {}  // What it keeps only to score the next batch sooner.

  virtual size_t usual_budget() const { return kUsualBudget; }  // Of a search.

  virtual size_t node_count() const = 0;
  virtual bool has_node_costs() const { return true; }  // If not, a search tries one edit at a time.

  // The nodes that stand for a column's own cost; and those whose cost a change to these columns may alter. A search
  // tries edits together only if they alter no node in common, and judges each by its own.
  virtual std::span<const uint32_t> nodes_of(size_t column) const = 0;
  virtual std::vector<uint32_t> nodes_affected_by(std::span<const uint32_t> columns) const = 0;
  virtual std::unique_ptr<Guide> guide() const { return std::make_unique<Guide>(); }

  // Whether the model tells that kind's choices apart, which it may do even for one that goes with any model.
  virtual bool scores(const Kind& kind) const { return !kind.is_unscored; }

  // The config with further choices that no Space can draw, as they follow from the rest. The best comes first.
  virtual ConfigSet refinements(ConfigRef /*config*/) { return {}; }

  virtual std::string remark(ConfigRef /*config*/, Slot /*slot*/) { return {}; }  // It ends the advice on that slot.

  virtual Breakdown break_down(ConfigRef config, double score) = 0;
  virtual GraphView view(ConfigRef config) = 0;  // Its costs are filled in from the breakdown.

  // Of the blank config, with these arguments stored in these orders. None if the model's costs are not times.
  virtual std::optional<Account> account(std::span<const ArgumentOrder> /*orders*/) { return std::nullopt; }

  virtual std::vector<std::string> warnings() const { return {}; }  // They go with every ranking.
};

struct Card {
  std::string name;
  std::string caveat;      // One line on what the model's evidence is and is not; it goes with every ranking.
  bool simulated = false;  // Whether simulated runtimes went into training.
  std::map<std::string, std::string> details;  // Such as "data", "hardware" and "scores".
};

struct FeatureVersion;

// What a model file holds. It is safe to use from several threads.
class Model {
 public:
  Card card;

  virtual ~Model() = default;

  virtual const FeatureVersion& version() const = 0;
  virtual const Target& own_target() const = 0;  // Where nothing names another that it serves.
  virtual bool serves(const Target& target) const { return target.is_same_hardware(own_target()); }
  virtual std::vector<const Kind*> kinds() const = 0;  // Those that it scores. The first is its "problem".

  // The median error of a score that it sets apart from the default's, on programs left out of training.
  virtual std::optional<double> error() const { return std::nullopt; }

  // The model serves the target and scores the sections' kinds. It and the program must outlive the result.
  virtual std::unique_ptr<Problem> open(const Program& program, const Target& target, const Sections& sections,
                                        const ScorerOptions& options) const = 0;

  virtual std::string onnx(size_t network) const = 0;  // See write_onnx.

  // Adds its own fields to a model file's header, and returns the bytes that follow that.
  virtual std::string store(nlohmann::json& header) const = 0;
};

inline double Problem::log_cost(ConfigRef config) {
  const std::unique_ptr<Job> job = score(*config.set, {static_cast<uint32_t>(config.index)}, false);
  job->run_to_end();
  return job->log_costs().front();
}

}  // namespace hlorank
