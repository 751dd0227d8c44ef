#include "model/v2/choices.hpp"

#include "spaces/arguments.hpp"
#include "spaces/layouts.hpp"

namespace hlorank::v2 {
namespace {

Dims minor_to_major(hlorank::Layout layout) {
  Dims order;
  for (int place = 0; place < layout.size(); ++place) order.push_back(layout[place]);
  return order;
}

}  // namespace

void add_choice(const Program& program, ConfigRef config, size_t column, Choices& choices) {
  if (column < program.configurable.size()) {
    for (int operand = -1; const hlorank::Layout& pinned : pins_in(config.choice(column))) {
      if (!pinned.empty()) choices.pins.push_back({program.configurable[column], operand, minor_to_major(pinned)});
      ++operand;
    }
    return;
  }
  const Section* arguments = section_of(config.set->sections(), arguments_kind());
  if (arguments == nullptr || !arguments->has(column) || config.choice(column).empty()) return;
  choices.arguments.push_back({static_cast<int>(column - arguments->first),
                               minor_to_major(hlorank::Layout::from_bits(config.choice(column)[0]))});
}

Choices choices_of(const Program& program, ConfigRef config) {
  Choices choices;
  for (size_t column = 0; column < config.set->columns(); ++column) add_choice(program, config, column, choices);
  return choices;
}

}  // namespace hlorank::v2
