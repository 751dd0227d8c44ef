#include <algorithm>
#include <ranges>
#include <string_view>
#include <unordered_set>

#include "ir/attributes.hpp"
#include "ir/calls.hpp"
#include "spaces/pin.hpp"
#include "spaces/python_text.hpp"

namespace hlorank {
namespace {

// Such as "jit(f)/transpose(jvp())/dot_general": JAX's transformations, then its primitive. Empty without metadata.
const std::string& op_name(const Instruction& instruction) { return instruction.get(attr::kMetadata).op_name; }

// The transformation that hides this instruction's values from the source, as a reason; null if there is none.
const char* transformation_of(const Instruction& instruction) {
  const std::string& scopes = op_name(instruction);
  const auto is_under = [&](const std::string& scope, const char* in_name) {
    // Without metadata, JAX still names a call after its scopes.
    if (scopes.empty())
      return instruction.opcode == Opcode::kCall && instruction.name.find(in_name) != std::string::npos;
    return scopes.find(scope + '(') != std::string::npos;
  };
  if (is_under("transpose", "transpose_jvp_")) return kInBackwardPass;
  return is_under("vmap", "vmap_") ? "it is under vmap, where the source sees fewer dimensions" : nullptr;
}

// The same by computation, through any of its callers: the scopes in a body start afresh.
std::vector<const char*> inherited_transformations(const Module& module) {
  std::vector<const char*> inherited(module.computations.size());
  const std::vector<int> order = callees_first(module);
  for (const int id : std::views::reverse(order)) {
    for (int index = module.computations[id].begin; index < module.computations[id].end; ++index) {
      const Instruction& caller = module.instructions[index];
      if (caller.called.empty()) continue;
      const char* reason = inherited[id] != nullptr ? inherited[id] : transformation_of(caller);
      for (const int callee : caller.called) {
        if (inherited[callee] == nullptr) inherited[callee] = reason;
      }
    }
  }
  return inherited;
}

// Why the user's source has no such value; null if it has, as far as the dump tells.
const char* obstacle(const Instruction& instruction, const std::vector<const char*>& inherited) {
  if (const char* reason = inherited[instruction.computation]) return reason;
  if (const char* reason = transformation_of(instruction)) return reason;
  const std::string& scopes = op_name(instruction);
  // Without metadata, JAX still names an instruction after its primitive.
  const std::string primitive = scopes.empty() ? instruction.name : scopes.substr(scopes.rfind('/') + 1);
  if (instruction.opcode == Opcode::kReshape && !primitive.starts_with("reshape") &&
      !primitive.starts_with("squeeze")) {
    return "JAX generated this reshape for another operation";
  }
  return nullptr;
}

// An einsum is a dot and then a transpose from the same call, and only the transpose's result has a name in the source.
// For each instruction: that transpose, or -1.
std::vector<int> einsum_results(const Module& module) {
  const auto frame = [](const Instruction& instruction) { return instruction.get(attr::kMetadata).stack_frame_id; };
  std::vector<int> results(module.instructions.size(), -1);
  for (int index = 0; index < std::ssize(module.instructions); ++index) {
    const Instruction& transpose = module.instructions[index];
    if (transpose.opcode != Opcode::kTranspose || transpose.operands.size() != 1) continue;
    const Instruction& dot = module.instructions[transpose.operands[0]];
    if (dot.opcode != Opcode::kDot || frame(dot) != frame(transpose)) continue;
    const std::string& scopes = op_name(dot);
    const size_t last = scopes.rfind('/');
    if (scopes.find("->") != std::string::npos && op_name(transpose) == scopes.substr(0, last + 1) + "transpose") {
      results[transpose.operands[0]] = index;
    }
  }
  return results;
}

struct SourceValue {
  Shape shape;
  Dims major_to_minor;
  const char* obstacle = nullptr;
};

// The same order in memory, in the dimensions of the transpose's result.
void follow_transpose(const Module& module, int transpose, SourceValue& value) {
  const Dims& permutation = module.instructions[transpose].get(attr::kDimensions);
  if (!std::ranges::is_permutation(permutation, value.major_to_minor)) return;
  for (int64_t& dimension : value.major_to_minor) {
    dimension = std::ranges::find(permutation, dimension) - permutation.begin();
  }
  value.shape = module.instructions[transpose].shape;
}

// Says of each pin what the user's source makes of it.
class SourcePins {
 public:
  explicit SourcePins(const Program& program)
      : program_(program),
        einsums_(einsum_results(program.module)),
        inherited_(inherited_transformations(program.module)) {}

  SourceValue value_of(const TensorPin& pin) const {
    const int index = program_.configurable[pin.column];
    SourceValue value{*tensor_shape(program_, pin.column, pin.tensor), major_to_minor(pin.layout),
                      obstacle(program_.module.instructions[index], inherited_)};
    if (value.obstacle == nullptr && pin.tensor == 0 && einsums_[index] >= 0) {
      follow_transpose(program_.module, einsums_[index], value);
    }
    return value;
  }

  std::string describe(const TensorPin& pin, const SourceValue& value) const {
    return "the " + sizes_of(value.shape) +
           (pin.tensor == 0 ? " result" : " operand " + std::to_string(pin.tensor - 1)) + " of " +
           excerpt(program_.keys[pin.column], kLongestName);
  }

 private:
  const Program& program_;
  std::vector<int> einsums_;
  std::vector<const char*> inherited_;
};

}  // namespace

std::vector<bool> backward_columns(const Program& program) {
  const std::vector<const char*> inherited = inherited_transformations(program.module);
  const auto is_backward = [](const char* reason) {
    return reason != nullptr && std::string_view(reason) == kInBackwardPass;
  };
  std::vector<bool> columns;
  for (const int index : program.configurable) {
    const Instruction& instruction = program.module.instructions[index];
    columns.push_back(is_backward(inherited[instruction.computation]) || is_backward(transformation_of(instruction)));
  }
  return columns;
}

std::vector<Alteration> pin_changes(const Program& program, const std::vector<TensorPin>& pins) {
  std::vector<Alteration> changes;
  if (pins.empty()) return changes;
  const SourcePins source(program);
  for (const TensorPin& pin : pins) {
    const SourceValue value = source.value_of(pin);
    changes.push_back(
        {{static_cast<int>(pin.column), pin.tensor},
         "Pin " + source.describe(pin, value) + " to major_to_minor=" + python_tuple(value.major_to_minor),
         value.obstacle == nullptr ? "" : value.obstacle});
  }
  return changes;
}

std::string pin_lines(const Program& program, const std::vector<TensorPin>& pins, std::vector<std::string>& warnings) {
  if (pins.empty()) return {};

  const Module& module = program.module;
  const SourcePins source(program);
  std::unordered_set<std::string> variables;
  std::string lines;
  std::string inexpressible;
  bool lacks_metadata = false;
  for (const TensorPin& pin : pins) {
    const int index = program.configurable[pin.column];
    const SourceValue value = source.value_of(pin);
    const std::string subject = source_prefix(module, index) + source.describe(pin, value);
    if (value.obstacle != nullptr) {
      inexpressible +=
          "#   " + subject + ", major_to_minor=" + python_tuple(value.major_to_minor) + ": " + value.obstacle + "\n";
      continue;
    }
    lacks_metadata = lacks_metadata || op_name(module.instructions[index]).empty();
    const std::string suffix = pin.tensor == 0 ? "_result" : "_operand" + std::to_string(pin.tensor - 1);
    const std::string variable = variable_name(program.keys[pin.column], suffix, variables);
    lines.append("\n# ").append(subject).append("\n").append(variable);
    lines.append(" = with_layout_constraint(").append(variable);
    lines.append(", Layout(major_to_minor=").append(python_tuple(value.major_to_minor)).append("))\n");
  }

  if (lacks_metadata) {
    warnings.emplace_back(
        "The file has no source metadata, so the lines name no source line, and some may belong to values that JAX "
        "generated. Dump with as_text(dialect=\"hlo\", debug_info=True).");
  }
  std::string text =
      "# Put each line where its value is made or used, with your own name for it. These lines can compile\n"
      "# differently from the ranked config, and under grad they pin the cotangent too: time them, or run exactly\n"
      "# what was ranked with hlorank.jit(function, config).\n"
      "from jax.experimental.layout import Layout, with_layout_constraint\n" +
      lines;
  if (inexpressible.empty()) return text;
  warnings.emplace_back(
      "Source code cannot express some of these pins; they are listed at the end. hlorank's Python module applies "
      "the whole config.");
  return text + "\n# Pins that source code cannot express:\n" + inexpressible;
}

}  // namespace hlorank
