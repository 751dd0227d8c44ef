#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "configs/choice.hpp"

namespace hlorank {

class Kind;  // Here it is only a tag. See spaces/kind.hpp.

// The run of columns that one kind of choice has.
struct Section {
  const Kind* kind = nullptr;
  size_t first = 0;
  size_t count = 0;

  size_t end() const { return first + count; }
  bool has(size_t column) const { return column >= first && column < end(); }
  bool operator==(const Section&) const = default;
};

using Sections = std::vector<Section>;  // In the order of their columns, with no kind twice.

const Section* section_of(const Sections& sections, const Kind& kind);  // Null if there is none.
const Section& section_with(const Sections& sections, size_t column);

// Many configs, held by column: each column has a list of its distinct choices, and a narrow id per config.
class ConfigSet {
 public:
  ConfigSet() = default;
  explicit ConfigSet(Sections sections);
  ConfigSet(const Kind& kind, size_t columns) : ConfigSet(Sections{{&kind, 0, columns}}) {}

  const Sections& sections() const { return sections_; }
  bool holds(const Kind& kind) const { return section_of(sections_, kind) != nullptr; }
  Section add_section(const Kind& kind, size_t columns);  // The configs so far are blank there.

  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  size_t columns() const { return columns_.size(); }

  // These return the new config's index. A runtime of 0 means untimed.
  size_t add(const Config& config, double runtime_ns = 0, std::string name = {});
  size_t add_blank(double runtime_ns = 0, std::string name = {});
  size_t add_again(size_t config);  // Its choices alone.

  // Copies configs of the same program, with their runtimes, marks and own names. This set must hold their kinds.
  size_t add_from(const ConfigSet& other, size_t config);
  ConfigSet subset(std::span<const uint32_t> configs) const;

  void set_choice(size_t config, size_t column, ChoiceView choice);
  void set_name(size_t config, std::string name);
  void set_runtime_ns(size_t config, double runtime_ns) { rows_[config].runtime_ns = runtime_ns; }
  void set_normalizer_ns(size_t config, double normalizer_ns) { rows_[config].normalizer_ns = normalizer_ns; }
  void mark_default(size_t config, bool is_default = true) { rows_[config].is_default = is_default; }

  // A view lasts until its column gets a new choice.
  ChoiceView choice(size_t config, size_t column) const { return choice_with_id(column, id(config, column)); }
  Config config(size_t config) const;
  uint64_t hash(size_t config) const;

  // A column's distinct choices have ids from 0, which is always the blank one.
  size_t choice_count(size_t column) const { return columns_[column].ends.size(); }
  ChoiceView choice_with_id(size_t column, uint32_t id) const { return columns_[column].at(id); }
  uint32_t id(size_t config, size_t column) const;
  void gather_ids(size_t column, std::span<const uint32_t> configs, uint32_t* out) const;
  uint32_t intern(size_t column, ChoiceView choice);
  void set_id(size_t config, size_t column, uint32_t id);

  std::string name(size_t config) const;  // Its own, else "default" for the default, else "c" and its index.
  double runtime_ns(size_t config) const { return rows_[config].runtime_ns; }
  double normalizer_ns(size_t config) const { return rows_[config].normalizer_ns; }
  bool is_blank(size_t config) const { return rows_[config].set_columns == 0; }
  bool is_default(size_t config) const { return rows_[config].is_default.value_or(is_blank(config)); }

 private:
  struct Row {
    double runtime_ns = 0;
    double normalizer_ns = 1;  // What a tile's runtime is divided by.
    uint32_t set_columns = 0;
    std::optional<bool> is_default;  // Where its file says whether it is the compiler's choice.
  };

  struct Column {
    std::vector<uint64_t> words;    // Of all its choices,
    std::vector<uint32_t> ends{0};  // and by id, where each one ends.
    std::vector<uint32_t> slots;    // A hash table of ids; 0 is a free slot.
    std::vector<uint8_t> ids;       // `width` bytes per config; configs past its end are blank.
    uint8_t width = 1;

    ChoiceView at(uint32_t id) const {
      return id == 0 ? ChoiceView{} : ChoiceView(words.data() + ends[id - 1], words.data() + ends[id]);
    }
  };

  Sections sections_;
  std::vector<Row> rows_;
  std::vector<std::string> names_;  // Configs past its end have none.
  std::vector<Column> columns_;
};

// One config of a set.
struct ConfigRef {
  const ConfigSet* set = nullptr;
  size_t index = 0;

  ChoiceView choice(size_t column) const { return set->choice(index, column); }
};

std::vector<uint32_t> all_indices(size_t count);

}  // namespace hlorank
