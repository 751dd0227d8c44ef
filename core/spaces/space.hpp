#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "configs/program.hpp"
#include "targets/target.hpp"

namespace hlorank {

using Edit = std::map<uint32_t, Choice>;  // New choices for a few columns.

Config edited(Config config, const Edit& edit);

// One thing that a config fixes, such as a tensor's layout.
struct Pin {
  Slot slot;
  uint64_t value = 0;  // The slot's word, or the hash of a whole choice.

  auto operator<=>(const Pin&) const = default;
};

// What a model knows of a program that helps a search. The defaults know nothing.
class Guide {
 public:
  // A slot whose tensor flows to or from a given one with no need to change its layout.
  struct Neighbour {
    Slot slot;     // Its column is -1 where that end cannot be configured.
    Layout there;  // That end's layout, in the given end's dimension numbers.
    Layout same;   // The given layout, in that end's.
  };

  virtual ~Guide() = default;

  // The first `most`, if `slot` had `layout` in `config`.
  virtual std::vector<Neighbour> neighbours(const Config& /*config*/, Slot /*slot*/, Layout /*layout*/,
                                            size_t /*most*/) const {
    return {};
  }

  // Equal for columns that are just alike, as in a repeated layer.
  virtual uint64_t class_of(size_t column) const { return column; }

  // How much a pin can matter, such as the bytes that it moves in a run; and the most that any can.
  virtual double stake(const Pin& /*pin*/) const { return 1; }
  virtual double largest_stake() const { return 1; }

  // A search starts by trying single pins in this order, the highest first. It leaves out those of 0.
  virtual double promise(const Pin& /*pin*/) const { return 0; }
};

// All three must outlive the spaces that are made from them.
struct SpaceSetting {
  const Program& program;
  const Target& target;
  const Guide& guide;
};

// The choices of one kind that a search may try. Columns are the whole config's.
class Space {
 public:
  virtual ~Space() = default;

  virtual bool can_change(uint32_t column) const = 0;

  // It makes about `density` of the pins that it could.
  virtual Choice random_choice(uint32_t column, double density, Random& random) const = 0;

  // A small change round a column that can change. It may leave some columns as they are.
  virtual Edit draw_edit(const Config& /*config*/, uint32_t column, Random& random) const {
    return {{column, random_choice(column, 0.8, random)}};
  }

  // Every choice that makes one pin, even those that are not worth a draw.
  virtual std::vector<Choice> single_choices(uint32_t /*column*/) const { return {}; }

  // Of a choice that is not blank, by slot.
  virtual std::vector<Pin> pins(uint32_t column, ChoiceView choice) const {
    return {{{static_cast<int>(column), Slot::kWhole}, hash_of(choice)}};
  }

  virtual void note_success(uint32_t /*column*/, const Choice& /*choice*/) {}
  virtual std::string warning() const { return {}; }  // Of what it must leave alone.
};

// The spaces of all the kinds that a search varies.
class Spaces {
 public:
  // Those of `vary`, or all if it is empty. The other sections stay blank.
  Spaces(const SpaceSetting& setting, Sections sections, std::span<const Kind* const> vary = {});

  const Sections& sections() const { return sections_; }
  size_t columns() const { return of_column_.size(); }
  Space& of(uint32_t column) const { return *of_column_[column]; }
  bool can_change() const;
  std::vector<std::string> warnings() const;

  std::vector<Pin> pins(uint32_t column, ChoiceView choice) const;
  Edit draw_edit(const Config& config, uint32_t column, Random& random) const;  // Only what differs; may be empty.

  // The blank config, then distinct ones that each make about `density` of the pins: `count` in all, if there are as
  // many.
  ConfigSet random_configs(size_t count, double density, uint64_t seed) const;

 private:
  Sections sections_;
  std::vector<std::unique_ptr<Space>> spaces_;
  std::vector<Space*> of_column_;
};

}  // namespace hlorank
