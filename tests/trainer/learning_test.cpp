#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <vector>

#include "base/random.hpp"
#include "model/losses.hpp"
#include "model/metrics.hpp"
#include "nn/adamw.hpp"

using namespace hlorank;
using Catch::Matchers::WithinAbs;
using Values = std::vector<double>;

TEST_CASE("Kendall's tau equals SciPy's on ties") {
  struct Case {
    Values scores;
    Values runtimes;
    double tau;  // From scipy.stats.kendalltau 1.18.
  };
  const std::vector<Case> cases{
      {{2, 0, 0, 0, 0}, {4, 3, 2, 1, 1}, 0.6666666666666666},
      {{0, 0, 1, 0, 0, 0, 1, 1, 0}, {2, 5, 4, 8, 5, 4, 4, 6, 6}, -0.1270001270001905},
      {{2, 9, 9, 12, 10, 3, 4, 8, 8, 9, 11, 3, 12}, {2, 5, 7, 9, 6, 2, 3, 5, 7, 6, 7, 2, 8}, 0.8028965419920908},
      {{0, 3, 1, 0, 1, 2, 2, 1, 1, 0, 2, 2, 2, 3, 3, 0, 2},
       {3, 2, 2, 2, 3, 3, 4, 3, 1, 2, 5, 5, 4, 2, 4, 1, 5},
       0.36548355195417465},
      {{4, 2, 4, 3, 1, 4, 1, 0, 2, 4, 3, 1, 4, 2, 1, 0, 1, 3, 3, 1, 3, 4, 0, 1, 2, 2, 1, 1, 0, 3},
       {8, 3, 7, 3, 1, 7, 2, 5, 3, 6, 7, 6, 5, 3, 2, 6, 4, 3, 7, 6, 7, 6, 6, 4, 5, 7, 4, 5, 3, 6},
       0.32750942880978223},
  };
  for (const Case& given : cases) {
    CHECK_THAT(metrics_of(given.scores, given.runtimes).kendall_tau.value(), WithinAbs(given.tau, 1e-12));
  }
}

TEST_CASE("A tied score counts as a wrongly ordered pair") {
  CHECK(metrics_of(Values{1, 1, 2, 3}, Values{1, 2, 3, 3}).ordered_pair_accuracy == 0.8);
}

TEST_CASE("A constant order has no tau") {
  CHECK_FALSE(metrics_of(Values{1, 1, 1}, Values{1, 2, 3}).kendall_tau);
  CHECK_FALSE(metrics_of(Values{1, 2, 3}, Values{4, 4, 4}).kendall_tau);
  CHECK(metrics_of(Values{1, 2}, Values{0, 0}).timed == 0);
}

TEST_CASE("Slowdown takes the best of the top few timed configs") {
  const Metrics metrics = metrics_of(Values{0, 1, 1, 3, 4, 5, 6}, Values{0, 20, 15, 30, 12.5, 40, 10});
  CHECK(metrics.timed == 6);
  CHECK(metrics.top1_slowdown == 1);
  CHECK(metrics.top5_slowdown == 0.25);
  CHECK(metrics.top10_slowdown == 0);
}

TEST_CASE("Each loss has the gradient that finite differences give, and ignores a shift") {
  Random random(1);
  Values costs(12);
  Values runtimes(12);
  for (double& cost : costs) cost = 0.1 * random.normal();
  for (double& runtime : runtimes) runtime = 0.05 * static_cast<double>(random.below(6));

  for (const LossOptions& options :
       {LossOptions{.regression = 0}, LossOptions{.ranking = RankingLoss::kListMle, .regression = 0},
        LossOptions{.scale = 0.05, .relative = false, .regression = 2}}) {
    const auto loss_at = [&](const Values& at) { return training_loss(options, at, runtimes, spread_of(runtimes)); };
    const Loss loss = loss_at(costs);
    Values shifted = costs;
    for (size_t i = 0; i < costs.size(); ++i) {
      Values above = costs;
      Values below = costs;
      above[i] += 1e-7;
      below[i] -= 1e-7;
      CHECK_THAT(loss.gradient[i], WithinAbs((loss_at(above).value - loss_at(below).value) / 2e-7, 1e-5));
      shifted[i] += 3;
    }
    CHECK_THAT(loss_at(shifted).value, WithinAbs(loss.value, 1e-9));
    CHECK(loss_at(runtimes).value < loss.value / 2);
  }
}

TEST_CASE("The losses have their defined values") {
  CHECK_THAT(pairwise_hinge(Values{0, 0.5, 3}, Values{1, 2, 3}, 1).value, WithinAbs(0.5 / 3, 1e-12));
  CHECK_THAT(list_mle(Values{0, 0, 0}, Values{1, 2, 3}, 1).value, WithinAbs(std::log(6) / 3, 1e-12));
  CHECK_THAT(centred_huber(Values{0, 6}, Values{0, 0}, 1).value, WithinAbs(2.5, 1e-12));
}

TEST_CASE("ListMLE stays finite on scores far apart") {
  const Loss loss = list_mle(Values{900, -900, 0}, Values{1, 2, 3}, 1e-3);
  CHECK(std::isfinite(loss.value));
  for (const double slope : loss.gradient) CHECK(std::isfinite(slope));
}

TEST_CASE("The learning rate warms up and then falls") {
  const AdamWOptions options{.learning_rate = 1, .warm_up = 0.1};
  CHECK(learning_rate_at(options, 0) < 0.05);
  CHECK(learning_rate_at(options, 0.1) == 1);
  CHECK_THAT(learning_rate_at(options, 0.55), WithinAbs(0.51, 1e-9));
  CHECK(learning_rate_at(options, 1) < 0.05);
  CHECK(learning_rate_at({.learning_rate = 1, .warm_up = 0}, 0) == 1);
}

TEST_CASE("Clipping keeps a gradient's direction") {
  std::vector<float> gradient{3, -4};
  CHECK(clip_gradient(gradient, 0) == 5);
  CHECK(clip_gradient(gradient, 2.5) == 5);
  CHECK(gradient == std::vector<float>{1.5, -2});
}

TEST_CASE("AdamW decays, moves and freezes the parameters that it should") {
  Weights weights{.parameters = {{.offset = 0, .columns = 1},
                                 {.offset = 1, .columns = 1, .trained = false},
                                 {.offset = 2, .columns = 1},
                                 {.offset = 3, .columns = 1, .decays = true}},
                  .values = {1, 1, 1, 1}};
  AdamWState state(weights);
  adamw_step({.learning_rate = 0.1, .weight_decay = 0.5, .warm_up = 0}, 0, std::vector<float>{7, 7, -7, 7}, weights,
             state, 1);
  CHECK(weights.values[0] == 1);
  CHECK(weights.values[1] == 1);
  CHECK_THAT(weights.values[2], WithinAbs(1.1, 1e-5));
  CHECK_THAT(weights.values[3], WithinAbs(0.85, 1e-5));
  CHECK_THAT(state.average[3], WithinAbs(0.85, 1e-5));
}
