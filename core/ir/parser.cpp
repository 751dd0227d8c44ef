#include "ir/parser.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/async_sugar.hpp"
#include "ir/calls.hpp"
#include "ir/infer_shape.hpp"
#include "ir/limits.hpp"
#include "ir/names.hpp"
#include "ir/shape_parser.hpp"
#include "ir/source.hpp"
#include "ir/validate.hpp"

namespace hlorank {
namespace {

// A computation that is being read. Its instructions join the module when it closes, as an inline body closes first.
struct Scope {
  std::vector<Instruction> instructions;
  std::unordered_map<std::string_view, int> names;
  int root = -1;
  bool has_async_sugar = false;
  bool makes_parameters = false;  // A lone instruction declares its operands by using them.
};

// A use of a computation's name, which may come before its definition.
struct CalleeUse {
  std::string_view name;
  size_t offset;
  int computation = -1;  // Known at once for one that has no name.
};

// A shape that is not written out is a copy of another, so a short text could ask for any amount of memory.
constexpr size_t kMaxCopiedShapeSize = 4'000'000;

size_t size_of(const Shape& shape) {
  size_t size = 1 + ((shape.dims.size() + shape.layout_details.size() + shape.type.size()) / 16);
  for (const Shape& element : shape.elements) size += size_of(element);
  return size;
}

bool at_name_then(Lexer lexer, char symbol) {
  if (lexer.peek_name().empty()) return false;
  lexer.name({});
  return lexer.peek() == symbol;
}

class Parser {
 public:
  explicit Parser(Lexer lexer) : lexer_(lexer), start_(lexer.offset()) {}

  ParsedModule run() && {
    const bool has_header = lexer_.accept_word("HloModule");
    if (has_header) {
      module_.name = lexer_.name("the module's name");
      parse_attributes(module_.attributes);
    }
    parse_source_tables();
    if (!has_header && at_instruction(lexer_)) {
      parse_bare_instructions();
    } else {
      while (at_computation(lexer_) || (entry_ < 0 && !at_boundary())) parse_computation();
    }
    const bool entry_guessed = entry_ < 0 && (has_header || module_.computations.size() > 1);
    if (entry_ < 0) guess_entry(has_header);
    module_.entry = entry_;
    resolve_callees();
    name_unnamed(module_);
    if (!has_header) module_.name = "module_" + module_.computations[entry_].name;
    validate_module(module_);
    return {std::move(module_), lexer_.offset(), entry_guessed};
  }

 private:
  // Without an ENTRY so far, only these may end a module; anything else is a fault in it.
  bool at_boundary() const {
    return lexer_.at_end() || lexer_.peek_name() == "HloModule" || lexer_.peek() == '`' || lexer_.peek() == '~';
  }

  void guess_entry(bool has_header) {
    // XLA always prints ENTRY. People leave it out, but they seldom number computations or leave several uncalled.
    const std::string_view last =
        module_.computations.empty() ? "" : std::string_view(module_.computations.back().name);
    std::unordered_set<std::string_view> called;
    for (const CalleeUse& use : callee_uses_) called.insert(use.name);
    const bool leaves_uncalled = last_has_signature_ && computation_ids_.size() > called.size() + 1;
    const bool looks_printed = leaves_uncalled || to_integer(last.substr(last.rfind('.') + 1));
    const bool announces_entry = !module_.attributes.text("entry_computation_layout").empty();
    if (last.empty() || announces_entry || (has_header && looks_printed)) {
      if (!has_header) lexer_.fail_expected("a computation");
      lexer_.fail_at(start_, "this module ends at line " + std::to_string(last_line_) +
                                 " with no ENTRY computation. The dump is cut short: save or copy it again, whole");
    }
    entry_ = static_cast<int>(module_.computations.size()) - 1;
  }

  void parse_source_tables() {
    last_line_ = lexer_.line();
    SourceTables& tables = module_.sources;
    for (const auto& [title, rows] : {std::pair{"FileNames", &tables.file_names},
                                      {"FunctionNames", &tables.function_names},
                                      {"FileLocations", &tables.file_locations},
                                      {"StackFrames", &tables.stack_frames}}) {
      if (at_computation(lexer_) || !lexer_.accept_word(title)) continue;
      while (is_digit(lexer_.peek())) {
        last_line_ = lexer_.line();
        lexer_.integer({});
        rows->emplace_back(lexer_.attribute_value(title));
      }
    }
    locate_frames(tables);
  }

  std::string_view parse_attribute_name() {
    const std::string_view name = lexer_.name("an attribute such as dimensions={0}");
    lexer_.expect('=', "'=' after the attribute's name");
    return name;
  }

  void parse_attributes(Attributes& attributes) {
    while (lexer_.accept(',')) {
      const std::string_view name = parse_attribute_name();
      attributes.push_back(pool_.make(name, lexer_.attribute_value(name)));
    }
  }

  void parse_computation() {
    const size_t start = lexer_.offset();
    const bool is_entry = lexer_.accept_word("ENTRY");
    if (is_entry && entry_ >= 0) lexer_.fail_at(start, "this is the module's second ENTRY computation");
    const std::string_view name = lexer_.name("a computation");
    if (computation_ids_.contains(name)) lexer_.fail_at(start, "computation " + excerpt(name) + " is defined twice");
    last_has_signature_ = lexer_.peek() == '(';
    if (last_has_signature_) {
      lexer_.bracketed();
      if (!lexer_.accept("->")) lexer_.fail_expected("'->' and the computation's result shape");
      skip_shape(lexer_);
    }
    const int computation = parse_body(name);
    parse_attributes(module_.computations[computation].attributes);
    if (is_entry) entry_ = computation;
  }

  int parse_body(std::string_view name) {
    lexer_.expect('{', "'{' to open the computation");
    Scope scope;
    do {
      parse_instruction(scope);
    } while (lexer_.peek() != '}');
    last_line_ = lexer_.line();
    lexer_.accept('}');
    expand_async(scope);
    return close(std::move(scope), name);
  }

  void parse_bare_instructions() {
    Scope scope{.makes_parameters = true};
    do {
      parse_instruction(scope);
      scope.makes_parameters = false;
    } while (!at_boundary());
    expand_async(scope);
    entry_ = close(std::move(scope), "main");
  }

  int close(Scope scope, std::string_view name) {
    const int computation = module_.begin_computation(std::string(name));
    const int begin = module_.computations.back().begin;
    if (!name.empty()) computation_ids_.emplace(name, computation);
    std::vector<Instruction>& own = scope.instructions;
    for (Instruction& instruction : own) {
      for (int& operand : instruction.operands) operand += begin;
      instruction.computation = computation;
    }
    // One computation is often most of a module. Its list then becomes the module's, so as not to be held twice.
    std::vector<Instruction>& all = module_.instructions;
    const bool takes_over = own.size() > all.size();
    if (takes_over) all.swap(own);
    all.insert(takes_over ? all.begin() : all.end(), std::move_iterator(own.begin()), std::move_iterator(own.end()));
    Computation& closed = module_.computations.back();
    closed.end = static_cast<int>(all.size());
    closed.root = scope.root >= 0 ? begin + scope.root : closed.end - 1;
    return computation;
  }

  int add(Scope& scope, Instruction instruction) {
    if (++instruction_count_ > kMaxInstructions) {
      lexer_.fail_at(lexer_.offset(),
                     "the module has more than 2,000,000 instructions. Lower fewer layers, or a scan over them",
                     ErrorCode::kLimitExceeded);
    }
    scope.instructions.push_back(std::move(instruction));
    return static_cast<int>(scope.instructions.size()) - 1;
  }

  void parse_instruction(Scope& scope) {
    const size_t start = lexer_.offset();
    const bool is_root = lexer_.accept_word("ROOT");
    const std::string_view name = lexer_.name(scope.instructions.empty() ? "an instruction" : "an instruction or '}'");
    lexer_.expect('=', "'=' after the instruction's name");
    const int index = parse_operation(scope, name);
    if (!scope.names.emplace(name, index).second) {
      lexer_.fail_at(start, "instruction " + excerpt(name) + " is defined twice in this computation");
    }
    if (is_root && scope.root >= 0) lexer_.fail_at(start, "this is the computation's second ROOT");
    if (is_root) scope.root = index;
  }

  // What follows "name =". An operation that is nested in an operand list has no name.
  int parse_operation(Scope& scope, std::string_view name) {
    const size_t start = lexer_.offset();
    if (++depth_ > kMaxNesting) lexer_.fail_at(start, "this nests more than 256 deep", ErrorCode::kLimitExceeded);
    Instruction instruction{.name = std::string(name), .line = lexer_.line()};
    const bool has_shape = at_shape(lexer_);
    if (has_shape) instruction.shape = parse_shape(lexer_);
    if (!is_name_start(lexer_.peek())) lexer_.fail_expected(has_shape ? "an opcode" : "a shape such as f32[8,32]");
    instruction.set_opcode(lexer_.name({}));
    if (lexer_.peek() != '(') lexer_.fail_expected("'(' after the opcode");
    parse_arguments(scope, instruction);
    parse_instruction_attributes(scope, instruction, name.empty());
    if (!has_shape) infer(scope, instruction, start, "write this instruction's result shape before its opcode");
    if (is_async_sugar(instruction)) {
      count_copies(scope, instruction, start);
      scope.has_async_sugar = true;
    }
    --depth_;
    return add(scope, std::move(instruction));
  }

  void infer(const Scope& scope, Instruction& instruction, size_t offset, const char* complaint) {
    count_copies(scope, instruction, offset);
    const Shape* callee_result = result_of_callee(instruction);
    if (callee_result != nullptr) count_copy(*callee_result, offset);
    std::optional<Shape> shape = infer_shape(instruction, scope.instructions, callee_result);
    if (!shape) lexer_.fail_at(offset, complaint);
    instruction.shape = std::move(*shape);
  }

  // Null unless the instruction's first callee has been read.
  const Shape* result_of_callee(const Instruction& instruction) const {
    if (instruction.called.empty()) return nullptr;
    const CalleeUse& use = callee_uses_[instruction.called.front()];
    const auto found = computation_ids_.find(use.name);
    const int computation = found == computation_ids_.end() ? use.computation : found->second;
    return computation < 0 ? nullptr : &module_.instructions[module_.computations[computation].root].shape;
  }

  void count_copy(const Shape& shape, size_t offset) {
    copied_shape_size_ += size_of(shape);
    if (copied_shape_size_ <= kMaxCopiedShapeSize) return;
    lexer_.fail_at(offset, "too many large shapes are left to be worked out", ErrorCode::kLimitExceeded);
  }

  void count_copies(const Scope& scope, const Instruction& instruction, size_t offset) {
    for (const int operand : instruction.operands) count_copy(scope.instructions[operand].shape, offset);
  }

  void parse_arguments(Scope& scope, Instruction& instruction) {
    if (instruction.opcode == Opcode::kConstant) {
      instruction.literal = lexer_.bracketed();
      return;
    }
    lexer_.accept('(');
    if (instruction.opcode == Opcode::kParameter) {
      const int64_t number = lexer_.integer("the parameter's number");
      instruction.parameter_number = static_cast<int>(std::clamp<int64_t>(number, -1, INT32_MAX));
    } else if (lexer_.peek() != ')') {
      do {
        instruction.operands.push_back(parse_operand(scope));
      } while (lexer_.accept(','));
    }
    lexer_.expect(')', "',' or ')' in the operand list");
  }

  int parse_operand(Scope& scope) {
    Lexer before = lexer_;
    const bool has_shape = at_shape(lexer_);
    if (has_shape) skip_shape(lexer_);
    const size_t start = lexer_.offset();
    const std::string_view name = lexer_.name("an operand");
    if (lexer_.peek() == '(') {
      lexer_ = before;
      return parse_operation(scope, {});
    }
    if (scope.makes_parameters && has_shape && !scope.names.contains(name)) {
      Instruction parameter{.name = std::string(name), .opcode = Opcode::kParameter, .shape = parse_shape(before)};
      parameter.parameter_number = static_cast<int>(scope.names.size());
      scope.names.emplace(name, add(scope, std::move(parameter)));
    }
    int operand = find_instruction(scope, name, start);
    while (lexer_.accept('#')) {
      Instruction element{.opcode = Opcode::kGetTupleElement, .line = lexer_.line(), .operands = {operand}};
      element.attributes.set(attr::kTupleIndex, lexer_.integer("a tuple index"));
      infer(scope, element, start, "this tuple index is out of range");
      operand = add(scope, std::move(element));
    }
    return operand;
  }

  int find_instruction(const Scope& scope, std::string_view name, size_t offset) const {
    const auto found = scope.names.find(name);
    if (found != scope.names.end()) return found->second;
    if (lexer_.at_end()) lexer_.fail_expected("the rest of the instruction");
    lexer_.fail_at(offset, excerpt(name) + " is used here, but no instruction above it in this computation defines it");
  }

  // In an operand list, a comma may also lead to the next operand.
  bool accept_attribute_comma(bool nested) {
    if (!nested) return lexer_.accept(',');
    Lexer ahead = lexer_;
    return ahead.accept(',') && at_name_then(ahead, '=') && lexer_.accept(',');
  }

  void parse_instruction_attributes(const Scope& scope, Instruction& instruction, bool nested) {
    while (accept_attribute_comma(nested)) {
      const std::string_view name = parse_attribute_name();
      const AttributeId id = attribute_named(name);
      const auto keep = [&](std::string_view text) { instruction.attributes.push_back(pool_.make(id, name, text)); };
      if (const int place = callee_place(id); place >= 0) {
        std::vector<int> callees;
        keep(parse_callees(callees));
        std::vector<int>& called = instruction.called;
        called.insert(place == 0 ? called.begin() : called.end(), callees.begin(), callees.end());
      } else if (name == "control-predecessors") {
        keep(parse_names([&](std::string_view used, size_t offset) { find_instruction(scope, used, offset); }));
      } else {
        keep(lexer_.attribute_value(name));
      }
    }
  }

  template <class Use>
  std::string parse_names(const Use& use) {
    lexer_.expect('{', "'{' to open a list of names");
    std::string list;
    while (!lexer_.accept('}')) {
      if (!list.empty()) lexer_.expect(',', "',' or '}' in the list of names");
      if (at_shape(lexer_)) skip_shape(lexer_);
      const size_t offset = lexer_.offset();
      const std::string_view name = lexer_.name("a name");
      use(name, offset);
      list.append(list.empty() ? "%" : ", %").append(name);
    }
    return '{' + list + '}';
  }

  // Until resolve_callees, Instruction::called holds indices into callee_uses_.
  int use_callee(CalleeUse use) {
    callee_uses_.push_back(use);
    return static_cast<int>(callee_uses_.size()) - 1;
  }

  // Returns the attribute's pattern.
  std::string parse_callees(std::vector<int>& callees) {
    const auto use = [&](std::string_view name, size_t offset) { callees.push_back(use_callee({name, offset})); };
    const size_t offset = lexer_.offset();
    Lexer inside = lexer_;
    if (!inside.accept('{')) {
      use(lexer_.name("a computation's name"), offset);
    } else if (at_instruction(inside)) {
      callees.push_back(use_callee({.computation = parse_body({})}));
    } else {
      parse_names(use);
      return callee_list(callees.size());
    }
    return "%";
  }

  void expand_async(Scope& scope) {
    if (!scope.has_async_sugar) return;
    const std::vector<int> next_steps = async_next_steps(scope.instructions);
    for (int index = 0; index < std::ssize(scope.instructions); ++index) {
      Instruction& instruction = scope.instructions[index];
      if (!is_async_sugar(instruction)) continue;
      Scope wrapped;
      for (Instruction& made : expand_async_sugar(scope.instructions, index, next_steps)) add(wrapped, std::move(made));
      if (wrapped.instructions.empty()) continue;
      const int computation = close(std::move(wrapped), {});
      instruction.called = {use_callee({.computation = computation})};
      instruction.attributes.push_back({AttributeId::kCalls, "%"});
    }
  }

  void resolve_callees() {
    for (Instruction& instruction : module_.instructions) {
      for (int& callee : instruction.called) {
        const CalleeUse& use = callee_uses_[callee];
        const auto found = computation_ids_.find(use.name);
        if (found == computation_ids_.end() && use.computation < 0) {
          lexer_.fail_at(use.offset, "computation " + excerpt(use.name) +
                                         " is not defined. If this is part of a dump, save or copy it again, whole");
        }
        callee = use.computation < 0 ? found->second : use.computation;
      }
    }
  }

  Lexer lexer_;
  size_t start_;
  Module module_;
  AttributePool pool_;
  int entry_ = -1;
  int last_line_ = 0;
  int depth_ = 0;
  bool last_has_signature_ = false;
  size_t copied_shape_size_ = 0;
  size_t instruction_count_ = 0;
  std::unordered_map<std::string_view, int> computation_ids_;
  std::vector<CalleeUse> callee_uses_;
};

}  // namespace

bool at_instruction(Lexer lexer) {
  lexer.accept_word("ROOT");
  if (!at_name_then(lexer, '=')) return false;
  lexer.name({});
  lexer.accept('=');
  return at_shape(lexer) || at_name_then(lexer, '(');
}

bool at_computation(Lexer lexer) {
  const bool is_entry = lexer.accept_word("ENTRY");
  const bool has_sigil = lexer.peek() == '%';
  if (lexer.peek_name().empty()) return false;
  lexer.name({});
  if (lexer.accept('{')) return is_entry || has_sigil || at_instruction(lexer);
  if (!lexer.accept('(')) return false;
  if (is_entry || has_sigil) return true;
  if (lexer.accept(')')) return lexer.accept("->") && at_shape(lexer);
  if (!at_name_then(lexer, ':')) return false;
  lexer.name({});
  return lexer.accept(':') && at_shape(lexer);
}

ParsedModule parse_module_at(Lexer lexer) { return Parser(lexer).run(); }

Module parse_module(std::string_view text) {
  ParsedModule parsed = parse_module_at(Lexer(text));
  if (parsed.end < text.size()) Lexer(text).fail_at(parsed.end, "expected a computation or the end of the text");
  return std::move(parsed.module);
}

}  // namespace hlorank
