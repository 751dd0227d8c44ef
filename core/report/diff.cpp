#include "report/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/sort.hpp"
#include "report/places.hpp"
#include "report/words.hpp"

namespace hlorank {
namespace {

constexpr double kLeastChange = 1e-3;

// Versions are functions of different names, so the outer jit tells nothing.
std::string scope_of(const Entry& entry) {
  std::string scope;
  for (const std::string_view part : scopes_in(entry.place.op_name)) {
    const bool is_outer = scope.empty() && (part.starts_with("jit(") || part.starts_with("pjit("));
    if (!is_outer) scope.append(part).push_back('/');
  }
  return scope;
}

// A prediction names a kernel by its product, and a profile calls it a fusion.
std::string role_of(const Entry& entry) {
  if (entry.opcode == "parameter" || entry.opcode == "copy") return entry.opcode;
  return entry.bound == Bound::kCommunication ? "exchange" : "work";
}

// From the strictest to the loosest. An empty key matches nothing.
constexpr std::array<std::string (*)(const Entry&), 3> kKeys = {
    [](const Entry& entry) { return role_of(entry) + scope_of(entry) + words::sizes(entry.result.shape); },
    [](const Entry& entry) { return scope_of(entry).empty() ? "" : role_of(entry) + scope_of(entry); },
    [](const Entry& entry) { return role_of(entry) + words::sizes(entry.result.shape); },
};

std::vector<const Entry*> costly_entries(const Report& report) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : report.instructions) {
    const bool has_buffer = entry.is_stored && entry.result.shape.element_count() != 1;
    if (entry.time_us.value_or(0) > 0 || has_buffer) entries.push_back(&entry);
  }
  return entries;
}

void add_up(const std::vector<const Entry*>& entries, double& time_us, double& bytes) {
  for (const Entry* entry : entries) {
    time_us += entry->time_us.value_or(0);
    bytes += entry->is_stored ? entry->result.padded_bytes.value_or(entry->result.bytes) : 0;
  }
}

bool differs(double before, double after) { return std::abs(after - before) > kLeastChange * std::max(before, after); }

void add_changes(const Report& first, const Report& later, size_t version, std::vector<Change>& changes) {
  std::vector<const Entry*> before = costly_entries(first);
  std::vector<const Entry*> after = costly_entries(later);
  const bool has_times = first.time_us && later.time_us;
  const auto keep = [&](Change change) {
    change.version = version;
    add_up(change.before, change.before_us, change.before_bytes);
    add_up(change.after, change.after_us, change.after_bytes);
    if ((has_times && differs(change.before_us, change.after_us)) || differs(change.before_bytes, change.after_bytes)) {
      changes.push_back(std::move(change));
    }
  };
  for (const auto key_of : kKeys) {
    std::map<std::string, Change> matches;
    for (const Entry* entry : std::exchange(before, {})) matches[key_of(*entry)].before.push_back(entry);
    for (const Entry* entry : std::exchange(after, {})) matches[key_of(*entry)].after.push_back(entry);
    for (auto& [key, match] : matches) {
      if (key_of == kKeys.back() || (!key.empty() && !match.before.empty() && !match.after.empty())) {
        keep(std::move(match));
      } else {
        before.insert(before.end(), match.before.begin(), match.before.end());
        after.insert(after.end(), match.after.begin(), match.after.end());
      }
    }
  }
}

void check_limit(const std::vector<Version>& versions, double limit, Diff& diff) {
  const Report& first = versions[0].report;
  for (size_t version = 1; version < versions.size(); ++version) {
    const Report& later = versions[version].report;
    const auto check = [&](const char* figure, const std::optional<double>& before,
                           const std::optional<double>& after) {
      if (!before || !after) {
        diff.warnings.push_back("The limit is not checked for the " + std::string(figure) + " of " +
                                versions[before ? version : 0].file + ", which is not known.");
        return false;
      }
      if (*after > *before * (1 + limit)) diff.regressions.push_back({version, figure, *after / *before - 1});
      return true;
    };
    const bool has_time = check("time", first.time_us, later.time_us);
    if (!check("peak memory", first.memory.peak, later.memory.peak) && !has_time) {
      throw Error(ErrorCode::kInvalidInput,
                  "The limit cannot be checked: " + versions[0].file + " and " + versions[version].file +
                      " do not both have a time or a peak memory. Choose a TPU as the target, or "
                      "give optimised dumps or profiles.");
    }
  }
}

void add_warnings(const std::vector<Version>& versions, Diff& diff) {
  std::map<std::string_view, size_t> counts;
  std::set<Evidence> kinds;
  std::set<std::string_view> devices;
  for (const auto& [file, report] : versions) {
    for (const std::string_view warning : std::set<std::string_view>(report.warnings.begin(), report.warnings.end())) {
      ++counts[warning];
    }
    if (report.time_us) kinds.insert(report.time_evidence);
    devices.insert(report.device);
  }
  for (size_t version = 0; version < versions.size(); ++version) {
    for (const std::string& warning : versions[version].report.warnings) {
      if (counts[warning] < versions.size()) diff.warnings.push_back(versions[version].file + ": " + warning);
      if (counts[warning] == versions.size() && version == 0) diff.warnings.push_back(warning);
    }
  }
  if (kinds.size() > 1) {
    diff.warnings.emplace_back(
        "The times rest on different kinds of evidence, so a difference may be the error of one, and not a change.");
  }
  if (devices.size() > 1) diff.warnings.emplace_back("The figures are for different devices.");
}

}  // namespace

Diff diff_of(const std::vector<Version>& versions, std::optional<double> limit) {
  Diff diff{.order = std::vector<size_t>(versions.size()), .limit = limit};
  std::iota(diff.order.begin(), diff.order.end(), 0);
  sort_stably(diff.order, {}, [&](size_t version) {
    constexpr double kUnknown = std::numeric_limits<double>::infinity();
    const Report& report = versions[version].report;
    return std::pair(report.time_us.value_or(kUnknown), report.memory.peak.value_or(kUnknown));
  });
  const Report& fastest = versions[diff.order[0]].report;
  for (const auto& [file, report] : versions) {
    const double error = std::max(report.error.value_or(0), fastest.error.value_or(0));
    diff.is_tie.push_back(&report != &fastest && report.time_us && fastest.time_us &&
                          *report.time_us <= *fastest.time_us * (1 + error));
  }
  for (size_t version = 1; version < versions.size(); ++version) {
    add_changes(versions[0].report, versions[version].report, version, diff.changes);
  }
  sort_stably(diff.changes, std::greater(), [](const Change& change) {
    return std::pair(std::abs(change.after_us - change.before_us), std::abs(change.after_bytes - change.before_bytes));
  });
  add_warnings(versions, diff);
  if (limit) check_limit(versions, *limit, diff);
  return diff;
}

}  // namespace hlorank
