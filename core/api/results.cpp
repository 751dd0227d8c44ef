// What there is to say of the targets, of a program and of a whole ranking.

#include <algorithm>
#include <limits>
#include <map>

#include "api/api.hpp"
#include "api/json.hpp"
#include "spaces/configs_file.hpp"

namespace hlorank::api {
namespace {

Json or_null(const auto& optional) { return optional ? Json(*optional) : Json(); }

const char* source_name(ConfigSource source) {
  if (source == ConfigSource::kSearch) return "search";
  return source == ConfigSource::kFile ? "file" : "supplied";
}

Json describe_metrics(const Metrics& metrics) {
  return {{"timed", metrics.timed},
          {"kendall_tau", or_null(metrics.kendall_tau)},
          {"ordered_pair_accuracy", or_null(metrics.ordered_pair_accuracy)},
          {"top1_slowdown", metrics.top1_slowdown},
          {"top5_slowdown", metrics.top5_slowdown},
          {"top10_slowdown", metrics.top10_slowdown}};
}

// Both are JSON objects with members.
std::string joined(std::string first, std::string_view second) {
  first.back() = ',';
  return first.append(second.substr(1));
}

}  // namespace

std::string catalog() {
  Json all = Json::object();
  for (const Target& target : targets()) {
    Json models = Json::object();
    Json files = Json::array();
    for (const auto& [problem, file, exported] : target.models) {
      models[std::string(problem)] = file;
      files.insert(files.end(), {file, exported});
    }
    all[std::string(target.name)] = {
        {"label", target.label}, {"backend", target.backend->name}, {"models", models}, {"files", files}};
  }
  return dump(all);
}

std::string inspect(const Program& program) {
  std::map<std::string_view, size_t> counts;
  for (const Instruction& instruction : program.module.instructions) ++counts[instruction.opcode_name()];
  Json opcodes = Json::object();
  for (const auto& [opcode, count] : counts) opcodes[std::string(opcode)] = count;

  Json modules = Json::array();
  for (const ListedModule& listed : program.modules) {
    modules.push_back({{"id", listed.id},
                       {"name", listed.name},
                       {"selected", listed.selected},
                       {"instructions", listed.instructions},
                       {"configurable", listed.configurable},
                       {"multiply_adds", std::min(listed.multiply_adds, std::numeric_limits<double>::max())}});
  }
  return dump({{"format", program.format},
               {"name", program.module.name},
               {"computations", program.module.computations.size()},
               {"instructions", program.module.instructions.size()},
               {"configurable", program.configurable.size()},
               {"opcodes", std::move(opcodes)},
               {"configs", program.configs.size()},
               {"modules", std::move(modules)},
               {"warnings", program.warnings}});
}

std::span<const uint32_t> Ranking::best(size_t top) const {
  return std::span(ranking_.order()).first(std::min(ranking_.order().size(), top));
}

std::string Ranking::summary() const {
  const Json model = describe_model(ranking_);
  Json result = {{"model", model},
                 {"target", model["target"]},
                 {"problem", model["problem"]},
                 {"source", source_name(ranking_.source())},
                 {"total", ranking_.configs().size()},
                 {"default_rank", or_null(ranking_.default_place())},
                 {"warnings", warnings_}};
  for (const std::string& caveat : ranking_.caveats()) result["warnings"].push_back(caveat);
  if (const auto metrics = ranking_.metrics()) result["metrics"] = describe_metrics(*metrics);
  return dump(result);
}

std::vector<Row> Ranking::rows(size_t top) const {
  const ConfigSet& configs = ranking_.configs();
  std::vector<Row> rows;
  for (const uint32_t index : best(top)) {
    rows.push_back(
        {index, configs.name(index), ranking_.scores()[index], configs.is_default(index), configs.runtime_ns(index)});
  }
  return rows;
}

std::string Ranking::result(size_t top) const {
  std::string list;
  for (const Row& row : rows(top)) {
    Json fields = {{"index", row.index}, {"name", row.name}, {"score", row.score}, {"is_default", row.is_default}};
    if (row.runtime_ns != 0) fields["runtime_ns"] = row.runtime_ns;
    std::string text = dump(fields);
    if (ranking_.source() != ConfigSource::kSupplied) {
      text = joined(text, R"({"config":)" + config_json(ranking_.program(), {&ranking_.configs(), row.index}) + '}');
    }
    list.append(list.empty() ? "" : ",").append(text);
  }
  return joined(summary(), R"({"ranking":[)" + list + "]}");
}

Palette Ranking::palette(size_t top) const {
  constexpr uint32_t kUnseen = UINT32_MAX;
  const ConfigSet& configs = ranking_.configs();
  const std::span<const uint32_t> rows = best(top);
  Palette palette;
  for (size_t column = 0; column < configs.columns(); ++column) {
    if (configs.choice_count(column) > UINT8_MAX) palette.width = sizeof(uint32_t);
  }
  palette.places.reserve(configs.columns() * rows.size() * palette.width);

  Json kinds = Json::array();
  std::vector<uint32_t> ids(rows.size());
  for (const Section& section : configs.sections()) {
    const Kind& kind = *section.kind;
    Json columns = Json::array();
    for (size_t column = section.first; column < section.end(); ++column) {
      Json& texts = columns.emplace_back(Json::array());
      std::vector<uint32_t> places(configs.choice_count(column), kUnseen);
      configs.gather_ids(column, rows, ids.data());
      for (const uint32_t id : ids) {
        if (places[id] == kUnseen) {
          places[id] = static_cast<uint32_t>(texts.size());
          const ChoiceView choice = configs.choice_with_id(column, id);
          texts.push_back(choice_json(ranking_.program(), kind, column - section.first, choice));
        }
        palette.places.append(reinterpret_cast<const char*>(&places[id]), palette.width);
      }
    }
    kinds.push_back({{"field", kind.field},
                     {"keyed", !kind.maps.empty()},
                     {"always", is_always_written(kind)},
                     {"columns", std::move(columns)}});
  }
  palette.kinds = dump(kinds);
  return palette;
}

}  // namespace hlorank::api
