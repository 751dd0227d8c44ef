#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/sort.hpp"
#include "base/text.hpp"
#include "report/listing.hpp"
#include "report/places.hpp"

namespace hlorank {
namespace {

BufferEntry entry_of(const Places& places, const Held& held) {
  constexpr std::array kKinds = {"argument", "output", "output", "temporary", "constant"};
  return {places.name_of(held.site, held.added),
          kKinds[static_cast<size_t>(held.kind)],
          places.of_site(held.site),
          held.tensor.shape,
          held.tensor.bytes,
          held.tensor.padded_bytes.value_or(held.tensor.bytes)};
}

BufferEntry entry_of(const Places& places, const Allocation& allocation) {
  Place place = allocation.instruction < 0 ? Place() : places.of_instruction(allocation.instruction);
  if (!allocation.op_name.empty()) place.op_name = excerpt(allocation.op_name, 1000);
  if (!allocation.source_file.empty()) place.source = {excerpt(allocation.source_file, 4096), allocation.source_line};
  return {excerpt(allocation.name, 1000), allocation.kind, std::move(place), allocation.shape, allocation.bytes,
          allocation.padded_bytes};
}

void take_stated(const StatedMemory& stated, const Places& places, MemoryReport& memory) {
  const auto take = [](std::optional<double>& own, const std::optional<double>& given) {
    if (given) own = given;
  };
  if (stated.peak_bytes || stated.ran_out) memory.evidence = Evidence::kCompiled;
  memory.space = excerpt(stated.space);
  take(memory.peak, stated.peak_bytes);
  take(memory.arguments, stated.argument_bytes);
  take(memory.temporaries, stated.temp_bytes);
  if (stated.output_bytes) memory.outputs = *stated.output_bytes + memory.overwritten.value_or(0);
  if (stated.capacity_bytes || stated.space != "hbm") memory.capacity = stated.capacity_bytes;
  if (stated.ran_out) memory.fits = false;
  if (!stated.at_peak.empty()) memory.at_peak.clear();
  for (const Allocation& allocation : stated.at_peak) memory.at_peak.push_back(entry_of(places, allocation));
}

}  // namespace

void list_memory(const Module& module, const Account& account, const std::optional<StatedMemory>& stated,
                 Report& report) {
  const Places places(module, account.sites);
  MemoryReport& memory = report.memory;
  if (account.memory) {
    memory.peak = account.memory->peak;
    memory.arguments = account.memory->arguments;
    memory.outputs = account.memory->outputs;
    memory.overwritten = account.memory->overwritten;
    memory.temporaries = account.memory->temporaries;
    for (const auto& [bytes, site] : account.memory->curve) memory.curve.emplace_back(bytes, places.name_of(site, {}));
  }
  for (const Held& held : account.at_peak) memory.at_peak.push_back(entry_of(places, held));
  if (stated) take_stated(*stated, places, memory);

  std::unordered_map<std::string_view, const Place*> of_copies;
  for (const CopyEntry& copy : report.copies) of_copies.try_emplace(copy.name, &copy.place);
  for (BufferEntry& buffer : memory.at_peak) {
    const auto found = of_copies.find(buffer.name);
    if (!buffer.place.source && found != of_copies.end()) buffer.place = *found->second;
  }
  sort_stably(memory.at_peak, std::greater(), &BufferEntry::padded_bytes);
  if (!memory.fits && memory.peak && memory.capacity) memory.fits = *memory.peak <= *memory.capacity;
}

}  // namespace hlorank
