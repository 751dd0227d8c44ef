#include "features/v1/links.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <span>
#include <tuple>

#include "features/v1/layouts.hpp"
#include "features/v1/opcodes.hpp"
#include "ir/trip_count.hpp"

namespace hlorank::v1 {
namespace {

constexpr size_t kMaxSources = 3;  // A residual stream has every earlier block as a source; only the nearest matter.
constexpr int kMaxCallDepth = 48;
constexpr int kMaxTupleDepth = 8;
constexpr double kUnknownTrips = 10;
constexpr double kMaxExecutions = 1e12;

struct Source {
  int instruction = 0;
  float executions = 1;
  Chain chain;
  bool generated = false;
};

// Where a value's layout may come from.
struct Value {
  std::array<Source, kMaxSources> sources;
  size_t count = 0;
  int instruction = -1;  // The last one that it passed through and that has its shape.
  const std::vector<Value>* elements = nullptr;

  std::span<Source> all() { return {sources.data(), count}; }
  std::span<const Source> all() const { return {sources.data(), count}; }
};

void count_up(uint8_t& counter) { counter = static_cast<uint8_t>(std::min(counter + 1, 15)); }

// A broadcast takes whatever layout its companions have, so it counts only where there is nothing else.
void add_source(Value& value, const Source& source) {
  if (value.count > 0 && value.sources[0].generated != source.generated) {
    if (source.generated) return;
    value.count = 0;
  }
  for (Source& known : value.all()) {
    if (known.instruction != source.instruction || known.chain.source_dims != source.chain.source_dims) continue;
    if (source.chain.steps > known.chain.steps) known = source;
    return;
  }
  if (value.count < (source.generated ? 1 : kMaxSources)) {
    value.sources[value.count++] = source;
    return;
  }
  Source& farthest = *std::ranges::max_element(value.all(), {}, [](const Source& s) { return s.chain.steps; });
  if (source.chain.steps < farthest.chain.steps) farthest = source;
}

// Interprets the program once for each call site, with sources in place of data.
class Tracer {
 public:
  explicit Tracer(const Program& program)
      : module_(program.module),
        configurable_(module_.instructions.size()),
        executions_(module_.computations.size()),
        work_left_(8 * module_.instructions.size() + 500000) {
    for (const int instruction : program.configurable) configurable_[instruction] = true;
    infos_.reserve(module_.instructions.size());
    for (const Instruction& instruction : module_.instructions) infos_.push_back(info_of(instruction));
  }

  Dataflow trace() {
    if (module_.computations.empty()) return {};
    leave_program(run(module_.entry, {}, {}), 0);
    for (size_t computation = module_.computations.size(); computation-- > 0;) {
      const Computation& body = module_.computations[computation];
      const auto end = configurable_.begin() + body.end;
      if (executions_[computation] == 0 && std::find(configurable_.begin() + body.begin, end, true) != end) {
        run(static_cast<int>(computation), {}, {});
      }
    }
    Dataflow flow{.executions = std::move(executions_)};
    for (const auto& [key, link] : links_) flow.links.push_back(link);
    return flow;
  }

 private:
  struct Context {
    double executions = 1;
    int depth = 0;
    bool record = true;  // Off in the first pass over a loop's body, which only finds what the loop carries.
  };

  static OpcodeInfo info_of(const Instruction& instruction) {
    OpcodeInfo info = opcode_info(instruction.opcode);
    if (instruction.opcode != Opcode::kCustomCall) return info;
    const std::string_view target = instruction.attributes.text(attr::kCustomCallTarget);
    if (target.find("Shard") != std::string_view::npos || target == "\"LayoutConstraint\"") {
      info.flow = Flow::kForward;
    }
    return info;
  }

  const Shape& shape_of(int instruction) const { return module_.instructions[instruction].shape; }

  Value fresh(int index, const Context& context) const {
    Value value{.instruction = index};
    if (!has_layout(shape_of(index))) return value;
    add_source(value, {.instruction = index,
                       .executions = static_cast<float>(context.executions),
                       .chain = {.source_dims = ascending(shape_of(index).rank())},
                       .generated = infos_[index].family == Family::kGenerated});
    return value;
  }

  void record(const Value& value, int consumer, int port, const Context& context) {
    if (!context.record) return;
    const bool pinnable = port != Link::kResult && port < kTensorsPerNode - 1 && configurable_[consumer];
    for (const Source& source : value.all()) {
      if (!pinnable && !configurable_[source.instruction]) continue;
      Link& link = links_[{consumer, port, source.instruction, source.chain.source_dims}];
      // A copy between a loop and its outside can be made outside.
      const double executions = link.executions + std::min<double>(context.executions, source.executions);
      link = {consumer, port, source.instruction, source.chain, executions};
    }
  }

  void leave_program(const Value& value, int depth) {
    if (value.count > 0) record(value, value.instruction, Link::kResult, {});
    if (value.elements == nullptr || depth == kMaxTupleDepth || !spend(value.elements->size())) return;
    for (const Value& element : *value.elements) leave_program(element, depth + 1);
  }

  bool spend(size_t work) {
    if (work > work_left_) return false;
    work_left_ -= work;
    return true;
  }

  Value tuple_of(std::vector<Value> elements) { return {.elements = &tuples_.emplace_back(std::move(elements))}; }

  Value either(Value first, const Value& second, bool carried, int depth = 0) {
    for (Source source : second.all()) {
      if (first.instruction < 0) first.instruction = second.instruction;
      if (shape_of(first.instruction).rank() != source.chain.source_dims.size()) continue;
      source.chain.crosses_loop |= carried && std::ranges::none_of(first.all(), [&](const Source& known) {
                                     return known.instruction == source.instruction;
                                   });
      add_source(first, source);
    }
    if (first.elements == nullptr) first.elements = second.elements;
    if (second.elements == nullptr || first.elements == second.elements || depth == kMaxTupleDepth ||
        first.elements->size() != second.elements->size() || !spend(first.elements->size())) {
      return first;
    }
    std::vector<Value> elements = *first.elements;
    for (size_t i = 0; i < elements.size(); ++i)
      elements[i] = either(elements[i], (*second.elements)[i], carried, depth + 1);
    return tuple_of(std::move(elements));
  }

  // TpuGraphs arrays keep no tuple index, but an element may be the only one of its shape.
  const Value* element_of(const Value& tuple, int index) {
    if (tuple.elements == nullptr) return nullptr;
    const int64_t place = module_.instructions[index].get(attr::kTupleIndex);
    if (place >= 0)
      return place < std::ssize(*tuple.elements) ? &(*tuple.elements)[static_cast<size_t>(place)] : nullptr;
    if (!has_layout(shape_of(index)) || !spend(tuple.elements->size() / 16)) return nullptr;
    const Value* match = nullptr;
    for (const Value& element : *tuple.elements) {
      if (element.instruction < 0 || shape_of(element.instruction).dims != shape_of(index).dims) continue;
      if (match != nullptr) return nullptr;
      match = &element;
    }
    return match;
  }

  Value pass_through(int index, const Shape& shape, std::span<const Value> operands) const {
    const Flow flow = infos_[index].flow;
    const Dims order = flow == Flow::kTranspose ? module_.instructions[index].get(attr::kDimensions) : Dims{};
    Value value{.instruction = shape_of(index).is_tuple() && !operands.empty() ? operands[0].instruction : index};
    if (flow == Flow::kTranspose && !is_permutation(order, shape.rank())) return value;
    for (const Value& operand : operands) {
      for (Source source : operand.all()) {
        Chain& chain = source.chain;
        if (chain.source_dims.size() != shape.rank()) continue;
        count_up(flow == Flow::kTranspose ? chain.transposes : chain.steps);
        if (flow == Flow::kCostly) count_up(chain.costly_steps);
        if (flow == Flow::kResize) count_up(chain.resizes);
        if (flow == Flow::kTranspose) {
          Layout moved;
          for (const int64_t dimension : order) moved.push_back(chain.source_dims[static_cast<int>(dimension)]);
          chain.source_dims = moved;
        }
        add_source(value, source);
      }
    }
    return value;
  }

  Value run_loop(int index, const Value& initial, Context context) {
    const int body = module_.instructions[index].called[0];
    const int64_t trips = trip_count_of(module_, module_.instructions[index]);
    context.executions = std::min(
        kMaxExecutions, context.executions * (trips < 0 ? kUnknownTrips : std::max(1.0, static_cast<double>(trips))));
    const Value once = run(body, {&initial, 1}, {context.executions, context.depth, false});
    if (!context.record) return once;
    const Value carried = either(initial, once, true);
    return run(body, {&carried, 1}, context);
  }

  // Calls can multiply a program's size without bound, so past a budget they are not entered.
  bool may_enter(const Instruction& instruction, const Context& context) {
    size_t work = 0;
    for (const int callee : instruction.called)
      work += module_.computations[callee].end - module_.computations[callee].begin;
    return !instruction.called.empty() && context.depth < kMaxCallDepth && spend(work);
  }

  Value evaluate(int index, std::span<const Value> operands, const Context& context) {
    const Instruction& instruction = module_.instructions[index];
    const Context inner{context.executions, context.depth + 1, context.record};
    const Flow flow = operands.empty() || configurable_[index] ? Flow::kStops : infos_[index].flow;
    switch (flow) {
      case Flow::kStops:
        break;
      case Flow::kForward:
        return operands[0];
      case Flow::kTuple:
        return tuple_of({operands.begin(), operands.end()});
      case Flow::kElement: {
        const Value* element = element_of(operands[0], index);
        return element != nullptr && (element->count > 0 || element->elements != nullptr) ? *element
                                                                                          : fresh(index, context);
      }
      case Flow::kCall:
        if (may_enter(instruction, context)) return run(instruction.called[0], operands, inner);
        break;
      case Flow::kWhile:
        if (may_enter(instruction, context)) return run_loop(index, operands[0], inner);
        break;
      case Flow::kConditional: {
        if (operands.size() <= instruction.called.size() || !may_enter(instruction, context)) break;
        Value result;
        for (size_t branch = 0; branch < instruction.called.size(); ++branch) {
          result = either(result, run(instruction.called[branch], operands.subspan(branch + 1, 1), inner), false);
        }
        return result;
      }
      default: {
        if (!instruction.shape.is_tuple()) {
          const Value value = pass_through(index, instruction.shape, operands);
          if (value.count > 0) return value;
          break;
        }
        // Sorts and collectives map each operand to its own element.
        std::vector<Value> elements;
        for (size_t i = 0; i < std::min(operands.size(), instruction.shape.elements.size()); ++i) {
          elements.push_back(pass_through(index, instruction.shape.elements[i], operands.subspan(i, 1)));
        }
        return tuple_of(std::move(elements));
      }
    }
    for (size_t port = 0; port < operands.size(); ++port) {
      const Shape& operand = shape_of(instruction.operands[port]);
      if (operands[port].count == 0 || operands[port].sources[0].chain.source_dims.size() != operand.rank()) continue;
      record(operands[port], index, static_cast<int>(port), context);
    }
    return fresh(index, context);
  }

  Value run(int computation, std::span<const Value> arguments, const Context& context) {
    const Computation& body = module_.computations[computation];
    if (context.record)
      executions_[computation] = std::min(kMaxExecutions, executions_[computation] + context.executions);
    if (body.begin == body.end) return {};
    std::vector<Value> values(body.end - body.begin);
    std::vector<Value> operands;
    for (int index = body.begin; index < body.end; ++index) {
      const Instruction& instruction = module_.instructions[index];
      const auto number = static_cast<size_t>(instruction.parameter_number);
      if (infos_[index].flow == Flow::kStops && infos_[index].family == Family::kParameter &&
          number < arguments.size() && (arguments[number].count > 0 || arguments[number].elements != nullptr)) {
        values[index - body.begin] = arguments[number];
        continue;
      }
      operands.clear();
      for (const int operand : instruction.operands) {
        operands.push_back(operand >= body.begin && operand < index ? values[operand - body.begin] : Value{});
      }
      values[index - body.begin] = evaluate(index, operands, context);
    }
    return values[body.root - body.begin];
  }

  const Module& module_;
  std::vector<bool> configurable_;
  std::vector<OpcodeInfo> infos_;
  std::vector<double> executions_;
  size_t work_left_;
  std::deque<std::vector<Value>> tuples_;
  std::map<std::tuple<int, int, int, Layout>, Link> links_;
};

}  // namespace

Dataflow trace_dataflow(const Program& program) { return Tracer(program).trace(); }

}  // namespace hlorank::v1
