#include "report/findings.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/sort.hpp"
#include "base/text.hpp"
#include "report/words.hpp"

namespace hlorank {
namespace {

constexpr size_t kMostFindings = 5;
constexpr size_t kMostForecasts = 3;
constexpr double kLeastShare = 0.02;
constexpr double kLargeShare = 0.2;

// Repeated layers make the same copy many times, and one change removes them all.
struct AlikeCopies {
  std::vector<const CopyEntry*> copies;
  double time_us = 0;
  double stake_us = 0;  // With a share of the kernels that the fused ones are steps of.
};

std::vector<AlikeCopies> alike_copies(const Report& report) {
  std::vector<AlikeCopies> groups;
  std::map<std::tuple<Cause, bool, std::string, Dims, Dims>, size_t> places;
  for (const CopyEntry& copy : report.copies) {
    if ((copy.is_fused && copy.argument < 0) || copy.cause == Cause::kTransfer) continue;
    const auto key = std::tuple(copy.cause, copy.is_in_loop, words::sizes(copy.to.shape),
                                copy.from.shape.minor_to_major, copy.to.shape.minor_to_major);
    const auto [found, is_new] = places.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].copies.push_back(&copy);
    groups[found->second].time_us += copy.time_us.value_or(0);
    groups[found->second].stake_us += copy.time_us.value_or(copy.host_time_us / 2);
  }
  sort_stably(groups, std::greater(), &AlikeCopies::stake_us);
  return groups;
}

bool pads_much_more(const CopyEntry& copy) {
  return copy.to.padded_bytes.value_or(0) > 2 * copy.from.padded_bytes.value_or(0);
}

bool is_better_stored_so(const CopyEntry& copy) {
  return copy.cause == Cause::kArgument && copy.argument >= 0 && !pads_much_more(copy);
}

std::string copy_advice(const CopyEntry& copy) {
  const Dims& order = copy.to.shape.minor_to_major;
  const std::string jax_layout = "Layout(major_to_minor=(" + join(Dims(order.rbegin(), order.rend())) + "))";
  switch (copy.cause) {
    case Cause::kArgument:
      if (pads_much_more(copy)) return "That order pads it, so change what asks for it.";
      if (copy.argument < 0) return "Store the argument in the shape and order that it is read in.";
      return "Store it with Format(" + jax_layout +
             ", sharding). A weight or a cache pays for that order once; a fresh input pays on every call.";
    case Cause::kResult:
      return "Return it in the order that it is made in, with a Format of Layout.AUTO in out_shardings.";
    case Cause::kOverwrite:
      return "If it is an argument, donate it (donate_argnums). Else read the old value before the update, not after.";
    case Cause::kShortBatch:
      return "Give the convolution a batch of 8 or more.";
    case Cause::kCustomKernel:
      return "Make the value in the kernel's order, or let the kernel take it as it is made.";
    case Cause::kPin:
      return "Remove the pin, or move it to where the value is made.";
    case Cause::kReshape:
      return "Keep the last two dimensions whole through the reshape, or give the dimensions to einsum unmerged.";
    case Cause::kLoop:
    case Cause::kMismatch:
    case Cause::kTransfer:
      break;
  }
  return copy.is_in_loop
             ? "Transpose the value once before the loop, or search for pins with `hlorank rank`."
             : "Order the value's dimensions as its reader wants them, or search for pins with `hlorank rank`.";
}

Finding describe(const AlikeCopies& alike) {
  const CopyEntry& copy = *alike.copies[0];
  std::string text = copy.name + words::at(copy.place) + " moves " + words::sizes(copy.to.shape) + ", " +
                     words::bytes(copy.to.padded_bytes.value_or(copy.to.bytes));
  if (copy.is_in_loop) text += ", in a loop" + (copy.runs > 1 ? ", " + words::count(copy.runs) + " times" : "");
  text += ": " + copy.reason + '.';
  if (alike.copies.size() > 1) {
    text +=
        " So it is for " + words::plural(static_cast<double>(alike.copies.size() - 1), "more copy") + " of that shape.";
  }
  const char* const kind = is_better_stored_so(copy) ? "argument-order" : copy.is_in_loop ? "copy-in-loop" : "copy";
  Finding finding = {kind, copy.name, copy.place, text, copy_advice(copy)};
  if (alike.time_us > 0) finding.gain_us = alike.time_us;
  return finding;
}

// Another order may only move the copy, or slow another reader down.
void forecast_gain(const AlikeCopies& alike, const Report& report, Problem& problem, Finding& finding) {
  std::vector<ArgumentOrder> orders;
  for (const CopyEntry* copy : alike.copies) {
    if (copy->argument >= 0) orders.push_back({copy->argument, copy->to.shape.minor_to_major});
  }
  const std::optional<Account> changed = problem.account(orders);
  if (!changed) return;
  double time_us = 0;
  for (const Charge& charge : changed->charges) time_us += charge.time_us.value_or(0);
  finding.gain_us = report.time_us.value_or(0) - time_us;
  const double freed = report.memory.peak.value_or(0) - changed->memory.value_or(MemoryUse()).peak;
  if (freed > 0 && *finding.gain_us > 0) finding.gain_bytes = freed;
}

void add_copy_findings(const Report& report, Problem* problem, std::vector<Finding>& findings) {
  size_t forecasts = 0;
  for (const AlikeCopies& alike : alike_copies(report) | std::views::take(4 * kMostFindings)) {
    Finding finding = describe(alike);
    const CopyEntry& copy = *alike.copies[0];
    const bool matters = alike.stake_us >= kLeastShare / 2 * report.time_us.value_or(0);
    if (problem != nullptr && is_better_stored_so(copy)) {
      if (!matters || ++forecasts > kMostForecasts) continue;
      forecast_gain(alike, report, *problem, finding);
    }
    findings.push_back(std::move(finding));
  }
}

void add_time_findings(const Report& report, std::vector<Finding>& findings) {
  const double total = report.time_us.value_or(0);
  const auto add = [&](const char* kind, const char* what, const char* advice, const auto& is_one) {
    double time_us = 0;
    for (const Entry& entry : report.instructions) time_us += is_one(entry) ? entry.time_us.value_or(0) : 0;
    if (time_us <= kLargeShare * total) return;
    const Entry& most = *std::ranges::find_if(report.instructions, is_one);
    findings.push_back({kind, most.name, most.place,
                        words::percent(time_us / total) + " of the time goes to " + what + ", most to " + most.name +
                            ", " + words::sizes(most.result.shape) + words::at(most.place) + '.',
                        advice, time_us});
  };
  add("communication", "waiting for other devices",
      "Shard so that neighbouring operations agree, or give each device more work between exchanges.",
      [](const Entry& entry) { return entry.bound == Bound::kCommunication; });
  add("transfer", "waiting for copies between memories",
      "Move less between the host and the device, or in smaller pieces that other work can hide.",
      [](const Entry& entry) { return entry.opcode == "copy-done" && entry.evidence == Evidence::kMeasured; });
  add("reshape", "reshapes that move data",
      "A reshape is free only if it keeps the tiles of the last two dimensions. Store the value in the shape that it "
      "is used in.",
      [](const Entry& entry) { return entry.opcode == "reshape" && entry.bound == Bound::kCopying; });
}

void add_memory_finding(const MemoryReport& memory, std::vector<Finding>& findings) {
  if (memory.fits.value_or(true) || memory.at_peak.empty()) return;
  const BufferEntry& largest = memory.at_peak[0];
  double bytes = 0;
  double count = 0;
  const std::string sizes = largest.shape ? words::sizes(*largest.shape) : "";
  for (const BufferEntry& buffer : memory.at_peak) {
    if (buffer.padded_bytes != largest.padded_bytes || buffer.kind != largest.kind) continue;
    bytes += buffer.padded_bytes;
    ++count;
  }
  const std::string text =
      largest.name + (sizes.empty() ? "" : ", " + sizes) + words::at(largest.place) + ", holds " +
      words::bytes(largest.padded_bytes) + " at the peak" +
      (count > 1 ? ", and " + words::count(count) + " buffers of that size hold " + words::bytes(bytes) : "") + '.';
  const char* const advice =
      largest.kind == "argument" ? "Shard it over more devices, or keep it in a narrower type."
      : largest.kind == "output"
          ? "Donate the argument that it replaces (donate_argnums), or shard it."
          : "Compute it in pieces with scan, recompute it with jax.checkpoint, or take a smaller batch.";
  findings.push_back({"memory", largest.name, largest.place, text, advice});
}

// A reshape that mostly writes padding is best told as that.
void drop_symptoms(std::vector<Finding>& findings) {
  const auto reshape = std::ranges::find(findings, "reshape", &Finding::kind);
  const auto is_cause = [&](const Finding& other) {
    return other.kind == "padding" && other.instruction == reshape->instruction &&
           other.gain_us.value_or(0) > reshape->gain_us.value_or(0) / 2;
  };
  if (reshape != findings.end() && std::ranges::any_of(findings, is_cause)) findings.erase(reshape);
}

double weight_of(const Finding& finding, const Report& report) {
  const auto share = [](const std::optional<double>& part, const std::optional<double>& whole) {
    return whole.value_or(0) > 0 ? part.value_or(0) / whole.value_or(1) : 0;
  };
  const MemoryReport& memory = report.memory;
  const bool is_short = !memory.fits.value_or(true);
  const double of_memory = share(finding.gain_bytes, memory.peak ? memory.peak : memory.capacity);
  if (finding.kind == "memory") return 1;
  return std::max(share(finding.gain_us, report.time_us), of_memory * (is_short ? 10 : 0.5));
}

}  // namespace

std::vector<Finding> findings_of(const Report& report, Problem* problem) {
  std::vector<Finding> findings = padding_findings(report);
  add_copy_findings(report, problem, findings);
  add_time_findings(report, findings);
  drop_symptoms(findings);
  add_memory_finding(report.memory, findings);
  const auto weight = [&](const Finding& finding) { return weight_of(finding, report); };
  std::erase_if(findings, [&](const Finding& finding) { return weight(finding) < kLeastShare; });
  sort_stably(findings, std::greater(), weight);
  if (findings.size() > kMostFindings) findings.resize(kMostFindings);
  return findings;
}

}  // namespace hlorank
