#include "api/reports.hpp"

#include <algorithm>
#include <cmath>

#include "api/report_json.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "report/print.hpp"

namespace hlorank::api {
namespace {

const Target* target_of(std::span<const Program* const> programs, const ReportRequest& request) {
  if (request.target) return &target_named(*request.target);
  return programs.size() > 1 ? shared_target(programs) : nullptr;
}

size_t place_among(const char* option, std::string_view value, std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  std::string list;
  for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
  throw Error(ErrorCode::kUsage, std::string(option) + " must be one of " + list + ", not \"" + excerpt(value) + "\".");
}

// None for JSON.
std::optional<PrintOptions> print_options_of(const ReportRequest& request) {
  const size_t format = place_among("format", request.format, {"text", "markdown", "json"});
  const size_t by = place_among("by", request.by.value_or("instruction"), {"instruction", "source", "scope"});
  if (request.format == "json") return std::nullopt;
  return PrintOptions{static_cast<Markup>(format), static_cast<Grouping>(by), request.top};
}

void put_first(const std::vector<std::string>& earlier, std::vector<std::string>& warnings) {
  warnings.insert(warnings.begin(), earlier.begin(), earlier.end());
}

}  // namespace

std::string_view report_model(std::span<const Program* const> programs, const ReportRequest& request) {
  const Target* const target = target_of(programs, request);
  for (const Program* program : programs) {
    if (const std::string_view name = model_for_report(*program, target); !name.empty()) return name;
  }
  return "";
}

std::string report(const Program& program, const Model* model, const ReportRequest& request) {
  const std::optional<PrintOptions> printing = print_options_of(request);
  // Text lists only instructions that take time.
  Report made = make_report(program, {.target = request.target ? &target_named(*request.target) : nullptr,
                                      .model = model,
                                      .top = printing ? 1 : request.top.value_or(SIZE_MAX)});
  put_first(request.warnings, made.warnings);
  if (!printing) return report_json(made, request.top.value_or(SIZE_MAX));
  return dump({{"text", print_report(made, *printing)}, {"warnings", made.warnings}});
}

std::string diff(std::span<const Program* const> programs, std::span<const std::string> files, const Model* model,
                 const ReportRequest& request) {
  const std::optional<PrintOptions> printing = print_options_of(request);
  if (programs.size() < 2 || files.size() != programs.size()) {
    throw Error(ErrorCode::kUsage, "A diff needs two or more versions of a program.");
  }
  std::optional<double> limit;
  if (request.fail_above) limit = *request.fail_above / 100;
  if (limit && !(std::isfinite(*limit) && *limit >= 0))
    throw Error(ErrorCode::kUsage, "The limit must be a percentage of 0 or more.");
  const ReportOptions options = {target_of(programs, request), model, false};
  std::vector<Version> versions;
  versions.reserve(programs.size());
  for (size_t place = 0; place < programs.size(); ++place)
    versions.push_back({files[place], make_report(*programs[place], options)});
  Diff made = diff_of(versions, limit);
  put_first(request.warnings, made.warnings);
  Json json = diff_json(versions, made, printing ? 0 : request.top.value_or(SIZE_MAX));
  if (!printing) return dump(json);
  return dump({{"text", print_diff(versions, made, *printing)},
               {"regressions", json["regressions"]},
               {"warnings", made.warnings}});
}

}  // namespace hlorank::api
