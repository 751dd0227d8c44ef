#include "model/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "base/sort.hpp"

namespace hlorank {
namespace {

struct Timed {
  double score;
  double runtime;
};

// `same` must hold only within runs of neighbours.
template <class Same>
uint64_t tied_pairs(const std::vector<Timed>& sorted, Same same) {
  uint64_t pairs = 0;
  uint64_t run = 0;
  for (size_t i = 1; i < sorted.size(); ++i) {
    run = same(sorted[i - 1], sorted[i]) ? run + 1 : 0;
    pairs += run;
  }
  return pairs;
}

// A merge sort that counts the pairs which it had to swap.
uint64_t sort_by_runtime(std::vector<Timed>& items) {
  uint64_t swaps = 0;
  std::vector<Timed> merged(items.size());
  for (size_t width = 1; width < items.size(); width *= 2) {
    for (size_t begin = 0; begin < items.size(); begin += 2 * width) {
      const size_t middle = std::min(begin + width, items.size());
      const size_t end = std::min(middle + width, items.size());
      for (size_t left = begin, right = middle, out = begin; out < end; ++out) {
        const bool take_right = left == middle || (right < end && items[right].runtime < items[left].runtime);
        if (take_right) swaps += middle - left;
        merged[out] = items[take_right ? right++ : left++];
      }
    }
    std::swap(items, merged);
  }
  return swaps;
}

double slowdown(const std::vector<Timed>& by_score, size_t top) {
  const auto fastest = [&](size_t count) {
    return std::ranges::min(std::span(by_score).first(std::min(count, by_score.size())), {}, &Timed::runtime).runtime;
  };
  return fastest(top) / fastest(by_score.size()) - 1;
}

}  // namespace

Metrics metrics_of(std::span<const double> scores, std::span<const double> runtimes) {
  std::vector<Timed> items;
  for (size_t i = 0; i < std::min(scores.size(), runtimes.size()); ++i) {
    const double score = std::isnan(scores[i]) ? std::numeric_limits<double>::infinity() : scores[i];
    if (runtimes[i] > 0) items.push_back({score, runtimes[i]});
  }
  Metrics metrics{.timed = items.size()};
  if (items.empty()) return metrics;

  // Equal scores stay in the input's order here, so that their runtimes do not pick the winner.
  sort_stably(items, {}, &Timed::score);
  metrics.top1_slowdown = slowdown(items, 1);
  metrics.top5_slowdown = slowdown(items, 5);
  metrics.top10_slowdown = slowdown(items, 10);

  // Knight's algorithm.
  std::ranges::sort(items, {}, [](const Timed& item) { return std::pair(item.score, item.runtime); });
  const uint64_t pairs = static_cast<uint64_t>(items.size()) * (items.size() - 1) / 2;
  const uint64_t score_ties = tied_pairs(items, [](Timed a, Timed b) { return a.score == b.score; });
  const uint64_t joint_ties =
      tied_pairs(items, [](Timed a, Timed b) { return a.score == b.score && a.runtime == b.runtime; });
  const uint64_t discordant = sort_by_runtime(items);
  const uint64_t runtime_ties = tied_pairs(items, [](Timed a, Timed b) { return a.runtime == b.runtime; });
  if (runtime_ties == pairs) return metrics;

  const auto concordant = static_cast<double>(pairs + joint_ties - score_ties - runtime_ties - discordant);
  const auto ordered = static_cast<double>(pairs - runtime_ties);
  metrics.ordered_pair_accuracy = concordant / ordered;
  if (score_ties < pairs) {
    metrics.kendall_tau =
        (concordant - static_cast<double>(discordant)) / std::sqrt(ordered * static_cast<double>(pairs - score_ties));
  }
  return metrics;
}

}  // namespace hlorank
