// The tiles of a program's own products: which fit, how they are ordered, and what a search offers.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "api/api.hpp"
#include "base/text.hpp"
#include "features/tiles/cut_time.hpp"
#include "trainer/files.hpp"

using namespace hlorank;
using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;

namespace tiles_test {
namespace {

constexpr double kMiB = 1 << 20;
const tiles::Product kLarge{.rows = 8192, .columns = 8192, .depth = 4096};

const std::string kLayers = R"(HloModule m
ENTRY e {
  x = bf16[8192,4096] parameter(0)
  w = bf16[4096,8192] parameter(1)
  v = bf16[8192,1024] parameter(2)
  up = bf16[8192,8192] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  down = bf16[8192,1024] dot(up, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT both = (bf16[8192,8192], bf16[8192,1024]) tuple(up, down)
})";

std::string convolution(const std::string& kernel, const std::string& more = "") {
  return "HloModule m\nENTRY e {\nx = bf16[128,56,56,256] parameter(0)\nw = bf16[" + kernel +
         "] parameter(1)\nROOT c = bf16[128,56,56,256] convolution(x, w), window={size=3x3 pad=1_1x1_1}, "
         "dim_labels=b01f_01io->b01f" +
         more + "\n}";
}

std::unique_ptr<api::Ranking> ranked(const std::string& text, const api::Request& request) {
  api::Query query(std::make_shared<Program>(read_program(text)), request);
  const std::string file = HLORANK_ROOT "/models/" + std::string(query.shipped_model()) + ".hlorank";
  auto ranking = std::make_unique<api::Ranking>(std::move(query), read_model(read_file(file)));
  ranking->work().run_to_end();
  return ranking;
}

Json rows_of(const api::Ranking& ranking) { return Json::parse(ranking.result())["ranking"]; }

Json explained(const std::string& tile, const std::string& more = "") {
  const std::string configs = R"([{"tiles": {"up": )" + tile + "}" + more + "}]";
  return Json::parse(ranked(kLayers, {.target = "tpu-v5e", .configs = configs})->explain(size_t{1}));
}

std::string advice_in(const Json& explanation) {
  std::string all;
  for (const Json& change : explanation["changes"]) all += change["text"].get<std::string>();
  return all;
}

}  // namespace

TEST_CASE("a tile's bounds count registers of 8 by 128, whichever way round a matrix lies") {
  const tiles::Cut cut{.rows = 512, .columns = 256, .depth = 1024};
  CHECK(tiles::tile_of(kLarge, cut) == Tile{{128, 2}, {64, 2}});
  tiles::Product turned = kLarge;
  turned.kernel.is_turned = turned.output.is_turned = true;
  CHECK(tiles::tile_of(turned, cut) == Tile{{32, 8}, {32, 4}});
  CHECK(tiles::cut_of(turned, Tile{{32, 8}, {32, 4}}) == cut);
  CHECK(!tiles::cut_of(kLarge, Tile{{128, 2}, {64, 4}}));
  CHECK(!tiles::cut_of(kLarge, Tile{{1, 128, 2}, {1, 64, 2}}));

  // Blocks of 1, 1/2 and 1/4 MiB; twice those, and the sums in 32 bits.
  const tiles::Steps steps = tiles::steps_of(kLarge, cut);
  CHECK(steps.count() == 16 * 32 * 4);
  CHECK(tiles::least_bytes(kLarge, steps) == 1.75 * kMiB);
  CHECK(tiles::pipelined_bytes(kLarge, steps) == 4 * kMiB);
}

TEST_CASE("every listed cut fits, and reads back from its tile") {
  tiles::Product batched{.outer = {{12, 12, 12, true}}, .rows = 1000, .columns = 3000, .depth = 700};
  batched.kernel.is_turned = GENERATE(false, true);
  batched.output.is_turned = GENERATE(false, true);
  const std::vector<tiles::Cut> cuts = tiles::fitting_cuts(batched, 4 * kMiB);
  CHECK(cuts.size() > 100);
  CHECK(cuts.size() < tiles::fitting_cuts(batched, 16 * kMiB).size());
  CHECK(std::ranges::all_of(cuts, [&](const tiles::Cut& cut) {
    return tiles::pipelined_bytes(batched, tiles::steps_of(batched, cut)) <= 4 * kMiB &&
           tiles::cut_of(batched, tiles::tile_of(batched, cut)) == cut;
  }));
  CHECK(tiles::fitting_cuts(batched, 1024).empty());
}

TEST_CASE("a search proposes tiles that fit each chip, and promises no gain") {
  const Chip& chip = kChips[GENERATE(0, 1, 2, 3, 4, 5)];
  const auto ranking = ranked(kLayers, {.target = std::string(chip.name), .vary = {"tiles"}});
  const Json rows = rows_of(*ranking);
  REQUIRE(rows.size() > 16);
  CHECK(rows[0]["is_default"] == true);
  CHECK(rows[1]["score"] == 1.0);
  CHECK(rows[1]["config"]["tiles"].size() == 2);
  CHECK(rows.back()["score"] > 1.0);
  for (const Json& row : rows) {
    CHECK(row["config"]["layouts"].empty());
    if (!row["config"].contains("tiles") || !row["config"]["tiles"].contains("up")) continue;
    const Json& tile = row["config"]["tiles"]["up"];
    const auto cut = tiles::cut_of(kLarge, {tile["kernel"].get<Dims>(), tile["output"].get<Dims>()});
    CHECK((cut && tiles::is_roomy(kLarge, tiles::steps_of(kLarge, *cut), tiles::usual_limit_bytes(chip))));
  }
  CHECK_THAT(ranking->result(), ContainsSubstring("Only a TPU can confirm"));
}

TEST_CASE("a proposal is explained, and applied as HLO and as JAX") {
  const auto ranking = ranked(convolution("3,3,256,256"), {.target = "tpu-v6e", .vary = {"tiles"}});
  const Dims bounds = rows_of(*ranking).at(1)["config"]["tiles"]["c"]["output"].get<Dims>();
  CHECK(bounds.size() == 4);
  const std::string attribute = "output_window_bounds=\"" + join(bounds) + '"';
  CHECK_THAT(ranking->apply(size_t{2}, "hlo").text, ContainsSubstring(attribute));
  CHECK_THAT(ranking->apply(size_t{2}, "jax").text,
             ContainsSubstring("set_xla_metadata(") && ContainsSubstring(attribute));
  CHECK_THAT(advice_in(Json::parse(ranking->explain(size_t{2}))), ContainsSubstring("of the 32 MiB of fast memory"));
}

TEST_CASE("source code is offered no tile for the backward pass") {
  std::string text = kLayers;
  text.insert(text.find("\n  ROOT"), R"x(, metadata={op_name="jit(f)/transpose(jvp())/dot_general"})x");
  const auto ranking = ranked(text, {.target = "tpu-v5e", .vary = {"tiles"}});
  const api::Applied applied = ranking->apply(size_t{2}, "jax");
  CHECK_THAT(applied.text, ContainsSubstring("up_tile =") && !ContainsSubstring("down_tile =") &&
                               ContainsSubstring("tag its result instead"));
  CHECK_THAT(applied.warnings.at(0), ContainsSubstring("1 of the tiles"));
  CHECK_THAT(ranking->explain(size_t{2}), ContainsSubstring("backward pass"));
}

TEST_CASE("tiles are searched only when asked for, and follow the best layouts") {
  CHECK_THAT(ranked(kLayers, {.target = "tpu-v5e", .budget = 64})->result(), !ContainsSubstring("\"tiles\""));
  const std::string stored = R"(HloModule m
ENTRY e {
  q = bf16[8,16,128] parameter(0)
  cache = bf16[16384,8,128] parameter(1)
  ROOT s = bf16[8,16,16384] dot(q, cache), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={1}, rhs_contracting_dims={2}
})";
  const Json rows = rows_of(*ranked(stored, {.target = "tpu-v5e", .vary = {"arguments", "tiles"}, .budget = 128}));
  REQUIRE(rows[0]["score"] < 1.0);
  CHECK(std::ranges::any_of(rows, [&](const Json& row) {
    return row["config"].contains("tiles") &&
           row["config"].value("arguments", Json()) == rows[0]["config"]["arguments"];
  }));
}

TEST_CASE("a poor tile costs, and one that cannot be taken counts as no change") {
  const Json tiny = explained(R"({"kernel": [16, 1], "output": [1, 1]})");
  CHECK(tiny["config"]["score"] > 2.0);
  CHECK(tiny["instructions"][0]["instruction"] == "up");

  const std::string whole = R"({"kernel": [512, 64], "output": [1024, 64]})";
  CHECK(explained(whole)["config"]["score"] == 1.0);
  CHECK_THAT(advice_in(explained(whole)), ContainsSubstring("of the 16 MiB") && ContainsSubstring("expected to drop"));
  CHECK_THAT(advice_in(explained(R"({"output": [8, 2]})")), ContainsSubstring("for each dimension of the kernel"));

  const std::string large = R"({"kernel": [512, 8], "output": [128, 8]})";
  CHECK_THAT(advice_in(explained(large)), ContainsSubstring("drop it"));
  CHECK_THAT(advice_in(explained(large, R"(, "options": {"xla_tpu_scoped_vmem_limit_kib": 98304})")),
             ContainsSubstring("of the 96 MiB") && !ContainsSubstring("drop it"));
}

TEST_CASE("where no tile can be proposed, the search says why") {
  const auto grouped =
      ranked(convolution("3,3,1,256", ", feature_group_count=256"), {.target = "tpu-v5e", .vary = {"tiles"}});
  CHECK(rows_of(*grouped).size() == 1);
  CHECK_THAT(grouped->result(), ContainsSubstring("no dot or convolution whose tiles the model knows"));
  CHECK_THROWS_WITH(ranked(kLayers, {.target = "cpu", .vary = {"tiles"}}), ContainsSubstring("--target tpu-v5e"));
}

}  // namespace tiles_test
