// Fits the times of tiles, and checks them. docs/tiles.md has the figures.

#include <cstdlib>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/model_file.hpp"
#include "model/v2/model.hpp"
#include "trainer/corpus/corpus_file.hpp"
#include "trainer/files.hpp"
#include "trainer/tiles/checks.hpp"
#include "trainer/tiles/fit.hpp"

namespace hlorank::tiles {
namespace {

using Json = nlohmann::ordered_json;
using Arguments = std::vector<std::string>;

constexpr const char* kUsage = R"(Usage: hlorank-tiles COMMAND, which prints JSON
  fit CORPUS                  The weights for core/features/tiles/cut_time.cpp
  check CORPUS                The rule for what fits, and the order, against the compiler's own tiles
  proposals CORPUS MODEL      The tiles proposed for each program, against its compiled kernels
  dumps TARGET MIB FILE...    The rule for what fits in MIB, against the tiles of dumps and profiles
  timed FILE                  The order, against the runtimes of a TpuGraphs tile file
)";

std::vector<std::filesystem::path> corpus_in(const std::string& folder) {
  std::vector<std::filesystem::path> paths = v2::corpus_files(folder);
  if (!paths.empty()) return paths;
  throw Error(ErrorCode::kInvalidInput,
              "There is no .jsonl.xz file in " + folder + ". Give a folder such as models/data/tpu/valid.");
}

Json json_of(const RuleCounts& counts) {
  return {{"tiles", counts.tiles},
          {"understood", counts.understood},
          {"possible", counts.possible},
          {"pipelined", counts.pipelined},
          {"roomy", counts.roomy}};
}

Json json_of(const Placings& placings) {
  return {{"first", placings.first}, {"in_five", placings.in_five}, {"in_tenth", placings.in_tenth}};
}

Json json_of(const OrderCounts& counts) {
  return {
      {"kernels", counts.kernels}, {"model", json_of(counts.model)}, {"largest_first", json_of(counts.largest_first)}};
}

Json fit(const std::string& corpus) {
  const std::vector<ChosenTile> chosen = chosen_tiles_in_corpus(corpus_in(corpus));
  const TimeModel model = fit_times(chosen);
  return {{"weights", model.weights}, {"sharpness", model.sharpness}, {"order", json_of(check_order(chosen, model))}};
}

Json check(const std::string& corpus) {
  std::map<std::string, std::vector<ChosenTile>> groups;
  for (const ChosenTile& one : chosen_tiles_in_corpus(corpus_in(corpus))) {
    groups["all"].push_back(one);
    groups[std::string(one.chip->name)].push_back(one);
    const std::optional<Cut> cut = cut_of(one.product, one.tile);
    if (!cut || steps_of(one.product, *cut).count() > 1) groups["in several steps"].push_back(one);
  }
  Json rows = Json::object();
  for (const auto& [name, chosen] : groups) {
    rows[name] = {{"rules", json_of(check_rules(chosen))}, {"order", json_of(check_order(chosen, kShippedTimes))}};
  }
  return rows;
}

Json proposals(const std::string& corpus, const std::string& path) {
  const std::unique_ptr<Model> model = read_model(read_file(path));
  const auto* own = dynamic_cast<const v2::CompilerModel*>(model.get());
  if (own == nullptr) {
    throw Error(ErrorCode::kInvalidModel, path + " forecasts no kernels. Give models/tpu-compiler.hlorank.");
  }
  const ProposalCounts counts = check_proposals(corpus_in(corpus), own->nets);
  return {{"proposed", counts.proposed}, {"matched", json_of(counts.matched)}};
}

Json dumps(const Chip& chip, const std::string& mib, std::span<const std::string> paths) {
  char* end = nullptr;
  const double limit_bytes = std::strtod(mib.c_str(), &end) * (1 << 20);
  if (*end != '\0' || !(limit_bytes > 0)) {
    throw Error(ErrorCode::kUsage, "MIB must be a positive number, such as 16, but is " + mib + '.');
  }
  std::vector<ChosenTile> chosen;
  for (const std::string& path : paths) {
    for (const Program& program : load_programs(path)) {
      std::ranges::move(chosen_tiles(program.module, chip), std::back_inserter(chosen));
    }
  }
  return json_of(check_rules(distinct(std::move(chosen)), limit_bytes));
}

Json timed(const std::string& path) {
  Json rows = Json::array();
  for (const Program& kernel : load_programs(path)) {
    const std::optional<TimedScore> score = check_timed(kernel, kShippedTimes);
    if (!score) continue;
    rows.push_back({{"kernel", kernel.module.name},
                    {"timings", score->timings},
                    {"tau", score->tau},
                    {"largest_first_tau", score->largest_first_tau},
                    {"best_over_default", score->best_over_default > 0 ? Json(score->best_over_default) : Json()}});
  }
  return rows;
}

std::optional<Json> answer(const Arguments& arguments) {
  const auto is = [&](const char* command, size_t count) {
    return arguments.size() == count && arguments[0] == command;
  };
  if (is("fit", 2)) return fit(arguments[1]);
  if (is("check", 2)) return check(arguments[1]);
  if (is("proposals", 3)) return proposals(arguments[1], arguments[2]);
  if (is("timed", 2)) return timed(arguments[1]);
  if (arguments.size() < 4 || arguments[0] != "dumps") return std::nullopt;
  return dumps(chip_named(arguments[1]), arguments[2], std::span(arguments).subspan(3));
}

}  // namespace
}  // namespace hlorank::tiles

int main(int argc, char** argv) {
  try {
    const auto answer = hlorank::tiles::answer({argv + 1, argv + argc});
    if (!answer) {
      std::cerr << hlorank::tiles::kUsage;
      return 2;
    }
    std::cout << answer->dump(2) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
  return std::cout.flush() ? 0 : 1;
}
