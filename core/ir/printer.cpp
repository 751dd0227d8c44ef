#include "ir/printer.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "ir/async_sugar.hpp"
#include "ir/calls.hpp"

namespace hlorank {
namespace {

void append_attribute(std::string& out, const Attribute& attribute) {
  out.append(", ").append(attribute.name()).append("=").append(attribute.text());
}

size_t callee_count(const Attribute& attribute) { return std::ranges::count(attribute.text(), '%'); }

// How many callees the attributes of each place name.
std::array<size_t, 2> callee_counts(const Attributes& attributes) {
  std::array<size_t, 2> counts{};
  for (const Attribute& attribute : attributes) {
    if (const int place = callee_place(attribute.id()); place >= 0) counts[place] += callee_count(attribute);
  }
  return counts;
}

// The parser puts the callees of an attribute of place 0 before those read so far, and the others after.
void append_attributes(std::string& out, const Module& module, const Attributes& attributes,
                       std::span<const int> called = {}) {
  size_t front = callee_counts(attributes)[0];
  size_t back = front;
  for (const Attribute& attribute : attributes) {
    const int place = callee_place(attribute.id());
    if (place < 0 || called.empty()) {
      append_attribute(out, attribute);
      continue;
    }
    const size_t count = callee_count(attribute);
    size_t next = place == 0 ? front -= count : std::exchange(back, back + count);
    out.append(", ").append(attribute.name()).append("=");
    for (const char c : attribute.text()) {
      out += c;
      if (c == '%') out += module.computations[called[next++]].name;
    }
  }
}

// An instruction that was built or changed in code may have callees that its attributes do not account for.
void append_instruction_attributes(std::string& out, const Module& module, const Instruction& instruction) {
  const auto [first, second] = callee_counts(instruction.attributes);
  if (first + second == instruction.called.size()) {
    return append_attributes(out, module, instruction.attributes, instruction.called);
  }
  const bool on_predicate =
      !instruction.operands.empty() && module.instructions[instruction.operands[0]].shape.type == "pred";
  append_attributes(out, module, usual_callee_attributes(instruction, on_predicate), instruction.called);
  for (const Attribute& attribute : instruction.attributes) {
    if (callee_place(attribute.id()) < 0) append_attribute(out, attribute);
  }
}

void append_table(std::string& out, std::string_view title, std::span<const std::string> rows) {
  out.append("\n").append(title).append("\n");
  for (size_t row = 0; row < rows.size(); ++row) {
    out.append(std::to_string(row + 1)).append(" ").append(rows[row]).append("\n");
  }
}

void append_instruction(std::string& out, const Module& module, const Instruction& instruction) {
  out.append("%").append(instruction.name).append(" = ");
  append_shape(out, instruction.shape);
  // An excerpt can have a known operation without its operands, or half of an asynchronous one. Neither reads back.
  const bool is_incomplete =
      instruction.is(Opcode::kUnknown) &&
      (opcode_named(instruction.opcode_name()) != Opcode::kUnknown || is_async_sugar(instruction));
  out.append(is_incomplete ? " incomplete-" : " ").append(instruction.opcode_name()).append("(");
  if (instruction.opcode == Opcode::kParameter) {
    out += std::to_string(instruction.parameter_number);
  } else if (instruction.opcode == Opcode::kConstant) {
    out += instruction.literal;
  }
  for (size_t place = 0; place < instruction.operands.size(); ++place) {
    out.append(place == 0 ? "%" : ", %").append(module.instructions[instruction.operands[place]].name);
  }
  out += ')';
  append_instruction_attributes(out, module, instruction);
}

}  // namespace

std::string print_module(const Module& module) {
  std::string out = "HloModule " + module.name;
  append_attributes(out, module, module.attributes);
  out += '\n';

  const SourceTables& tables = module.sources;
  if (!tables.file_names.empty() || !tables.function_names.empty() || !tables.file_locations.empty() ||
      !tables.stack_frames.empty()) {
    append_table(out, "FileNames", tables.file_names);
    append_table(out, "FunctionNames", tables.function_names);
    append_table(out, "FileLocations", tables.file_locations);
    append_table(out, "StackFrames", tables.stack_frames);
  }

  for (const int id : callees_first(module)) {
    const Computation& computation = module.computations[id];
    out.append(id == module.entry ? "\nENTRY %" : "\n%").append(computation.name).append(" {\n");
    for (int index = computation.begin; index < computation.end; ++index) {
      out += index == computation.root ? "  ROOT " : "  ";
      append_instruction(out, module, module.instructions[index]);
      out += '\n';
    }
    out += '}';
    append_attributes(out, module, computation.attributes);
    out += '\n';
  }
  return out;
}

}  // namespace hlorank
