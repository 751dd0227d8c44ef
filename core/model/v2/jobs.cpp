#include "model/v2/jobs.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/portable_math.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kValuesPerPause = 50'000;
constexpr double kLeastTimeUs = 1e-3;

double log_cost_of(double time_us) { return portable::log(std::max(time_us, kLeastTimeUs)); }

class ListJob : public Job {
 public:
  ListJob(const ConfigSet& configs, std::vector<uint32_t> indices) : configs_(configs), indices_(std::move(indices)) {}

  double fraction_done() const override {
    return static_cast<double>(log_costs_.size() + 1) / static_cast<double>(indices_.size() + 1);
  }
  const std::vector<double>& log_costs() const override { return log_costs_; }
  const Matrix& node_costs() const override { return node_costs_; }

 protected:
  const ConfigSet& configs_;
  std::vector<uint32_t> indices_;
  std::vector<double> log_costs_;
  Matrix node_costs_;
};

class ForecastJob : public ListJob {
 public:
  ForecastJob(ForecastProblem& problem, const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs)
      : ListJob(configs, std::move(indices)), problem_(problem) {
    node_costs_ = Matrix(keep_node_costs ? indices_.size() : 0, problem.node_count());
  }

  std::optional<Pass> next_pass() override {
    if (log_costs_.size() == indices_.size()) return std::nullopt;
    const size_t pause = problem_.work_done() + kValuesPerPause;
    while (problem_.work_done() < pause && log_costs_.size() < indices_.size()) {
      const uint32_t config = indices_[log_costs_.size()];
      const auto [known, is_new] = known_.try_emplace(configs_.hash(config));
      float* node_costs = node_costs_.rows > 0 ? node_costs_.row(log_costs_.size()) : nullptr;
      if (is_new || node_costs != nullptr)
        known->second = log_cost_of(problem_.time_us({&configs_, config}, node_costs));
      log_costs_.push_back(known->second);
    }
    return Pass();
  }

  void submit(const Matrix& /*outputs*/) override {}

 private:
  ForecastProblem& problem_;
  std::unordered_map<uint64_t, double> known_;  // By a config's hash.
};

class StagedJob : public ListJob {
 public:
  StagedJob(const CompilerProblem& problem, const Nets& nets, const ConfigSet& configs, std::vector<uint32_t> indices)
      : ListJob(configs, std::move(indices)), problem_(problem), nets_(nets) {}

  std::optional<Pass> next_pass() override {
    if (log_costs_.size() == indices_.size()) return std::nullopt;
    if (stage_ == 0) start_batch();
    const Net& net = *(nets_.*kStages[stage_].net);
    Planner planner(net);
    states_.clear();
    for (const std::optional<Draft>& draft : drafts_) {
      states_.push_back(draft ? planner.add(draft->question()) : std::vector<uint32_t>());
    }
    plan_ = planner.take();
    return plan_.features.rows == 0 ? Pass() : Pass{stage_, &net.steps, &net.weights, &plan_};
  }

  void submit(const Matrix& outputs) override {
    for (size_t place = 0; std::optional<Draft>& draft : drafts_) {
      std::vector<float> rows;
      for (const uint32_t state : states_[place++]) rows.insert(rows.end(), outputs.row(state), outputs.row(state + 1));
      if (draft) draft->answer(std::move(rows));
    }
    if (++stage_ < kStages.size()) return;
    for (const std::optional<Draft>& draft : drafts_) {
      log_costs_.push_back(log_cost_of((draft ? draft->forecast() : problem_.default_forecast()).time_us()));
    }
    stage_ = 0;
  }

 private:
  void start_batch() {
    drafts_.clear();
    for (size_t values = 0; values < kValuesPerPause && log_costs_.size() + drafts_.size() < indices_.size();) {
      drafts_.push_back(problem_.draft({&configs_, indices_[log_costs_.size() + drafts_.size()]}));
      values += problem_.default_forecast().simplified.views.size() + 1;
    }
  }

  const CompilerProblem& problem_;
  const Nets& nets_;
  std::vector<std::optional<Draft>> drafts_;   // None for a config that repeats the default.
  std::vector<std::vector<uint32_t>> states_;  // By draft and node.
  size_t stage_ = 0;
  Plan plan_;
};

}  // namespace

std::unique_ptr<Job> forecast_job(ForecastProblem& problem, const ConfigSet& configs, std::vector<uint32_t> indices,
                                  bool keep_node_costs) {
  return std::make_unique<ForecastJob>(problem, configs, std::move(indices), keep_node_costs);
}

std::unique_ptr<Job> staged_job(const CompilerProblem& problem, const Nets& nets, const ConfigSet& configs,
                                std::vector<uint32_t> indices) {
  return std::make_unique<StagedJob>(problem, nets, configs, std::move(indices));
}

}  // namespace hlorank::v2
