#include "python/binding/team.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>

#include "api/api.hpp"
#include "sample_programs.hpp"
#include "trainer/files.hpp"

using namespace hlorank;

TEST_CASE("threads give exactly the result of one") {
  const bool searches = GENERATE(true, false);
  const auto program = std::make_shared<Program>(testing::chain_of_dots(searches ? 1000 : 200));
  const std::string configs = searches ? "" : api::random_configs(*program, "cpu", 10'000, 0.002);
  const api::Request request =
      searches ? api::Request{.target = "tpu-v5e", .budget = 100} : api::Request{.target = "cpu", .configs = configs};
  const auto result_with = [&](const char* threads) {
    setenv("HLORANK_THREADS", threads, 1);  // NOLINT(concurrency-mt-unsafe)
    api::Query query(program, request);
    const std::string model = read_file(HLORANK_ROOT "/models/" + std::string(query.shipped_model()) + ".hlorank");
    api::Ranking ranking(std::move(query), read_model(model));
    REQUIRE(ranking.work().division().workers >= 3);
    Team team(ranking.work());
    while (team.step()) {
    }
    return ranking.result();
  };
  CHECK((result_with("3") == result_with("1")));
}
