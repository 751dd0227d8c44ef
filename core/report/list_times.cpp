#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/sort.hpp"
#include "report/listing.hpp"
#include "report/places.hpp"

namespace hlorank {
namespace {

constexpr double kFastMemorySpeedUp = 4;  // Assumed; no maker states that memory's rate.

struct Roofline {
  std::optional<Bound> bound;
  std::optional<double> time_us;
};

bool communicates(const Module& module, const Instruction& instruction) {
  if (instruction.has(Trait::kCollective) ||
      instruction.is(Opcode::kSend, Opcode::kRecv, Opcode::kSendDone, Opcode::kRecvDone)) {
    return true;
  }
  const bool ends = instruction.has(Trait::kDone) && !instruction.operands.empty();
  return ends && module.instructions[instruction.operands[0]].has(Trait::kCollective);
}

Roofline roofline_of(const Charge& charge, bool is_collective, const std::optional<Rates>& rates) {
  Roofline roofline;
  if (charge.is_copy) roofline.bound = Bound::kCopying;
  if (is_collective || (charge.work && charge.work->sent_bytes > 0)) roofline.bound = Bound::kCommunication;
  if (!charge.work || !rates || (charge.is_opaque && charge.work->multiply_adds == 0)) return roofline;
  const Work& work = *charge.work;
  const double arithmetic = 2 * work.multiply_adds / rates->tflops / 1e6;
  const double memory = std::max(work.main_bytes, work.fast_bytes / kFastMemorySpeedUp) / rates->memory_gb_per_s / 1e3;
  // How long a collective must take depends on the links between the chips, which no file states.
  if (roofline.bound == Bound::kCommunication) return roofline;
  if (!roofline.bound) roofline.bound = arithmetic > memory ? Bound::kArithmetic : Bound::kMemory;
  roofline.time_us = std::max(arithmetic, memory);
  return roofline;
}

// The times of one group, by what bounds them.
struct Tally {
  Group group;
  std::array<double, kBounds> by_bound{};
  std::vector<int> children;

  // Where there is no roofline, no time is known to be spare.
  void add(double time_us, const Roofline& roofline) {
    group.time_us += time_us;
    least_us += std::min(time_us, roofline.time_us.value_or(time_us));
    if (roofline.time_us) covered_us += time_us;
    if (roofline.bound) by_bound[static_cast<size_t>(*roofline.bound)] += time_us;
  }

  Group finish() {
    const auto* const most = std::ranges::max_element(by_bound);
    const double unknown = group.time_us - std::accumulate(by_bound.begin(), by_bound.end(), 0.0);
    if (*most > unknown) group.bound = static_cast<Bound>(most - by_bound.begin());
    if (covered_us > group.time_us / 2) group.roofline_us = least_us;
    return std::move(group);
  }

  double least_us = 0;
  double covered_us = 0;
};

class Groups {
 public:
  void add(const Place& place, double time_us, const Roofline& roofline) {
    Tally& line =
        lines_[place.source ? std::pair(place.source->file, place.source->line) : std::pair(std::string(), 0)];
    line.group.source = place.source;
    line.add(time_us, roofline);

    std::vector<std::string_view> parts = scopes_in(place.op_name);
    if (parts.empty()) parts.emplace_back();
    int parent = 0;
    for (const std::string_view part : parts) {
      const auto [found, is_new] = children_.try_emplace({parent, std::string(part)}, scopes_.size());
      if (is_new) {
        scopes_[parent].children.push_back(found->second);
        scopes_.push_back({{.name = std::string(part), .depth = scopes_[parent].group.depth + 1}});
      }
      parent = found->second;
      scopes_[parent].add(time_us, roofline);
    }
  }

  void finish(Report& report) {
    for (auto& [key, line] : lines_) {
      if (line.group.source) line.group.name = key.first + ':' + std::to_string(key.second);
      report.sources.push_back(line.finish());
    }
    sort_stably(report.sources, std::greater(), &Group::time_us);
    list_within(0, -1, report.scopes);
  }

 private:
  void list_within(int scope, int listed_at, std::vector<Group>& list) {
    std::vector<int>& children = scopes_[scope].children;
    sort_stably(children, std::greater(), [&](int child) { return scopes_[child].group.time_us; });
    for (const int child : children) {
      list.emplace_back(scopes_[child].finish()).parent = listed_at;
      list_within(child, static_cast<int>(list.size()) - 1, list);
    }
  }

  std::map<std::pair<std::string, int>, Tally> lines_;
  std::vector<Tally> scopes_ = {{{.depth = -1}}};
  std::map<std::pair<int, std::string>, int> children_;
};

void merge(Entry& entry, const Charge& charge, const Roofline& roofline) {
  entry.runs += charge.runs;
  entry.is_stored = entry.is_stored || charge.is_stored;
  if (charge.time_us) entry.time_us = entry.time_us.value_or(0) + *charge.time_us;
  if (charge.work) (entry.work ? *entry.work : entry.work.emplace()).add(*charge.work);
  if (roofline.time_us) entry.roofline_us = entry.roofline_us.value_or(0) + *roofline.time_us;
  if (!entry.bound) entry.bound = roofline.bound;
}

// Most of a large program is fused away, and would come last.
std::vector<bool> instructions_to_list(const Module& module, const Account& account, size_t top) {
  std::vector<bool> wanted(module.instructions.size());
  for (const Charge& charge : account.charges) {
    if (charge.added.empty() && (charge.is_stored || charge.time_us > 0))
      wanted[account.sites[charge.site].instruction] = true;
  }
  if (static_cast<size_t>(std::ranges::count(wanted, true)) < top) wanted.assign(wanted.size(), true);
  return wanted;
}

void add_totals(const Account& account, Report& report) {
  std::array<double, 3> by_evidence{};
  for (const Charge& charge : account.charges) {
    if (!charge.time_us) continue;
    report.time_us = report.time_us.value_or(0) + *charge.time_us;
    by_evidence[static_cast<size_t>(charge.evidence)] += *charge.time_us;
  }
  report.predicted_time_us = by_evidence[static_cast<size_t>(Evidence::kPredicted)];
  report.time_evidence = static_cast<Evidence>(std::ranges::max_element(by_evidence) - by_evidence.begin());
}

}  // namespace

std::vector<Group> largest_scopes(const std::vector<Group>& scopes, size_t count) {
  std::vector<int> kept(scopes.size());
  std::iota(kept.begin(), kept.end(), 0);
  sort_stably(kept, std::greater(), [&](int scope) { return scopes[scope].time_us; });
  kept.resize(std::min(count, kept.size()));
  std::ranges::sort(kept);
  std::vector<Group> largest;
  for (const int scope : kept) {
    int& parent = largest.emplace_back(scopes[scope]).parent;
    if (parent >= 0) parent = static_cast<int>(std::ranges::lower_bound(kept, parent) - kept.begin());
  }
  return largest;
}

void list_times(const Module& module, const Account& account, const std::optional<Rates>& rates, size_t top,
                Report& report) {
  const Places places(module, account.sites);
  std::unordered_map<int, int> readers;  // By the charge of a copy.
  for (const LayoutChange& copy : account.copies) readers[copy.charge] = copy.reader;
  Groups groups;
  const std::vector<bool> is_wanted = instructions_to_list(module, account, top);
  report.instructions.reserve(
      std::min<size_t>(account.charges.size(), std::ranges::count(is_wanted, true) + account.copies.size()));
  std::vector<int> own_entries(module.instructions.size(), -1);
  std::map<std::tuple<int, std::string_view, Dims>, int> added_entries;
  for (int index = 0; index < std::ssize(account.charges); ++index) {
    const Charge& charge = account.charges[index];
    const int instruction = account.sites[charge.site].instruction;
    if (charge.added.empty() && !is_wanted[instruction]) continue;
    const Instruction& own = module.instructions[instruction];
    int& listed = charge.added.empty()
                      ? own_entries[instruction]
                      : added_entries.try_emplace({instruction, charge.added, charge.result.shape.minor_to_major}, -1)
                            .first->second;
    const double time_us = charge.time_us.value_or(0);
    const Roofline roofline = roofline_of(charge, charge.added.empty() && communicates(module, own), rates);
    Place place = listed < 0 || time_us > 0 ? places.of_site(charge.site) : Place();
    if (const auto reader = readers.find(index); reader != readers.end()) place = places.of_copy(place, reader->second);
    if (time_us > 0) groups.add(place, time_us, roofline);
    if (listed < 0) {
      listed = static_cast<int>(report.instructions.size());
      const Charge* const host = charge.fused_into < 0 ? nullptr : &account.charges[charge.fused_into];
      report.instructions.push_back({.instruction = instruction,
                                     .name = places.name_of(charge.site, charge.added),
                                     .opcode = std::string(charge.added.empty() ? own.opcode_name() : charge.added),
                                     .place = std::move(place),
                                     .result = charge.result,
                                     .is_stored = charge.is_stored,
                                     .is_opaque = charge.is_opaque,
                                     .fused_into = host == nullptr ? "" : places.name_of(host->site, host->added),
                                     .evidence = charge.evidence});
    }
    merge(report.instructions[listed], charge, roofline);
  }
  sort_stably(report.instructions, std::greater(), [](const Entry& entry) {
    return std::tuple(entry.time_us.value_or(0), entry.is_stored,
                      entry.result.padded_bytes.value_or(entry.result.bytes));
  });
  groups.finish(report);
  add_totals(account, report);
}

}  // namespace hlorank
