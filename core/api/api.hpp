#pragma once

// The one entry to the product, for every binding. Answers are JSON text, with the fields that docs/api.md lists, and
// failures are Errors. A host reads a Program with a ProgramReader and a Model with read_model, and then:
//
//   api::Query query(program, {.target = "cpu"});
//   auto model = ...the user's own, or the one in the file that query.shipped_model() names...;
//   api::Ranking ranking(std::move(query), model);
//   ranking.work().run_to_end();
//   ranking.result();

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/read.hpp"
#include "model/model_file.hpp"
#include "tune/ranking.hpp"

namespace hlorank::api {

// The targets, with their labels, back ends and shipped models. The first is the default.
std::string catalog();

// The name of the file that an export takes, without ".hlorank". Empty arguments are the defaults.
std::string_view exported_model(std::string_view target, std::string_view problem);

std::string inspect(const Program& program);

// A configs file of distinct random layouts, the default first.
std::string random_configs(const Program& program, std::string_view target, size_t count, double density);

// Of the program's own configs, in their order, on its own target if the model serves that.
std::vector<double> log_costs(const Model& model, const Program& program);

struct Request {
  std::optional<std::string> target;
  std::optional<std::string_view> configs;  // A configs file. It need only last until the Query is made.
  bool search = false;                      // Even where the program brings configs.
  std::vector<std::string> vary;            // The kinds that a search varies, by their fields in a configs file.
  std::optional<size_t> budget;
  std::optional<uint64_t> seed;
  std::vector<std::string> warnings;  // The host's own, to go with the result.
  bool rescore_candidates = false;    // See RankOptions.
  ScorerOptions scorer;
};

// A request that has been checked, and whose configs have been read. It lacks only a model, which a host may have to
// wait for.
class Query {
 public:
  Query(std::shared_ptr<const Program> program, Request request);

  std::string_view shipped_model() const;

 private:
  friend class Ranking;

  std::shared_ptr<const Program> program_;
  Request request_;
  RankOptions options_;
  std::optional<ConfigSet> supplied_;
  const Target* configs_target_ = nullptr;
};

// The default, a place in the ranking from 1, or a config as JSON text.
using Pick = std::variant<std::monostate, size_t, std::string>;

struct Row {
  size_t index = 0;
  std::string name;
  double score = 0;
  bool is_default = false;
  double runtime_ns = 0;  // 0 if it is untimed.
};

// The configs of many rows, without spelling each one out.
struct Palette {
  // For each kind, its "field", whether it is "keyed", whether it is "always" written, and its "columns", each a list
  // of distinct choices as choice_json gives them.
  std::string kinds;
  size_t width = 1;    // In bytes, of each of the
  std::string places;  // little-endian places in those lists, by column and then row.
};

struct Applied {
  std::string text;
  std::vector<std::string> warnings;
};

class Ranking {
 public:
  static constexpr size_t kAll = SIZE_MAX;

  Ranking(Query query, const std::shared_ptr<const Model>& model);

  hlorank::Ranking& work() { return ranking_; }  // It must be done before anything below is asked.
  size_t total() const { return total_; }        // The configs that it is to score.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // A range of the batch that is waiting, as text for an equal ranking in another worker, and back.
  std::string write_range(size_t begin, size_t end);
  ConfigSet read_range(std::string_view text) const;

  // What `rank --json` prints. The other three give that in pieces, for a host that cannot hold it as text.
  std::string result(size_t top = kAll) const;
  std::string summary() const;
  std::vector<Row> rows(size_t top = kAll) const;
  Palette palette(size_t top = kAll) const;

  // A host that never shows the result puts `warnings()` ahead of these answers' own.
  std::string config(const Pick& pick) const;
  std::string score(const Pick& pick);
  std::string explain(const Pick& pick, const Pick& against = {});
  std::string graph(const Pick& pick);
  Applied apply(const Pick& pick, std::string_view format) const;  // "hlo", "jax" or "json".

 private:
  static RankOptions options_for(const Query& query, const Model& model);
  std::span<const uint32_t> best(size_t top) const;

  hlorank::Ranking ranking_;
  size_t total_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace hlorank::api
