#include "configs/configs.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace hlorank {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kSpareIds = 31;

// Reading a large file looks up millions of choices, so this mixes once, not once a word.
size_t table_place(ChoiceView choice) {
  uint64_t folded = 0;
  for (const uint64_t word : choice) folded = std::rotl(folded, 21) + word;
  return static_cast<size_t>(mix_bits(folded));
}

bool are_equal(ChoiceView first, ChoiceView second) {
  if (first.size() != second.size()) return false;
  uint64_t difference = 0;
  for (size_t i = 0; i < first.size(); ++i) difference |= first[i] ^ second[i];
  return difference == 0;
}

template <class Id>
uint32_t load(const std::vector<uint8_t>& ids, size_t config) {
  Id id = 0;
  if (config < ids.size() / sizeof(Id)) std::memcpy(&id, &ids[config * sizeof(Id)], sizeof(Id));
  return id;
}

template <class Id>
void gather(const std::vector<uint8_t>& ids, std::span<const uint32_t> configs, uint32_t* out) {
  for (const uint32_t config : configs) *out++ = load<Id>(ids, config);
}

}  // namespace

const Section* section_of(const Sections& sections, const Kind& kind) {
  const auto found = std::ranges::find(sections, &kind, &Section::kind);
  return found == sections.end() ? nullptr : &*found;
}

const Section& section_with(const Sections& sections, size_t column) {
  return *std::ranges::find_if(sections, [&](const Section& each) { return each.has(column); });
}

ConfigSet::ConfigSet(Sections sections)
    : sections_(std::move(sections)), columns_(sections_.empty() ? 0 : sections_.back().end()) {}

Section ConfigSet::add_section(const Kind& kind, size_t columns) {
  sections_.push_back({&kind, columns_.size(), columns});
  columns_.resize(sections_.back().end());
  return sections_.back();
}

size_t ConfigSet::add_blank(double runtime_ns, std::string name) {
  rows_.push_back({.runtime_ns = runtime_ns});
  if (!name.empty()) set_name(size() - 1, std::move(name));
  return size() - 1;
}

size_t ConfigSet::add(const Config& config, double runtime_ns, std::string name) {
  const size_t added = add_blank(runtime_ns, std::move(name));
  for (size_t column = 0; column < config.size(); ++column) {
    if (!config[column].empty()) set_choice(added, column, config[column]);
  }
  return added;
}

size_t ConfigSet::add_again(size_t config) {
  const size_t added = add_blank();
  for (size_t column = 0; column < columns() && rows_[added].set_columns < rows_[config].set_columns; ++column) {
    if (const uint32_t own = id(config, column); own != 0) set_id(added, column, own);
  }
  return added;
}

size_t ConfigSet::add_from(const ConfigSet& other, size_t config) {
  const size_t added = add_blank();
  for (const Section& from : other.sections_) {
    const Section* to = section_of(sections_, *from.kind);
    if (to == nullptr || to->count != from.count) throw std::logic_error("The config's columns are not this set's.");
    for (size_t place = 0; place < from.count; ++place) {
      const ChoiceView choice = other.choice(config, from.first + place);
      if (!choice.empty()) set_choice(added, to->first + place, choice);
    }
  }
  rows_[added] = other.rows_[config];
  if (config < other.names_.size()) set_name(added, other.names_[config]);
  return added;
}

ConfigSet ConfigSet::subset(std::span<const uint32_t> configs) const {
  ConfigSet chosen(sections_);
  for (const uint32_t config : configs) chosen.add_from(*this, config);
  return chosen;
}

uint32_t ConfigSet::intern(size_t column, ChoiceView choice) {
  if (hlorank::is_blank(choice)) return 0;
  Column& own = columns_[column];
  const auto slot_of = [&](ChoiceView wanted) -> uint32_t& {
    const size_t mask = own.slots.size() - 1;
    size_t at = table_place(wanted) & mask;
    while (own.slots[at] != 0 && !are_equal(own.at(own.slots[at]), wanted)) at = (at + 1) & mask;
    return own.slots[at];
  };
  if (2 * own.ends.size() > own.slots.size()) {
    own.slots.assign(std::max<size_t>(8, 2 * own.slots.size()), 0);
    for (uint32_t id = 1; id < own.ends.size(); ++id) slot_of(own.at(id)) = id;
  }
  uint32_t& slot = slot_of(choice);
  if (slot == 0) {
    slot = static_cast<uint32_t>(own.ends.size());
    own.words.insert(own.words.end(), choice.begin(), choice.end());
    own.ends.push_back(static_cast<uint32_t>(own.words.size()));
  }
  return slot;
}

void ConfigSet::set_choice(size_t config, size_t column, ChoiceView choice) {
  set_id(config, column, intern(column, choice));
}

void ConfigSet::set_id(size_t config, size_t column, uint32_t id) {
  const uint32_t before = this->id(config, column);
  if (id == before) return;
  if (before == 0) ++rows_[config].set_columns;
  if (id == 0) --rows_[config].set_columns;

  Column& target = columns_[column];
  const uint8_t needed = id > UINT16_MAX ? 4 : id > UINT8_MAX ? 2 : 1;
  if (needed > target.width) {
    std::vector<uint8_t> wider(target.ids.size() / target.width * needed);
    for (size_t i = 0; i < wider.size() / needed; ++i) {
      std::memcpy(&wider[i * needed], &target.ids[i * target.width], target.width);
    }
    target.ids = std::move(wider);
    target.width = needed;
  }
  if (target.ids.size() <= config * target.width) {
    // With room to spare, as configs mostly come one by one.
    target.ids.resize((size() + kSpareIds) * target.width);
  }
  for (size_t byte = 0; byte < target.width; ++byte) {
    target.ids[(config * target.width) + byte] = static_cast<uint8_t>(id >> (8 * byte));
  }
}

void ConfigSet::set_name(size_t config, std::string name) {
  if (names_.size() <= config) names_.resize(config + 1);
  names_[config] = std::move(name);
}

uint32_t ConfigSet::id(size_t config, size_t column) const {
  const Column& source = columns_[column];
  if (source.width == 1) return load<uint8_t>(source.ids, config);
  return source.width == 2 ? load<uint16_t>(source.ids, config) : load<uint32_t>(source.ids, config);
}

void ConfigSet::gather_ids(size_t column, std::span<const uint32_t> configs, uint32_t* out) const {
  const Column& source = columns_[column];
  if (source.width == 1) {
    gather<uint8_t>(source.ids, configs, out);
  } else if (source.width == 2) {
    gather<uint16_t>(source.ids, configs, out);
  } else {
    gather<uint32_t>(source.ids, configs, out);
  }
}

Config ConfigSet::config(size_t config) const {
  Config all(columns());
  for (size_t column = 0; column < all.size(); ++column) all[column] = choice_of(choice(config, column));
  return all;
}

uint64_t ConfigSet::hash(size_t config) const {
  uint64_t hash = 0;
  for (size_t column = 0; column < columns(); ++column) hash = hash_of(choice(config, column), hash);
  return hash;
}

std::string ConfigSet::name(size_t config) const {
  if (config < names_.size() && !names_[config].empty()) return names_[config];
  return is_default(config) ? "default" : 'c' + std::to_string(config);
}

std::vector<uint32_t> all_indices(size_t count) {
  std::vector<uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0U);
  return indices;
}

}  // namespace hlorank
