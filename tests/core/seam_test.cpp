// A kind of config and a model that the core does not know, through the interfaces alone.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <stdexcept>

#include "api/api.hpp"
#include "sample_programs.hpp"
#include "spaces/kind.hpp"
#include "tune/search.hpp"

using namespace hlorank;
using namespace hlorank::testing;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

namespace {

constexpr uint64_t kBestLevel = 3;

class LevelSpace : public Space {
  bool can_change(uint32_t /*column*/) const override { return true; }
  Choice random_choice(uint32_t /*column*/, double density, Random& random) const override {
    return {random.chance(density) ? 1 + random.below(5) : 0};
  }
};

// Two numbers from 1 to 5.
class Levels : public Kind {
 public:
  Levels() : Kind({.name = "level", .field = "levels", .maps = "names to levels", .searchable = true}) {}
  size_t columns(const Program& /*program*/) const override { return 2; }
  std::string key(const Program& /*program*/, size_t column) const override { return column == 0 ? "a" : "b"; }
  std::string write(size_t /*column*/, ChoiceView choice) const override { return std::to_string(choice[0]); }
  Choice read(const nlohmann::json& /*value*/, const Program& /*program*/, size_t /*column*/, std::string_view /*key*/,
              ConfigPlace& place) const override {
    place.fail("levels are not read");
  }
  std::unique_ptr<Space> space(const SpaceSetting& /*setting*/, Section /*section*/) const override {
    return std::make_unique<LevelSpace>();
  }
  void apply(const Program& /*program*/, const Config& /*choices*/, Module& /*module*/,
             std::vector<std::string>& /*warnings*/) const override {}
  std::string jax_lines(const Program& /*program*/, const Config& /*choices*/,
                        std::vector<std::string>& /*warnings*/) const override {
    return {};
  }
};

// A node for each column. It costs 2, but 1 with the best level, or with any pin on its output.
class ToyProblem : public Problem {
 public:
  explicit ToyProblem(const Sections& sections) : layouts_(sections[0]), nodes_(all_indices(sections.back().end())) {}

  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool /*keep*/) override {
    struct Done : Job {
      std::vector<double> logs;
      Matrix costs;
      std::optional<Pass> next_pass() override { return std::nullopt; }
      void submit(const Matrix& /*outputs*/) override {}
      double fraction_done() const override { return 1; }
      const std::vector<double>& log_costs() const override { return logs; }
      const Matrix& node_costs() const override { return costs; }
    };
    auto job = std::make_unique<Done>();
    job->costs = Matrix(indices.size(), nodes_.size());
    for (size_t row = 0; row < indices.size(); ++row) {
      double sum = 0;
      for (const uint32_t node : nodes_) sum += job->costs.row(row)[node] = cost({&configs, indices[row]}, node);
      job->logs.push_back(std::log(sum));
    }
    return job;
  }
  size_t node_count() const override { return nodes_.size(); }
  std::span<const uint32_t> nodes_of(size_t column) const override { return {&nodes_[column], 1}; }
  std::vector<uint32_t> nodes_affected_by(std::span<const uint32_t> columns) const override {
    return {columns.begin(), columns.end()};
  }
  Breakdown break_down(ConfigRef /*config*/, double score) override { return {.costs = {{0, score}}}; }
  GraphView view(ConfigRef /*config*/) override { return {.nodes = {{.instruction = 0}}}; }

 private:
  float cost(ConfigRef config, uint32_t column) const {
    const ChoiceView choice = config.choice(column);
    return !choice.empty() && (layouts_.has(column) ? choice[0] != 0 : choice[0] == kBestLevel) ? 1 : 2;
  }

  Section layouts_;
  std::vector<uint32_t> nodes_;
};

class ToyModel : public Model {
  const FeatureVersion& version() const override { throw std::logic_error("It has no file."); }
  const Target& own_target() const override { return target_named("tpu"); }
  bool serves(const Target& /*target*/) const override { return true; }
  std::vector<const Kind*> kinds() const override { return {&layouts_kind()}; }
  std::unique_ptr<Problem> open(const Program& /*program*/, const Target& /*target*/, const Sections& sections,
                                const ScorerOptions& /*options*/) const override {
    return std::make_unique<ToyProblem>(sections);
  }
  std::string onnx(size_t /*network*/) const override { return {}; }
  std::string store(nlohmann::json& /*header*/) const override { return {}; }
};

}  // namespace

TEST_CASE("a search varies several kinds at once, and a config holds them all") {
  const Program program = chain_of_dots(2);
  const Levels levels;
  const Sections sections = sections_for(program, std::array<const Kind*, 2>{&layouts_kind(), &levels});
  ToyProblem problem(sections);
  Search search(problem, program, target_named("cpu"), sections, 512, 0);
  search.run_to_end();

  const ConfigRef blank{&search.candidates(), 0};
  const ConfigRef best{&search.candidates(), 1};
  CHECK_THAT(search.log_costs()[1], WithinRel(std::log(4.0)));
  CHECK_THAT(config_json(program, best),
             ContainsSubstring(R"({"layouts":{"y1":{"output":[)") && ContainsSubstring(R"(},"levels":{"a":3,"b":3}})"));
  CHECK(file_version_for(best) == 2);
  CHECK(config_json(program, blank) == R"({"layouts":{}})");
  CHECK(file_version_for(blank) == 1);
}

TEST_CASE("the API serves a model of several targets, and takes the configs' target") {
  const auto program = std::make_shared<Program>(chain_of_dots(2));
  const auto model = std::make_shared<ToyModel>();
  const api::Request request{.configs = R"({"target": "cpu", "configs": [{"layouts": {"y2": {"output": [0, 1, 2]}}}]})",
                             .seed = 1};
  api::Ranking ranking({program, request}, model);
  ranking.work().run_to_end();
  CHECK_THAT(ranking.rows()[0].score, WithinRel(0.75, 1e-9));
  CHECK_THAT(ranking.result(), ContainsSubstring(R"("target":"cpu","problem":"layout","source":"supplied")"));
  CHECK_THAT(ranking.result(), ContainsSubstring("--seed) is ignored") && !ContainsSubstring("are ranked for"));
  CHECK_THAT(ranking.explain(size_t{1}), ContainsSubstring(R"("instruction":"y0")"));
  CHECK_THAT(ranking.apply(size_t{1}, "hlo").text, ContainsSubstring("y2.pinned"));
  CHECK_THROWS_WITH(ranking.apply(size_t{1}, "pdf"), ContainsSubstring("no format \"pdf\""));
  CHECK_THROWS_WITH(ranking.score(R"({"tile": {}})"), ContainsSubstring("ranking of layout configs"));
}

TEST_CASE("a query names its shipped model, and refuses what it cannot do") {
  const auto program = std::make_shared<Program>(chain_of_dots(2));
  const auto model_for = [&](const api::Request& request) { return api::Query(program, request).shipped_model(); };
  CHECK(model_for({}) == "tpu-compiler");
  CHECK(model_for({.target = "cpu"}) == "cpu-compiler");
  CHECK(model_for({.configs = R"({"tile": {}})"}) == "tpu-tile");
  CHECK_THROWS_WITH(model_for({.target = "cpu", .configs = R"({"tile": {}})"}), ContainsSubstring("No shipped model"));
  CHECK_THROWS_WITH(model_for({.target = "gpu"}),
                    ContainsSubstring("no target \"gpu\"") && ContainsSubstring("\"cpu\""));
  CHECK_THROWS_WITH(model_for({.vary = {"tile"}}), ContainsSubstring("It can vary layouts"));
  CHECK_THROWS_WITH(model_for({.vary = {"colours"}}), ContainsSubstring("Choose from layouts"));
}
