#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "report/print.hpp"
#include "report/words.hpp"

namespace hlorank {
namespace {

constexpr size_t kTimeRows = 8;
constexpr size_t kOtherRows = 4;
constexpr size_t kNameWidth = 40;

std::string size_with_padding(const std::optional<double>& bytes, double padded) {
  const bool is_padded = bytes && padded > 1.05 * *bytes;
  return words::bytes(padded) + (is_padded ? ", padded from " + words::bytes(*bytes) : "");
}

std::string time_line(const Report& report, double total) {
  std::string line = words::duration(total) + ", " + std::string(words::name(report.time_evidence));
  if (report.time_evidence == Evidence::kCompiled) {
    line += ": the compiler's estimate";
    if (report.predicted_time_us > 0)
      line += ", with " + words::percent(report.predicted_time_us / total) + " predicted";
  }
  if (report.profiled_runs > 1) line += ": the mean of " + words::count(report.profiled_runs.value_or(0)) + " runs";
  if (report.wall_time_us.value_or(0) > 1.02 * total) {
    line += "; " + words::duration(report.wall_time_us.value_or(0)) + " with the gaps";
  }
  if (total <= 0) return line + '.';
  const Entry& most = report.instructions[0];
  // In a program of unrolled layers, no one instruction matters.
  const auto busiest = std::ranges::find_if(report.sources, [](const Group& each) { return each.source.has_value(); });
  if (most.time_us.value_or(0) < total / 20 && busiest != report.sources.end() && busiest->time_us > total / 10) {
    return line + ". " + words::percent(busiest->time_us / total) + " is from " + words::source(busiest->source) + '.';
  }
  return line + ". " + words::percent(most.time_us.value_or(0) / total) + " is in " + most.name + ", " +
         words::sizes(most.result.shape) + words::at(most.place) + '.';
}

std::string memory_line(const MemoryReport& memory) {
  std::string line = memory.peak ? words::bytes(*memory.peak) : "An unknown peak";
  if (memory.capacity) line += " of " + words::bytes(*memory.capacity);
  if (memory.space != "hbm") line += " of " + memory.space;
  if (memory.peak) line += ", " + std::string(words::name(memory.evidence));
  if (memory.fits) line += *memory.fits ? ": it fits" : ": it does not fit";
  if (memory.at_peak.empty()) return line + '.';
  const BufferEntry& largest = memory.at_peak[0];
  return line + ". The largest buffer is " + largest.name + (largest.shape ? ", " + words::sizes(*largest.shape) : "") +
         words::at(largest.place) + ": " + size_with_padding(largest.bytes, largest.padded_bytes) + '.';
}

std::string copies_line(const Report& report, double bytes) {
  double count = 0;
  double time_us = 0;
  for (const CopyEntry& copy : report.copies) {
    if (copy.is_fused || copy.cause == Cause::kTransfer) continue;
    ++count;
    time_us += copy.time_us.value_or(0);
  }
  return words::plural(count, "copy") + (count == 1 ? " writes " : " write ") + words::bytes(bytes) +
         (time_us > 0 ? ", in " + words::percent(time_us / report.time_us.value_or(time_us)) + " of the time." : ".");
}

std::string gain_of(const Finding& finding, const Report& report) {
  std::string gain;
  if (finding.gain_us.value_or(0) > 0 && report.time_us) {
    const double time_us = finding.gain_us.value_or(0);
    gain = words::duration(time_us) + " (" + words::percent(time_us / *report.time_us) + ')';
  }
  if (finding.gain_bytes) gain += (gain.empty() ? "" : " and ") + words::bytes(*finding.gain_bytes);
  return gain.empty() ? "" : " Predicted gain: up to " + gain + '.';
}

void print_summary(const Report& report, Page& page) {
  page.heading((report.module.empty() ? "The program" : report.module) +
               (report.device.empty() ? "" : " on one " + report.device) + ": " +
               std::string(words::name(report.evidence)));
  if (report.time_us) page.item("Time", time_line(report, *report.time_us));
  if (report.memory.peak || report.memory.fits || !report.memory.at_peak.empty())
    page.item("Memory", memory_line(report.memory));
  if (report.copied_bytes.value_or(0) > 0) page.item("Copies", copies_line(report, report.copied_bytes.value_or(0)));
  for (const Finding& finding : report.findings) {
    page.item("Finding", finding.text);
    page.item("  Try", finding.advice + gain_of(finding, report));
  }
}

// The share of the time, what bounds it, and how near it comes to that bound.
Page::Row time_cells(const Report& report, double time_us, const std::optional<Bound>& bound,
                     const std::optional<double>& roofline_us) {
  return {words::duration(time_us), words::percent(time_us / report.time_us.value_or(time_us)),
          bound ? std::string(words::name(*bound)) : "",
          roofline_us && *roofline_us <= time_us ? words::percent(*roofline_us / time_us) : ""};
}

std::vector<Page::Column> time_columns(std::initializer_list<Page::Column> more) {
  std::vector<Page::Column> columns = {{"Time", true}, {"Share", true}, {"Bound by"}, {"Of peak", true}};
  columns.insert(columns.end(), more);
  return columns;
}

void print_instructions(const Report& report, size_t top, Page& page) {
  const size_t timed = std::ranges::count_if(report.instructions, [](const Entry& entry) { return entry.time_us > 0; });
  std::vector<Page::Row> rows;
  for (const Entry& entry : report.instructions | std::views::take(std::min(top, timed))) {
    Page::Row& row = rows.emplace_back(time_cells(report, entry.time_us.value_or(0), entry.bound, entry.roofline_us));
    const bool is_unmodelled = entry.is_opaque && entry.evidence == Evidence::kPredicted;
    const std::string_view note = is_unmodelled                            ? "not modelled"
                                  : entry.evidence == report.time_evidence ? ""
                                                                           : words::name(entry.evidence);
    row.insert(row.end(), {entry.runs == 1 ? "" : words::count(entry.runs), excerpt(entry.name, kNameWidth),
                           words::sizes(entry.result.shape), std::string(note), place_cell(entry.place)});
  }
  page.table(title_of("Time by instruction", rows.size(), timed),
             time_columns({{"Runs", true}, {"Instruction"}, {"Shape"}, {"Note"}, {"From"}}), rows);
}

void print_sources(const Report& report, size_t top, Page& page) {
  std::vector<Page::Row> rows;
  for (const Group& line : report.sources | std::views::take(top)) {
    rows.emplace_back(time_cells(report, line.time_us, line.bound, line.roofline_us))
        .push_back(line.source ? line.name : "(no source line in the file)");
  }
  page.table(title_of("Time by source line", rows.size(), report.sources.size()), time_columns({{"Source"}}), rows);
}

// A scope that holds just one other shares its row.
void print_scopes(const Report& report, size_t top, Page& page) {
  std::vector<Group> lines;
  std::vector<int> line_of;
  for (const Group& scope : report.scopes) {
    const int above = scope.parent < 0 ? -1 : line_of[scope.parent];
    const bool is_alone = above >= 0 && lines[above].time_us == scope.time_us;
    line_of.push_back(is_alone ? above : static_cast<int>(lines.size()));
    if (is_alone) {
      lines[above].name += '/' + scope.name;
    } else {
      lines.emplace_back(scope).parent = above;
      lines.back().depth = above < 0 ? 0 : lines[above].depth + 1;
    }
  }
  std::vector<Page::Row> rows;
  for (const Group& line : largest_scopes(lines, top)) {
    std::string label;
    for (int level = 0; level < line.depth; ++level) label += "· ";
    label += line.name.empty() ? "(no scope in the file)" : excerpt(line.name, 120);
    rows.emplace_back(time_cells(report, line.time_us, line.bound, line.roofline_us)).push_back(label);
  }
  page.table(title_of("Time by scope", rows.size(), lines.size()), time_columns({{"Scope"}}), rows);
}

void print_buffers(const MemoryReport& memory, size_t top, Page& page) {
  std::vector<Page::Row> rows;
  for (const BufferEntry& buffer : memory.at_peak | std::views::take(top)) {
    const bool is_padded = buffer.bytes && *buffer.bytes < buffer.padded_bytes;
    rows.push_back({words::bytes(buffer.padded_bytes), is_padded ? words::bytes(buffer.bytes.value_or(0)) : "",
                    buffer.kind, excerpt(buffer.name, kNameWidth),
                    buffer.shape ? words::sizes(*buffer.shape) + words::layout(*buffer.shape) : "",
                    place_cell(buffer.place)});
  }
  page.table(title_of(memory.peak ? "Buffers at the peak" : "Buffers", rows.size(), memory.at_peak.size()),
             {{"Size", true}, {"Unpadded", true}, {"Kind"}, {"Buffer"}, {"Shape"}, {"From"}}, rows);
}

void print_copies(const Report& report, size_t top, Page& page) {
  std::vector<Page::Row> rows;
  for (const CopyEntry& copy : report.copies | std::views::take(top)) {
    rows.push_back({copy.time_us            ? words::duration(*copy.time_us)
                    : copy.host_time_us > 0 ? "fused"
                                            : "",
                    words::bytes(copy.to.padded_bytes.value_or(copy.to.bytes)),
                    copy.runs == 1 ? "" : words::count(copy.runs), excerpt(copy.name, kNameWidth),
                    words::sizes(copy.to.shape), copy.reason});
  }
  page.table(title_of("Copies", rows.size(), report.copies.size()),
             {{"Time", true}, {"Size", true}, {"Runs", true}, {"Copy"}, {"Shape"}, {"Cause"}}, rows);
}

}  // namespace

std::string title_of(const std::string& title, size_t shown, size_t total) {
  if (shown == total) return title;
  return title + " (the largest " + std::to_string(shown) + " of " + words::count(static_cast<double>(total)) + ')';
}

std::string place_cell(const Place& place) {
  if (place.source) return words::source(place.source);
  constexpr size_t kWidth = 60;
  const std::string& scope = place.op_name;
  return scope.size() <= kWidth ? scope : "..." + scope.substr(scope.size() - kWidth);
}

std::string print_report(const Report& report, const PrintOptions& options) {
  Page page(options.markup);
  print_summary(report, page);
  if (options.by == Grouping::kInstruction) print_instructions(report, options.top.value_or(kTimeRows), page);
  if (options.by == Grouping::kSource) print_sources(report, options.top.value_or(2 * kTimeRows), page);
  if (options.by == Grouping::kScope) print_scopes(report, options.top.value_or(2 * kTimeRows), page);
  print_buffers(report.memory, options.top.value_or(kOtherRows), page);
  print_copies(report, options.top.value_or(kOtherRows), page);
  if (!report.caveat.empty()) {
    page.gap();
    page.line(report.caveat);
  }
  return page.text();
}

}  // namespace hlorank
