#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <future>
#include <memory>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tune/ranking.hpp"

namespace hlorank {

// Works through a ranking on as many threads as pay. Each has a problem of its own, and none outlives a step.
class Team {
 public:
  // The ranking must outlive it.
  explicit Team(Ranking& ranking)
      : ranking_(ranking), division_(ranking.division()), problems_(std::min(division_.workers, thread_limit())) {}

  // Gives the fraction done, or null once nothing is left.
  std::optional<double> step() { return problems_.size() > 1 ? step_together() : step_alone(); }

 private:
  // Each thread keeps its own states, so more of them cost memory and gain little.
  static size_t thread_limit() {
    constexpr unsigned kMostThreads = 8;
    const char* const asked = std::getenv("HLORANK_THREADS");  // NOLINT(concurrency-mt-unsafe)
    const long count = asked == nullptr ? 0 : std::strtol(asked, nullptr, 10);
    return count > 0 ? std::min<size_t>(count, 256) : std::min(std::thread::hardware_concurrency(), kMostThreads);
  }

  std::optional<double> step_alone() {
    const std::optional<Pass> pass = ranking_.next_pass();
    if (!pass) return std::nullopt;
    ranking_.submit(pass->run());
    return ranking_.fraction_done();
  }

  std::optional<double> step_together() {
    const ConfigSet* const batch = ranking_.waiting();
    if (batch == nullptr) {
      for (std::unique_ptr<Problem>& problem : problems_) problem.reset();
      return std::nullopt;
    }
    score_more_of(*batch);
    const size_t total = ranking_.is_searching() ? ranking_.budget() : std::max<size_t>(1, batch->size());
    const double fraction = static_cast<double>(ranking_.scored() + log_costs_.size()) / static_cast<double>(total);
    if (log_costs_.size() == batch->size())
      ranking_.adopt(std::exchange(log_costs_, {}), std::exchange(node_costs_, {}));
    return std::min(1.0, fraction);
  }

  // A range for each thread.
  void score_more_of(const ConfigSet& batch) {
    const size_t first = log_costs_.size();
    const size_t count = std::min(batch.size() - first, problems_.size() * division_.configs);
    const size_t threads = std::min(problems_.size(), count);
    std::vector<std::future<std::unique_ptr<Job>>> jobs;
    jobs.reserve(threads);
    for (size_t thread = 0; thread < threads; ++thread) {
      // The first runs on this thread, as does any for which the system has none.
      jobs.push_back(std::async(thread == 0 ? std::launch::deferred : std::launch::async | std::launch::deferred,
                                &Team::score, this, thread, std::cref(batch), first + (count * thread / threads),
                                first + (count * (thread + 1) / threads)));
    }
    std::vector<std::unique_ptr<Job>> done;
    done.reserve(threads);
    for (auto& job : jobs) done.push_back(job.get());
    for (const std::unique_ptr<Job>& job : done) {
      const Matrix& costs = job->node_costs();
      log_costs_.insert(log_costs_.end(), job->log_costs().begin(), job->log_costs().end());
      node_costs_.values.insert(node_costs_.values.end(), costs.values.begin(), costs.values.end());
      node_costs_.rows += costs.rows;
      node_costs_.columns = costs.columns;
    }
  }

  std::unique_ptr<Job> score(size_t thread, const ConfigSet& batch, size_t begin, size_t end) {
    if (thread > 0 && !problems_[thread]) problems_[thread] = ranking_.open_problem();
    std::vector<uint32_t> indices(end - begin);
    std::iota(indices.begin(), indices.end(), static_cast<uint32_t>(begin));
    Problem& problem = thread == 0 ? ranking_.problem() : *problems_[thread];
    std::unique_ptr<Job> job = problem.score(batch, std::move(indices), ranking_.wants_node_costs());
    job->run_to_end();
    return job;
  }

  Ranking& ranking_;
  Division division_;
  std::vector<std::unique_ptr<Problem>> problems_;  // By thread. The first uses the ranking's own.
  std::vector<double> log_costs_;                   // Of the batch so far, as are its node costs.
  Matrix node_costs_;
};

}  // namespace hlorank
