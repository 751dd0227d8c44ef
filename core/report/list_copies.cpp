#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/sort.hpp"
#include "base/text.hpp"
#include "ir/storage.hpp"
#include "report/listing.hpp"
#include "report/places.hpp"
#include "report/words.hpp"

namespace hlorank {
namespace {

bool is_argument(const Module& module, const Instruction& instruction) {
  return instruction.is(Opcode::kParameter) && instruction.computation == module.entry;
}

// On one device it may have only a part of each.
bool has_dimensions_of(const Shape& part, const Shape& whole) {
  return !whole.is_tuple() && std::ranges::equal(part.dims, whole.dims, [](int64_t own, int64_t all) {
    return own > 0 && own <= all && (own > 1 || all == 1);
  });
}

Cause cause_of(const Module& module, const LayoutChange& change, const Shape& to, bool is_excerpt) {
  const Shape& from = change.from.shape;
  const Instruction* const reader = change.reader < 0 ? nullptr : &module.instructions[change.reader];
  if (change.is_transfer) return Cause::kTransfer;
  if (is_excerpt) return Cause::kMismatch;
  if (reader != nullptr && reader->get(attr::kCustomCallTarget) == "LayoutConstraint") return Cause::kPin;
  if (change.fills_batch) return Cause::kShortBatch;
  if (from.dims == to.dims && from.minor_to_major == to.minor_to_major) return Cause::kOverwrite;
  if (is_argument(module, module.instructions[change.source])) return Cause::kArgument;
  if (reader == nullptr) return Cause::kResult;
  if (reader->is(Opcode::kWhile, Opcode::kConditional)) return Cause::kLoop;
  if (reader->is(Opcode::kCustomCall)) return Cause::kCustomKernel;
  const bool reshapes = reader->is(Opcode::kReshape) || module.instructions[change.source].is(Opcode::kReshape);
  return reshapes ? Cause::kReshape : Cause::kMismatch;
}

std::string memory_of(const Shape& shape) {
  constexpr int kHost = 5;
  const Storage storage = storage_of(shape);
  if (storage.memory_space == 0) return "main memory";
  if (storage.memory_space == kHost) return "the host's memory";
  // Only a TPU has tiles, and elsewhere the number means something else.
  if (storage.memory_space == 1 && !storage.tiles.empty()) return "fast memory";
  return "memory S(" + std::to_string(storage.memory_space) + ')';
}

std::string reason_for(const CopyEntry& copy) {
  const std::string from = words::layout(copy.from.shape);
  const std::string to = words::layout(copy.to.shape);
  const std::string made = copy.source + " is made as " + from;
  switch (copy.cause) {
    case Cause::kArgument:
      return "the argument " + copy.source + " arrives as " + from + ", and " +
             (copy.reader.empty() ? "is returned" : copy.reader + " reads it") + " as " + to;
    case Cause::kResult:
      return made + ", and is returned as " + to;
    case Cause::kLoop:
      return made + ", and " + copy.reader + " carries it as " + to;
    case Cause::kOverwrite:
      return copy.source + " must stay as it is, and " + (copy.reader.empty() ? "the result" : copy.reader) +
             " needs a buffer of its own";
    case Cause::kShortBatch:
      return copy.source + " is cut into parts, to fill the short batch of " + copy.reader;
    case Cause::kCustomKernel:
      return made + ", and the custom kernel " + copy.reader + " takes only " + to;
    case Cause::kPin:
      return made + ", and is pinned to " + to;
    case Cause::kReshape:
      return made + ", and a reshape between it and " + copy.reader + " needs " + to;
    case Cause::kTransfer:
      return copy.source + " moves from " + memory_of(copy.from.shape) + " to " + memory_of(copy.to.shape) +
             (copy.reader.empty() ? "" : " for " + copy.reader) + ", beside other work";
    case Cause::kMismatch:
      break;
  }
  return made + ", and " + (copy.reader.empty() ? "is needed" : copy.reader + " reads it") + " as " + to;
}

}  // namespace

void list_copies(const Module& module, const Account& account, bool is_excerpt, Report& report) {
  const Places places(module, account.sites);
  const auto name_of = [&](int instruction) { return excerpt(module.instructions[instruction].name, 1000); };
  std::map<std::tuple<int, int, Dims>, size_t> listed;
  double copied_bytes = 0;
  for (const LayoutChange& change : account.copies) {
    const Charge& charge = account.charges[change.charge];
    const Tensor& to = charge.result;
    if (!change.is_fused && !change.is_transfer) copied_bytes += charge.runs * to.padded_bytes.value_or(to.bytes);
    const auto key = std::tuple(account.sites[charge.site].instruction, change.reader, to.shape.minor_to_major);
    const auto [found, is_new] = listed.try_emplace(key, report.copies.size());
    if (is_new) {
      const Instruction& source = module.instructions[change.source];
      const bool is_whole_argument =
          !is_excerpt && is_argument(module, source) && has_dimensions_of(to.shape, source.shape);
      CopyEntry& copy =
          report.copies.emplace_back(CopyEntry{.name = places.name_of(charge.site, charge.added),
                                               .source = name_of(change.source),
                                               .reader = change.reader < 0 || is_excerpt ? "" : name_of(change.reader),
                                               .place = places.of_copy(places.of_site(charge.site), change.reader),
                                               .from = change.from,
                                               .to = to,
                                               .is_fused = change.is_fused,
                                               .is_in_loop = change.is_in_loop || (is_excerpt && charge.runs > 1),
                                               .cause = cause_of(module, change, to.shape, is_excerpt),
                                               .argument = is_whole_argument ? source.parameter_number : -1});
      copy.reason = reason_for(copy);
    }
    CopyEntry& copy = report.copies[found->second];
    copy.runs += charge.runs;
    if (charge.fused_into >= 0) copy.host_time_us += account.charges[charge.fused_into].time_us.value_or(0);
    if (charge.fused_into < 0 && !change.is_fused && charge.time_us)
      copy.time_us = copy.time_us.value_or(0) + *charge.time_us;
  }
  sort_stably(report.copies, std::greater(), [](const CopyEntry& copy) {
    return std::tuple(copy.time_us.value_or(0), copy.cause != Cause::kTransfer, !copy.is_fused,
                      copy.runs * copy.to.padded_bytes.value_or(0));
  });
  report.copied_bytes = copied_bytes;
}

}  // namespace hlorank
