#include "formats/evidence/op_tables.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "formats/evidence/scan.hpp"
#include "formats/sniff.hpp"

namespace hlorank {
namespace {

using Json = nlohmann::json;
using Text = std::string_view;

constexpr size_t kMaxTableBytes = size_t{128} << 20;  // It is parsed as a tree, which takes several times as much.

// What is absent or of another type reads as null, empty or 0.
const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

const Json::array_t& items(const Json& list) {
  static const Json::array_t none;
  return list.is_array() ? list.get_ref<const Json::array_t&>() : none;
}

std::string text_of(const Json& value) {
  if (value.is_number_integer()) return std::to_string(value.get<uint64_t>());
  return value.is_string() ? value.get<std::string>() : "";
}

// A proto's 64-bit integers are strings in JSON.
double number_of(const Json& value) {
  const double number = value.is_number() ? value.get<double>() : leading_number(text_of(value)).value_or(0);
  return std::clamp(number, 0.0, 1e30);
}

// Taken for 0, it would drop an instruction in silence.
double time_in(const Json& value, const std::string& name) {
  if (!value.is_string() || leading_number(text_of(value))) return number_of(value);
  throw Error(ErrorCode::kInvalidInput, "The op profile gives " + excerpt(name) + " the time \"" +
                                            excerpt(text_of(value)) + "\", which is no number. Save it again.");
}

double first_of(const Json& list) { return items(list).empty() ? 0 : number_of(list[0]); }

class Tables {
 public:
  Recording recording;

  TimedModule& module(const TimedModule& named) {
    const auto [entry, is_new] = modules_.try_emplace(named.label(), recording.modules.size());
    if (is_new) recording.modules.push_back(named);
    return recording.modules[entry->second];
  }

 private:
  std::unordered_map<std::string, size_t> modules_;
};

// The figures of these count what they call, whose own rows are there too.
bool runs_others(Text category) { return category == "while" || category == "conditional" || category == "call"; }

TimedOp read_node(const Json& node) {
  const Json& xla = member(node, "xla");
  const Json& metrics = member(node, "metrics");
  const Json& source = member(xla, "sourceInfo");
  TimedOp op{.name = text_of(member(node, "name")),
             .text = text_of(member(xla, "expression")),
             .metadata = profiled_metadata(text_of(member(xla, "provenance")), {}),
             .self_us = time_in(member(metrics, "rawTime"), text_of(member(node, "name"))) / kPsPerUs,
             .count = std::max(1.0, number_of(member(metrics, "occurrences")))};
  if (name_in(op.text).empty()) op.text.clear();
  op.metadata.source_file = text_of(member(source, "fileName"));
  op.metadata.source_line = static_cast<int>(std::min(number_of(member(source, "lineNumber")), 1e9));
  if (runs_others(text_of(member(xla, "category")))) return op;
  op.flops = number_of(member(metrics, "rawFlops")) / op.count;
  double bytes = number_of(member(metrics, "rawBytesAccessed"));
  for (const Json& in_one_memory : items(member(metrics, "rawBytesAccessedArray"))) bytes += number_of(in_one_memory);
  op.bytes_accessed = std::round(bytes / op.count);
  return op;
}

// Under an instruction stand those of its fusion, which have no times of their own.
void read_tree(const Json& top, const std::optional<TimedModule>& program, Tables& tables) {
  double listed_us = 0;
  for (std::vector<const Json*> open = {&top}; !open.empty();) {
    const Json& node = *open.back();
    open.pop_back();
    const Json& xla = member(node, "xla");
    if (xla.is_null() || text_of(member(node, "name")).ends_with("its duplicate(s)")) {
      const Json::array_t& children = items(member(node, "children"));
      for (auto child = children.rbegin(); child != children.rend(); ++child) open.push_back(&*child);
      continue;
    }
    TimedOp op = read_node(node);
    if (op.name == "IDLE") continue;
    listed_us += op.self_us;
    const TimedModule by_id{.id = excerpt(text_of(member(xla, "programId")))};
    tables.module(program ? *program : by_id).ops.push_back(std::move(op));
  }
  // XProf lists only the first hundred of each category.
  const double total_us = number_of(member(member(top, "metrics"), "rawTime")) / kPsPerUs;
  if (program && listed_us > 0) tables.module(*program).unlisted_us += std::max(0.0, total_us - listed_us);
}

// The root states its share of each peak.
void read_peaks(const Json& metrics, Recording& recording) {
  const auto peak = [&](double amount, double share) {
    const double per_ps = amount / number_of(member(metrics, "rawTime")) / share;
    return share < 1 && per_ps > 0 && per_ps < 1e9 ? std::optional(per_ps) : std::nullopt;
  };
  const Json& flops = member(metrics, metrics.contains("bf16Flops") ? "bf16Flops" : "rawFlops");
  recording.peak_tflops = peak(number_of(flops), number_of(member(metrics, "flops")));
  recording.peak_gb_per_s =
      peak(1000 * first_of(member(metrics, "rawBytesAccessedArray")), first_of(member(metrics, "bandwidthUtils")));
}

Recording read_op_profile(const Json& profile) {
  Tables tables{};
  tables.recording.kind = ProfileKind::kOpProfile;
  const auto tree = [&](const std::string& name) -> const Json& {
    const Json& busy = member(profile, (name + "ExcludeIdle").c_str());
    read_peaks(member(busy, "metrics"), tables.recording);
    return busy.is_null() ? member(profile, name.c_str()) : busy;
  };
  for (const Json& program : items(member(tree("byProgram"), "children"))) {
    read_tree(program, module_labelled(text_of(member(program, "name"))), tables);
  }
  if (tables.recording.modules.empty()) read_tree(tree("byCategory"), std::nullopt, tables);
  const std::string device = text_of(member(profile, "deviceType"));
  tables.recording.platform = device == "TPU" ? "tpu" : device == "GPU" ? "gpu" : "";
  return std::move(tables.recording);
}

Recording read_hlo_stats(const Json& table) {
  Tables tables{};
  tables.recording.kind = ProfileKind::kHloStats;
  std::unordered_map<std::string, size_t> columns;
  for (size_t place = 0; const Json& column : items(member(table, "cols")))
    columns[text_of(member(column, "id"))] = place++;
  for (const Json& row : items(member(table, "rows"))) {
    const auto cell = [&, &cells = items(member(row, "c"))](const char* id) -> const Json& {
      const auto found = columns.find(id);
      return member(found != columns.end() && found->second < cells.size() ? cells[found->second] : row, "v");
    };
    const std::string source = text_of(cell("source_info"));  // Some versions wrap it in an HTML element.
    const Text plain = before(source, "</");
    TimedOp op{.text = text_of(cell("hlo_op_expression")),
               .metadata = profiled_metadata(text_of(cell("tf_op_name")),
                                             source.starts_with('<') ? plain.substr(plain.rfind('>') + 1) : plain),
               .self_us = time_in(cell("total_self_time"), text_of(cell("hlo_op_expression"))),
               .count = std::max(1.0, number_of(cell("occurrences")))};
    op.name = name_in(op.text);
    if (op.name.empty() || contains_any(text_of(cell("core_type")), {"Sparse"})) continue;
    if (!runs_others(text_of(cell("category")))) {
      const double seconds = number_of(cell("total_time")) / op.count / 1e6;
      op.flops = std::round(number_of(cell("model_flop_rate")) * 1e9 * seconds);
      op.bytes_accessed = std::round(number_of(cell("measured_memory_bw")) * (1 << 30) * seconds);
    }
    tables.module({.id = excerpt(text_of(cell("program_id")))}).ops.push_back(std::move(op));
  }
  return std::move(tables.recording);
}

}  // namespace

bool looks_like_op_table(Text text) {
  const Text head = text.substr(0, size_t{1} << 16);
  return looks_like_json(head) && (contains_any(head, {"\"byProgram", "\"byCategory"}) ||
                                   (contains_any(head, {"\"cols\""}) && contains_any(head, {"\"hlo_op_expression\""})));
}

Recording read_op_table(Text json) {
  if (json.size() > kMaxTableBytes) {
    throw Error(ErrorCode::kLimitExceeded,
                "The op profile holds more than 128 MB, the limit. Open the .xplane.pb file of the same run.");
  }
  Json parsed;
  try {
    parsed = Json::parse(json, nullptr, true, true);
  } catch (const Json::parse_error& error) {
    throw Error(ErrorCode::kInvalidInput, "The op profile is cut short or is not valid JSON at byte " +
                                              std::to_string(std::min(error.byte, json.size())) + ". Save it again.");
  } catch (const Json::out_of_range&) {
    throw Error(ErrorCode::kInvalidInput, "The op profile holds a number that is too large. Save it again.");
  }
  const Json& top = items(parsed).empty() ? parsed : parsed[0];
  return top.contains("cols") ? read_hlo_stats(top) : read_op_profile(top);
}

}  // namespace hlorank
