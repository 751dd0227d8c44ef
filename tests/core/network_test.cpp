#include <Eigen/Core>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/portable_math.hpp"
#include "model/v1/model.hpp"
#include "model/v1/scorer.hpp"
#include "model/weight_codec.hpp"
#include "nn/kernels.hpp"
#include "sample_programs.hpp"
#include "spaces/layouts.hpp"

using namespace hlorank;
using namespace hlorank::testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

// Between them they use every layer, both heads and both problems.
Architecture variant(int index) {
  Architecture architecture{.graph = {.hardware = index % 2 == 0 ? Hardware::kCpu : Hardware::kTpu}};
  if (index == 1) architecture.channel_attention = true;
  if (index == 2) architecture.config_attention = true;
  if (index == 3) architecture = Architecture::baseline(Hardware::kTpu, Task::kLayout);
  if (index == 4) architecture = Architecture::baseline(Hardware::kTpu, Task::kTile);
  if (index == 5) architecture.graph = {.task = Task::kTile, .radius = 1};
  architecture.width = 32;
  return architecture;
}

Plan whole_plan(const Network& network, const ModelGraph& graph, const ConfigSet& configs) {
  const Segment all = topological_segments(graph, graph.nodes.size(), network.architecture().rounds).front();
  std::optional<Plan> plan = build_plan(graph, all, {&configs, all_indices(configs.size())}, network.plan_options());
  if (!plan) throw std::logic_error("no plan");
  return std::move(*plan);
}

NetworkModel read_back(std::string_view bytes) { return dynamic_cast<NetworkModel&>(*read_model(bytes)); }

struct Case {
  explicit Case(int index)
      : network(shaken_network(variant(index))),
        program(read_program(index >= 4 ? kKernel : kBlocks)),
        graph(build_graph(program, network.architecture().graph)),
        configs(index >= 4 ? sample_tiles() : random_layouts(program, target_of(graph.options.hardware), 24, 0.2, 3)) {
    network.fit_input_scaling(whole_plan(network, graph, configs).features);
  }

  std::vector<double> log_costs(const ScorerOptions& options) const {
    Scorer scorer(network, graph, options);
    scorer.set_reference(configs);
    return scorer.log_costs(configs);
  }

  Network network;
  Program program;
  ModelGraph graph;
  ConfigSet configs;
};

}  // namespace

TEST_CASE("the vector kernels multiply as Eigen does") {
  using Plain = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Kernels& kernel = GENERATE(true, false) ? kernels() : portable_kernels();
  const int rows = GENERATE(1, 7, 13);
  const Plain left = Plain::Random(rows, 21);
  const Plain right = Plain::Random(21, 48);
  const Eigen::RowVectorXf bias = Eigen::RowVectorXf::Random(48);
  std::vector<float> packed(right.size());
  pack_panels(right.data(), 48, 1, 21, 48, kernel.panel_width, packed.data());
  Plain out(rows, 48);
  kernel.multiply({.left = left.data(),
                   .left_row_stride = 21,
                   .right = packed.data(),
                   .right_is_packed = true,
                   .bias = bias.data(),
                   .out = out.data(),
                   .rows = static_cast<size_t>(rows),
                   .depth = 21,
                   .columns = 48,
                   .relu = true});
  const Plain expected = (left.lazyProduct(right).rowwise() + bias).cwiseMax(0);
  CHECK((out - expected).cwiseAbs().maxCoeff() < 1e-5);

  const std::vector<float> powers{-1e6F, -3, -0.01F, 0, 0.4F, 2, 7, 30, 1e6F};
  std::vector<float> result(powers.size());
  kernel.bounded_exp(powers.data(), result.data(), powers.size(), 8);
  for (size_t i = 0; i < powers.size(); ++i) {
    CHECK_THAT(std::log(result[i]), WithinAbs(powers[i] / (1 + std::abs(powers[i]) / 8), 2e-6));
  }
}

TEST_CASE("leaving out the products of zeros changes no result") {
  const Kernels& kernel = GENERATE(true, false) ? kernels() : portable_kernels();
  const size_t depth = GENERATE(21, 64, 118);
  constexpr size_t kRows = 7;
  constexpr size_t kColumns = 64;
  Random random(1);
  const auto drawn = [&](size_t count, float least) {
    std::vector<float> values(count);
    for (float& value : values) value = std::max(least, static_cast<float>(random.normal()));
    return values;
  };
  const std::vector<float> left = drawn(kRows * depth, 0);
  const std::vector<float> right = drawn(depth * kColumns, -9);
  const std::vector<float> start = drawn(kRows * kColumns, -9);
  const auto product = [&](const float* right_rows) {
    std::vector<float> out = start;
    kernel.multiply({.left = left.data(),
                     .left_row_stride = depth,
                     .right = right.data(),
                     .right_rows = right_rows,
                     .bias = start.data(),
                     .out = out.data(),
                     .rows = kRows,
                     .depth = depth,
                     .columns = kColumns,
                     .accumulate = true});
    return out;
  };
  CHECK(product(right.data()) == product(nullptr));
}

TEST_CASE("the portable functions are close to the C library's") {
  for (int step = -2000; step <= 2000; ++step) {
    const double x = step * 0.3497;
    const double power = std::exp(x);
    CHECK_THAT(portable::exp(x) / power, WithinAbs(1, 1e-15));
    CHECK_THAT(portable::log(power), WithinAbs(std::log(power), 1e-15 * std::abs(x)));
    CHECK_THAT(portable::asinh(x), WithinAbs(std::asinh(x), 1e-14));
    auto narrow = static_cast<float>(x / 10);
    const double expected = std::exp(static_cast<double>(narrow));
    kernels().clamped_exp(&narrow, &narrow, 1);
    CHECK_THAT(narrow / expected, WithinAbs(1, 3e-7));
  }
}

TEST_CASE("the plan's scores equal plain evaluation, config by config") {
  const Case sample(GENERATE(range(0, 6)));
  const std::vector<double> plain = sample.log_costs({.batch_configs = 1, .share = false});
  REQUIRE(std::ranges::max(plain) - std::ranges::min(plain) > 1e-3);
  const ScorerOptions options = GENERATE(ScorerOptions{}, ScorerOptions{.segment_nodes = 3, .batch_configs = 5});
  const std::vector<double> planned = sample.log_costs(options);
  REQUIRE(planned.size() == plain.size());
  for (size_t config = 0; config < plain.size(); ++config) CHECK_THAT(planned[config], WithinAbs(plain[config], 1e-5));
}

TEST_CASE("a score depends on neither batch nor order, with cross-config attention too") {
  const Case sample(GENERATE(0, 2));
  std::vector<uint32_t> backwards = all_indices(sample.configs.size());
  std::ranges::reverse(backwards);
  const ConfigSet reversed = sample.configs.subset(backwards);
  Scorer scorer(sample.network, sample.graph);
  scorer.set_reference(reversed);
  CHECK(scorer.log_costs(reversed, backwards) == sample.log_costs({.batch_configs = 7}));
}

TEST_CASE("thousands of dense configs share states exactly") {
  const Program program = chain_of_dots(3);
  const Network network = shaken_network({.graph = {.hardware = Hardware::kCpu}, .width = 16, .rounds = 4});
  const ModelGraph graph = build_graph(program, network.architecture().graph);
  const ConfigSet configs = random_layouts(program, target_named("cpu"), 2000, 0.9, 1);
  REQUIRE(configs.size() == 2000);
  CHECK(Scorer(network, graph).log_costs(configs) ==
        Scorer(network, graph, {.batch_configs = 50, .share = false}).log_costs(configs));
}

TEST_CASE("a job computes no state that the job before it has") {
  const Case sample(GENERATE(0, 1, 5));
  const Scorer scorer(sample.network, sample.graph, {.segment_nodes = 5});
  const std::vector<uint32_t> all = all_indices(sample.configs.size());
  std::unique_ptr<Memo> shelf;
  std::vector<double> log_costs;
  const auto rows_for = [&](std::vector<uint32_t> indices) {
    ScoringJob job(scorer, sample.configs, std::move(indices), true, &shelf);
    size_t rows = 0;
    for (std::optional<Pass> pass; (pass = job.next_pass()); job.submit(pass->run())) rows += pass->plan->rows();
    log_costs = job.log_costs();
    return rows;
  };
  const size_t at_once = rows_for(all);
  shelf.reset();
  const size_t first = rows_for({1, 0});
  CHECK(first + rows_for(all) == at_once);
  CHECK(log_costs == sample.log_costs({.segment_nodes = 5, .share = false}));
  CHECK(rows_for(all) == 0);
}

TEST_CASE("repeated layers share their states") {
  const Network network({.width = 16}, 0);
  const auto rows = [&](int length) {
    const Program program = chain_of_dots(length);
    return whole_plan(network, build_graph(program, {}), random_layouts(program, target_named("tpu"), 1, 0, 0)).rows();
  };
  CHECK(rows(100) == rows(10));
}

TEST_CASE("every layer's gradient matches finite differences") {
  Case sample(GENERATE(range(0, 6)));
  Network& network = sample.network;
  const Plan plan = whole_plan(network, sample.graph, sample.configs);
  Random random(5);
  std::vector<double> mix(sample.configs.size());
  for (double& weight : mix) weight = random.normal();
  const auto loss = [&] {
    const std::vector<double> log_costs = network.finish(sample.graph, network.pool(plan, network.run(plan)));
    return std::inner_product(mix.begin(), mix.end(), log_costs.begin(), 0.0);
  };

  std::vector<float>& weights = network.weights().values;
  std::vector<float> gradient(weights.size());
  Tape tape;
  const Sums sums = network.pool(plan, network.run(plan, &tape));
  network.run_backward(
      plan, tape, network.pool_backward(plan, network.finish_backward(sample.graph, sums, mix, gradient)), gradient);

  for (const Parameter& parameter : network.weights().parameters) {
    if (!parameter.trained) continue;
    CAPTURE(parameter.name);
    // Partly along the gradient, to stand clear of rounding, and partly at random, to catch what it misses.
    const auto own = std::span(gradient).subspan(parameter.offset, parameter.size());
    const double norm = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
    REQUIRE(norm > 0);
    std::vector<double> direction;
    for (const float slope : own) direction.push_back(slope / norm + random.normal() / std::sqrt(own.size()));
    const double expected = std::inner_product(own.begin(), own.end(), direction.begin(), 0.0);

    const std::vector<float> saved = weights;
    const auto loss_at = [&](double step) {
      for (size_t i = 0; i < own.size(); ++i)
        weights[parameter.offset + i] = static_cast<float>(saved[parameter.offset + i] + step * direction[i]);
      return loss();
    };
    // A long step crosses the kinks of ReLU and a short one drowns in rounding, so the better of three counts.
    double error = norm;
    for (const double step : {1e-2, 2e-3, 4e-4})
      error = std::min(error, std::abs((loss_at(step) - loss_at(-step)) / (2 * step) - expected));
    weights = saved;
    CHECK(error < 0.02 * norm);
  }
}

TEST_CASE("a model file keeps its architecture, card and weights") {
  const NetworkModel model{shaken_network(variant(GENERATE(1, 2, 4))), {"name", "caveat", true, {{"data", "none"}}}};
  const NetworkModel read = read_back(write_model(model));
  CHECK(read.network.architecture() == model.network.architecture());
  CHECK(read.network.weights().values == model.network.weights().values);
  CHECK(read.card.details == model.card.details);
  CHECK(read.card.simulated);
}

TEST_CASE("weights rounded to 8 bits are stored whole in a third of the room") {
  NetworkModel model{shaken_network(variant(0)), {}};
  const size_t as_floats = write_model(model).size();
  const std::vector<float> exact = model.network.weights().values;
  round_to_8_bits(model.network.weights());
  const std::string bytes = write_model(model);
  CHECK(bytes.size() < as_floats / 3);
  const std::vector<float> read = read_back(bytes).network.weights().values;
  CHECK(read == model.network.weights().values);
  CHECK(std::ranges::equal(read, exact, [](float a, float b) { return std::abs(a - b) < 0.01; }));
}

TEST_CASE("a damaged model file is refused with the cause") {
  const std::string whole = write_model(NetworkModel(Network(variant(0), 0)));
  CHECK_THROWS_WITH(read_model(""), ContainsSubstring("empty"));
  CHECK_THROWS_WITH(read_model("HloModule m"), ContainsSubstring("not an hlorank model"));
  CHECK_THROWS_WITH(read_model(whole.substr(0, 12)), ContainsSubstring("ends after 12 bytes"));
  CHECK_THROWS_WITH(read_model(whole.substr(0, whole.size() / 2)), ContainsSubstring("checksum"));
  std::string changed = whole;
  changed[whole.size() / 2] ^= 1;
  CHECK_THROWS_WITH(read_model(changed), ContainsSubstring("checksum"));
  changed[8] = 9;
  CHECK_THROWS_WITH(read_model(changed), ContainsSubstring("format version 9") && ContainsSubstring("Update hlorank"));
}
