// core/api, an operation for each call.

#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "api/api.hpp"
#include "bridge.hpp"
#include "model/onnx.hpp"

namespace hlorank::binding {
namespace {

constexpr const char* kNothing = "null";

template <typename T>
void append_bytes(std::string& bytes, std::span<const T> values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

// Between workers, a config's scores are a row of doubles: its log cost, then its node costs as floats, if it has them.
size_t row_bytes(size_t nodes) { return sizeof(double) * (1 + ((nodes + 1) / 2)); }
size_t wanted_nodes(Ranking& ranking) { return ranking.wants_node_costs() ? ranking.problem().node_count() : 0; }

api::Pick pick_of(const Call& call, const char* name = "pick") {
  const Json& pick = call.args.at(name);
  if (pick.is_null()) return {};
  return pick.is_number() ? api::Pick(pick.get<size_t>()) : api::Pick(pick.get<std::string>());
}

// The work of a whole ranking, or of a range of its configs. JavaScript keeps control between its passes.
struct Work {
  std::shared_ptr<api::Ranking> ranking;
  ConfigSet configs;  // Of a range of another worker's search.
  std::unique_ptr<Job> range;
  std::optional<Pass> pass;
  double rows = 0;
  double multiply_adds = 0;

  Stepper& stepper() const { return range ? static_cast<Stepper&>(*range) : ranking->work(); }
};

// Each lives as long as its handle.
ProgramReader& reader_of(const Call& call) { return *find<ProgramReader>(call.args.at("reader")); }
api::Ranking& ranking_of(const Call& call) { return *find<api::Ranking>(call.args.at("ranking")); }
Work& work_of(const Call& call) { return *find<Work>(call.args.at("job")); }

}  // namespace

HLORANK_OPERATION(catalog) { return api::catalog(); }

HLORANK_OPERATION(reader_start) {
  return dump(keep(std::make_shared<ProgramReader>(
      ReadOptions{.module = call.args.value("module", ""), .for_report = call.args.value("forReport", false)})));
}

HLORANK_OPERATION(reader_begin_file) {
  reader_of(call).begin_file(std::move(call.input), call.args.at("size"));
  return kNothing;
}

HLORANK_OPERATION(reader_append) {
  reader_of(call).append(call.input);
  return kNothing;
}

HLORANK_OPERATION(reader_end_file) {
  reader_of(call).end_file();
  return kNothing;
}

HLORANK_OPERATION(reader_finish) {
  auto program = std::make_shared<Program>(reader_of(call).finish());
  const std::string inspection = api::inspect(*program);
  return R"({"inspection":)" + inspection + R"(,"handle":)" + dump(keep(program)) + '}';
}

HLORANK_OPERATION(model_shipped) {
  return dump(api::exported_model(call.args.value("target", ""), call.args.value("problem", "")));
}

HLORANK_OPERATION(model_read) { return dump(keep<Model>(read_model(call.input))); }

HLORANK_OPERATION(model_onnx) {
  call.output = find<Model>(call.args.at("model"))->onnx(call.args.value("network", 0));
  return kNothing;
}

HLORANK_OPERATION(configs_random) {
  const Json& args = call.args;
  call.output = api::random_configs(*find<Program>(args.at("program")), args.value("target", ""), args.at("count"),
                                    args.at("density"));
  return kNothing;
}

// With "configs", the bytes are a configs file.
HLORANK_OPERATION(query_start) {
  const Json& args = call.args;
  const ScorerOptions usual;
  api::Request request{.target = optional_arg<std::string>(call, "target"),
                       .search = args.value("search", false),
                       .vary = args.value("vary", std::vector<std::string>{}),
                       .budget = optional_arg<size_t>(call, "budget"),
                       .seed = optional_arg<uint64_t>(call, "seed"),
                       .warnings = args.value("warnings", std::vector<std::string>{}),
                       .rescore_candidates = args.value("rescore", false),
                       .scorer = {.segment_nodes = args.value("segment", usual.segment_nodes),
                                  .batch_configs = args.value("batch", usual.batch_configs),
                                  .share = args.value("share", usual.share)}};
  if (args.value("configs", false)) request.configs = call.input;
  return dump(keep(std::make_shared<api::Query>(find<Program>(args.at("program")), std::move(request))));
}

HLORANK_OPERATION(query_model) { return dump(find<api::Query>(call.args.at("query"))->shipped_model()); }

// Uses up the query.
HLORANK_OPERATION(ranking_start) {
  auto ranking = std::make_shared<api::Ranking>(std::move(*find<api::Query>(call.args.at("query"))),
                                                find<Model>(call.args.at("model")));
  const Division division = ranking->work().division();
  return dump({{"mostWorkers", division.workers},
               {"mostInRange", division.configs},
               {"searching", ranking->work().is_searching()},
               {"total", ranking->total()},
               {"nodes", ranking->work().problem().node_count()},
               {"handle", keep(ranking)}});
}

HLORANK_OPERATION(ranking_onnx) {
  call.output = ranking_of(call).work().model().onnx(call.args.at("network"));
  return kNothing;
}

// Returns the batch that is waiting, or null.
HLORANK_OPERATION(ranking_batch) {
  Ranking& ranking = ranking_of(call).work();
  const ConfigSet* const batch = ranking.waiting();
  if (batch == nullptr) return kNothing;
  return dump({{"size", batch->size()},
               {"before", ranking.scored()},
               {"width", row_bytes(wanted_nodes(ranking)) / sizeof(double)}});
}

HLORANK_OPERATION(ranking_range) {
  call.output = ranking_of(call).write_range(call.args.at("range").at(0), call.args.at("range").at(1));
  return kNothing;
}

HLORANK_OPERATION(ranking_adopt) {
  Ranking& ranking = ranking_of(call).work();
  const size_t nodes = wanted_nodes(ranking);
  std::vector<double> log_costs(call.input.size() / row_bytes(nodes));
  Matrix node_costs(log_costs.size(), nodes);
  for (size_t config = 0; config < log_costs.size(); ++config) {
    const char* const row = &call.input[config * row_bytes(nodes)];
    std::memcpy(&log_costs[config], row, sizeof(double));
    if (nodes > 0) std::memcpy(node_costs.row(config), row + sizeof(double), nodes * sizeof(float));
  }
  ranking.adopt(log_costs, node_costs);
  return kNothing;
}

HLORANK_OPERATION(ranking_summary) { return ranking_of(call).summary(); }

// Returns the names. The numbers go out as doubles, four to a row: index, score, whether it is the default, and
// runtime.
HLORANK_OPERATION(ranking_rows) {
  Json names = Json::array();
  for (api::Row& row : ranking_of(call).rows(call.args.value("top", api::Ranking::kAll))) {
    const double numbers[] = {static_cast<double>(row.index), row.score, row.is_default ? 1.0 : 0.0, row.runtime_ns};
    append_bytes<double>(call.output, numbers);
    names.push_back(std::move(row.name));
  }
  return dump(names);
}

HLORANK_OPERATION(ranking_palette) {
  api::Palette palette = ranking_of(call).palette(call.args.value("top", api::Ranking::kAll));
  call.output = std::move(palette.places);
  return R"({"kinds":)" + palette.kinds + R"(,"width":)" + dump(palette.width) + '}';
}

HLORANK_OPERATION(ranking_config) { return ranking_of(call).config(pick_of(call)); }
HLORANK_OPERATION(ranking_score) { return ranking_of(call).score(pick_of(call)); }
HLORANK_OPERATION(ranking_explain) { return ranking_of(call).explain(pick_of(call), pick_of(call, "against")); }
HLORANK_OPERATION(ranking_graph) { return ranking_of(call).graph(pick_of(call)); }

// The text goes out as bytes, and the warnings as JSON.
HLORANK_OPERATION(ranking_apply) {
  api::Applied applied = ranking_of(call).apply(pick_of(call), call.args.value("format", ""));
  call.output = std::move(applied.text);
  return dump(applied.warnings);
}

// Any bytes are a range of another worker's search.
HLORANK_OPERATION(job_start) {
  auto work = std::make_shared<Work>();
  work->ranking = find<api::Ranking>(call.args.at("ranking"));
  if (!call.input.empty()) {
    work->configs = work->ranking->read_range(call.input);
    work->range = work->ranking->work().problem().score(work->configs, all_indices(work->configs.size()),
                                                        call.args.at("nodeCosts"));
  } else if (call.args.contains("range")) {
    work->range = work->ranking->work().score_range(call.args["range"].at(0), call.args["range"].at(1));
  }
  return dump(keep(work));
}

// Returns the next pass, or null. Another back end rounds in its own way, so it must leave a search to the core.
HLORANK_OPERATION(job_plan) {
  Work& work = work_of(call);
  work.pass = work.stepper().next_pass();
  if (!work.pass) return kNothing;
  const Plan* plan = work.pass->plan;
  work.rows += plan != nullptr ? plan->rows() : 0;
  work.multiply_adds += work.pass->multiply_adds();
  return dump({{"network", work.pass->network}, {"inCore", plan == nullptr || work.ranking->work().is_searching()}});
}

// Returns the handle of the pass's outputs.
HLORANK_OPERATION(job_run) { return dump(keep(std::make_shared<Matrix>(work_of(call).pass->run()))); }

HLORANK_OPERATION(job_onnx_inputs) {
  OnnxInputs inputs = onnx_inputs(*work_of(call).pass->plan);
  Json arrays = Json::array();
  for (const auto& array : inputs.arrays) {
    arrays.push_back(
        {{"name", array.name}, {"isFloat", array.is_float}, {"shape", array.shape}, {"offset", array.offset}});
  }
  call.output = std::move(inputs.bytes);
  return dump(arrays);
}

// Takes ONNX Runtime's outputs for the pass, and returns their handle.
HLORANK_OPERATION(job_onnx_outputs) {
  const Pass& pass = *work_of(call).pass;
  const Step& last = pass.steps->list.back();
  auto outputs = std::make_shared<Matrix>(pass.plan->states(last.level), last.columns);
  if (call.input.size() != outputs->values.size() * sizeof(float)) {
    throw std::runtime_error("ONNX Runtime gave outputs of the wrong size");
  }
  std::memcpy(outputs->values.data(), call.input.data(), call.input.size());
  return dump(keep(outputs));
}

// Returns the fraction done.
HLORANK_OPERATION(job_submit) {
  Work& work = work_of(call);
  work.pass.reset();
  work.stepper().submit(*find<Matrix>(call.args.at("outputs")));
  return dump(work.stepper().fraction_done());
}

// A range's scores go out as bytes.
HLORANK_OPERATION(job_finish) {
  const Work& work = work_of(call);
  for (size_t config = 0; work.range && config < work.range->log_costs().size(); ++config) {
    const Matrix& node_costs = work.range->node_costs();
    const size_t nodes = node_costs.rows > 0 ? node_costs.columns : 0;
    append_bytes<double>(call.output, {&work.range->log_costs()[config], 1});
    if (nodes > 0) append_bytes<float>(call.output, {node_costs.row(config), nodes});
    call.output.resize((config + 1) * row_bytes(nodes));
  }
  return dump({{"rows", work.rows}, {"multiplyAdds", work.multiply_adds}});
}

}  // namespace hlorank::binding
