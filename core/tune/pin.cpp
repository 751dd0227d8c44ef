#include "tune/pin.hpp"

#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "hlo/attributes.hpp"
#include "hlo/printer.hpp"

namespace hlorank {
namespace {

// Copies a module, adding constraints around the pinned instructions.
class PinWriter {
 public:
  PinWriter(const Module& source, std::vector<NodePins> pins)
      : source_(source), pins_(std::move(pins)), values_(source.instructions.size()) {
    for (const Instruction& instruction : source.instructions) names_.insert(instruction.name);
  }

  Module write() && {
    for (Computation& computation : result_.computations) {
      const int begin = size();
      for (int index = computation.begin; index < computation.end; ++index) copy(index);
      computation.begin = begin;
      computation.end = size();
      computation.root = values_[computation.root];
    }
    return std::move(result_);
  }

 private:
  int size() const { return static_cast<int>(result_.instructions.size()); }

  void copy(int index) {
    Instruction instruction = source_.instructions[index];
    const NodePins& pins = pins_[index];
    for (size_t place = 0; place < instruction.operands.size(); ++place) {
      int& operand = instruction.operands[place];
      operand = values_[operand];
      if (place + 1 < pins.size() && !pins[place + 1].empty()) {
        operand = constrain(operand, pins[place + 1], instruction.name + ".operand" + std::to_string(place));
      }
    }
    values_[index] = size();
    result_.instructions.push_back(std::move(instruction));
    if (!pins[0].empty()) {
      values_[index] = constrain(values_[index], pins[0], source_.instructions[index].name + ".pinned");
    }
  }

  int constrain(int value, Layout layout, std::string name) {
    while (!names_.insert(name).second) name += '_';
    Shape shape = result_.instructions[value].shape;
    shape.layout_details.clear();
    shape.minor_to_major.clear();
    for (int place = 0; place < layout.size(); ++place) shape.minor_to_major.push_back(layout[place]);
    const std::string constraint = "{" + to_string(shape) + "}";
    result_.instructions.push_back({
        .name = std::move(name),
        .opcode = "custom-call",
        .shape = std::move(shape),
        .computation = result_.instructions[value].computation,
        .operands = {value},
        .attributes = {{.name = "custom_call_target", .value = quote("LayoutConstraint")},
                       {.name = "operand_layout_constraints", .value = constraint}},
    });
    return size() - 1;
  }

  const Module& source_;
  std::vector<NodePins> pins_;  // By instruction of the source.
  std::vector<int> values_;     // Likewise: what its users read in the result.
  std::unordered_set<std::string> names_;
  Module result_{.name = source_.name,
                 .attributes = source_.attributes,
                 .computations = source_.computations,
                 .entry = source_.entry,
                 .sources = source_.sources};
};

std::vector<bool> fused_computations(const Module& module) {
  std::vector<bool> fused(module.computations.size());
  for (const Instruction& instruction : module.instructions) {
    if (instruction.opcode != "fusion") continue;
    for (const int callee : instruction.called) fused[callee] = true;
  }
  return fused;
}

// Spells each missing literal in a way that XLA's parser takes.
void mark_elided_constants(Module& module, std::vector<std::string>& warnings) {
  size_t elided = 0;
  std::string first;
  for (Instruction& instruction : module.instructions) {
    if (instruction.opcode != "constant") continue;
    if (instruction.literal.empty() && !instruction.shape.is_tuple()) {
      instruction.literal = instruction.shape.rank() == 0 ? "0" : "{...}";
    } else if (instruction.literal.find("...") == std::string::npos) {
      continue;
    }
    if (elided++ == 0) first = excerpt(instruction.name);
  }
  if (elided == 0) return;
  warnings.push_back("The file has elided constants (" + std::to_string(elided) + ", the first " + first +
                     "). XLA fills them with dummy values, so the pinned HLO compiles but computes something else. "
                     "Dump with --xla_dump_large_constants, or apply the config with hlorank's Python module.");
}

}  // namespace

std::vector<Pin> pins_of(const Program& program, const ConfigSet& configs, size_t config) {
  if (configs.problem() == Problem::kTile) {
    throw Error(ErrorCode::kUsage,
                "A tile config cannot be applied: XLA has no public way to set a tile size, so a tile ranking is "
                "advice. The format \"json\" gives the config itself.");
  }
  std::vector<Pin> pins;
  for (size_t column = 0; column < configs.columns(); ++column) {
    const NodePins& layouts = configs.pins_of_choice(column, configs.choice(config, column));
    for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
      const Shape* shape = tensor_shape(program, column, tensor);
      if (shape == nullptr || layouts[tensor].empty()) continue;
      pins.push_back({.column = column, .tensor = tensor, .layout = layouts[tensor].completed(shape->rank())});
    }
  }
  return pins;
}

std::string pinned_hlo(const Program& program, const ConfigSet& configs, size_t config,
                       std::vector<std::string>& warnings) {
  const Module& module = program.module;
  const std::vector<bool> fused = fused_computations(module);
  std::vector<NodePins> pins(module.instructions.size());
  bool left_out = false;
  for (const Pin& pin : pins_of(program, configs, config)) {
    const int instruction = program.configurable[pin.column];
    if (fused[module.instructions[instruction].computation]) {
      left_out = true;
    } else {
      pins[instruction][pin.tensor] = pin.layout;
    }
  }
  if (left_out) {
    warnings.emplace_back(
        "Pins inside fusions are left out, as XLA cannot compile them. Use a dump from before optimisation.");
  }
  if (program.format.starts_with("tpugraphs") && program.format.ends_with("npz")) {
    warnings.emplace_back(
        "This module was rebuilt from TpuGraphs arrays, which keep only some of its attributes: XLA may refuse it.");
  }
  Module pinned = PinWriter(module, std::move(pins)).write();
  mark_elided_constants(pinned, warnings);
  return print_module(pinned);
}

}  // namespace hlorank
