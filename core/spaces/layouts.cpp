#include "spaces/layouts.hpp"

#include <algorithm>

#include "spaces/json_values.hpp"
#include "spaces/kind.hpp"
#include "spaces/layout_moves.hpp"
#include "spaces/pin.hpp"

namespace hlorank {
namespace {

using Json = nlohmann::json;

const Instruction& instruction_of(const Program& program, size_t column) {
  return program.module.instructions[program.configurable[column]];
}

Layout read_layout(const Json& list, const Program& program, size_t column, int tensor, const ConfigPlace& place) {
  const Shape* shape = tensor_shape(program, column, tensor);
  if (const auto layout = layout_in(list, shape == nullptr ? 0 : shape->rank())) return *layout;
  const std::string subject = shown(list) + " is not a possible layout for " +
                              (tensor == 0 ? "the output" : "operand " + std::to_string(tensor - 1)) + " of " +
                              program.keys[column];
  if (shape == nullptr) place.fail(subject + ", which is a scalar or has more than 15 dimensions; write null");
  place.fail(subject + ", whose shape is " + to_string(*shape) + ". List dimensions from 0 to " +
             std::to_string(shape->rank() - 1) + ", each at most once, from minor to major");
}

NodePins read_pins(const Json& entry, const Program& program, size_t column, const ConfigPlace& place) {
  NodePins pins{};
  if (const Json* output = member(entry, "output")) pins[0] = read_layout(*output, program, column, 0, place);
  const Json* operands = member(entry, "operands");
  if (operands == nullptr) return pins;
  const std::string& key = program.keys[column];
  if (!operands->is_array())
    place.fail("the operands of " + key + " must be a list of layouts, not " + shown(*operands));
  const size_t count = std::min<size_t>(instruction_of(program, column).operands.size(), kTensorsPerNode - 1);
  for (size_t at = 0; at < operands->size(); ++at) {
    const Json& layout = (*operands)[at];
    if (layout.is_null()) continue;
    if (at >= count) place.fail(key + " has no operand " + std::to_string(at) + " that can be given a layout");
    pins[at + 1] = read_layout(layout, program, column, static_cast<int>(at) + 1, place);
  }
  return pins;
}

void append_list(std::string& out, Layout layout) {
  if (layout.empty()) {
    out += "null";
    return;
  }
  for (int place = 0; place < layout.size(); ++place) out += (place == 0 ? '[' : ',') + std::to_string(layout[place]);
  out += ']';
}

class LayoutsKind final : public Kind {
 public:
  LayoutsKind()
      : Kind({.name = "layout",
              .field = "layouts",
              .maps = "instruction names to layouts",
              .file_version = 1,
              .searchable = true}) {}

  size_t columns(const Program& program) const override { return program.configurable.size(); }
  std::string key(const Program& program, size_t column) const override { return program.keys[column]; }
  int instruction(const Program& program, size_t column) const override { return program.configurable[column]; }

  std::string alias(const Program& program, size_t column) const override {
    const Instruction& instruction = instruction_of(program, column);
    return program.module.computations[instruction.computation].name + '/' + instruction.name;
  }

  std::string unknown_key(const Program& program, const std::string& key) const override {
    for (size_t column = 0; column < program.keys.size(); ++column) {
      if (instruction_of(program, column).name != key) continue;
      return "several instructions are named " + key + ". Add the computation, as in " + program.keys[column];
    }
    const std::string wanted = key.substr(key.find('/') + 1);
    for (const Instruction& instruction : program.module.instructions) {
      const std::string& computation = program.module.computations[instruction.computation].name;
      if (instruction.name != wanted || (key != wanted && !key.starts_with(computation + '/'))) continue;
      return key + " (" + std::string(instruction.opcode_name()) +
             ") is not configurable. Only convolution, dot and reshape take layouts";
    }
    const std::string unknown = "unknown instruction \"" + excerpt(key) + "\": module " + program.module.name;
    if (program.keys.empty()) return unknown + " has nothing to configure";
    const auto common_start = [&](const std::string& other) { return std::ranges::mismatch(key, other).in1; };
    return unknown + " has none of that name. Check that the configs were made for this dump, whose names are like " +
           *std::ranges::max_element(program.keys, {}, common_start) +
           (program.modules.size() > 1 ? ", or pick their module with the module option (--module)" : "");
  }

  std::string write(size_t /*column*/, ChoiceView choice) const override {
    const NodePins pins = pins_in(choice);
    std::string out = "{";
    if (!pins[0].empty()) append_list(out += "\"output\":", pins[0]);
    if (!pins[1].empty() || !pins[2].empty()) {
      append_list(out += pins[0].empty() ? "\"operands\":[" : ",\"operands\":[", pins[1]);
      if (!pins[2].empty()) append_list(out += ',', pins[2]);
      out += ']';
    }
    return out + '}';
  }

  Choice read(const Json& value, const Program& program, size_t column, std::string_view key,
              ConfigPlace& place) const override {
    if (!value.is_object()) {
      place.fail(excerpt(key) + R"( needs an object such as {"output": [0, 1], "operands": [null, [1, 0]]}, but has )" +
                 shown(value));
    }
    place.note_unknown(value, schema_, key);
    return choice_of(words_of(read_pins(value, program, column, place)));
  }

  std::vector<Alteration> changes(const Program& program, const Config& choices) const override {
    std::vector<std::string> unheard;
    return pin_changes(program, tensor_pins(program, choices, unheard));
  }

  std::unique_ptr<Space> space(const SpaceSetting& setting, Section section) const override {
    return layout_space(setting, section);
  }

  void apply(const Program& program, const Config& choices, Module& module,
             std::vector<std::string>& warnings) const override {
    module = pinned_module(program, module, tensor_pins(program, choices, warnings));
  }

  std::string jax_lines(const Program& program, const Config& choices,
                        std::vector<std::string>& warnings) const override {
    return pin_lines(program, tensor_pins(program, choices, warnings), warnings);
  }

 private:
  Schema schema_{{"output", "operands"}, R"(an instruction has "output" and "operands")"};
};

}  // namespace

const Kind& layouts_kind() {
  static const LayoutsKind kind;
  return kind;
}

ConfigSet random_layouts(const Program& program, const Target& target, size_t count, double density, uint64_t seed) {
  const Guide none;
  return Spaces({program, target, none}, {{&layouts_kind(), 0, program.configurable.size()}})
      .random_configs(count, density, seed);
}

}  // namespace hlorank
