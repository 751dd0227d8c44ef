#pragma once

#include <cstddef>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "configs/program.hpp"
#include "spaces/space.hpp"

namespace hlorank {

// How a kind is named, and how a configs file holds it.
struct KindForm {
  std::string_view name;      // As a result's "problem" has it, such as "layout".
  std::string_view field;     // In a config, such as "layouts".
  std::string_view maps;      // What that field's object maps to what. Empty if the field is itself the one choice.
  int file_version = 2;       // The first version of the configs file that has it.
  bool stands_alone = false;  // It goes with no other kind.
  bool searchable = false;    // It has a Space or bets, or a model proposes it.
  bool is_unscored = false;   // It goes with any model, which may score it as no change.
  std::string_view caveat;    // For a ranking in which some config has it.
};

// One thing that a config asks for.
struct Alteration {
  Slot slot;
  std::string text;           // As an order, such as "Store the f32[8,3] argument 0, w, with ...".
  std::string_view obstacle;  // Why source code cannot express it, if so.
};

// The fields of one sort of object in a configs file.
struct Schema {
  std::vector<std::string_view> fields;
  std::string advice;  // Completes "is ignored: ".
};

// The config that is being read, for complaints that name their place.
class ConfigPlace {
 public:
  [[noreturn]] void fail(const std::string& complaint) const;

  // Warns of the fields of `object` that the schema lacks. `part` says what the object is.
  virtual void note_unknown(const nlohmann::json& object, const Schema& schema, std::string_view part) = 0;

 protected:
  ~ConfigPlace() = default;
  virtual std::string label() const = 0;
};

// One kind of choice that a config can make. Columns count from 0 within the kind, but for a Space's.
class Kind : public KindForm {
 public:
  explicit Kind(const KindForm& form) : KindForm(form) {}
  virtual ~Kind() = default;

  // List: a column for each thing that can be chosen, with its key in a configs file and another that is also read.
  virtual size_t columns(const Program& program) const = 0;
  virtual std::string key(const Program& /*program*/, size_t /*column*/) const { return {}; }
  virtual std::string alias(const Program& program, size_t column) const { return key(program, column); }
  virtual int instruction(const Program& /*program*/, size_t /*column*/) const { return -1; }  // That it is about.
  virtual std::string unknown_key(const Program& program, const std::string& key) const;       // As a complaint.

  // Describe: a choice as JSON, and back. `key` is as the file spells it.
  virtual std::string write(size_t column, ChoiceView choice) const = 0;
  virtual Choice read(const nlohmann::json& value, const Program& program, size_t column, std::string_view key,
                      ConfigPlace& place) const = 0;
  virtual std::vector<Alteration> changes(const Program& /*program*/, const Config& /*choices*/) const { return {}; }

  // Mutate, if it is searchable. An unscored kind has no Space, but a few bets, each to be tried on the default.
  virtual std::vector<Edit> bets(const Target& /*target*/) const { return {}; }
  virtual std::unique_ptr<Space> space(const SpaceSetting& /*setting*/, Section /*section*/) const { return nullptr; }

  // Apply: to `module`, a copy of the program's, or as lines of Python. Kinds take their turns on the module from the
  // last of `kinds()` to the first, and only the first may add instructions.
  virtual void apply(const Program& program, const Config& choices, Module& module,
                     std::vector<std::string>& warnings) const = 0;
  virtual std::string jax_lines(const Program& program, const Config& choices,
                                std::vector<std::string>& warnings) const = 0;
};

std::span<const Kind* const> kinds();

// Takes a kind's field, as `--vary` does. Throws a usage error if there is none.
const Kind& kind_with_field(std::string_view field);

std::string searchable_fields();  // For a message.

Sections sections_for(const Program& program, std::span<const Kind* const> kinds);

Config choices_in(ConfigRef config, const Section& section);

// Of all its kinds, with the whole config's columns.
std::vector<Alteration> changes_in(const Program& program, ConfigRef config);
Config without(Config config, Slot slot);

}  // namespace hlorank
