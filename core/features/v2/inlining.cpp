#include "features/v2/inlining.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "compiled/timeline.hpp"
#include "features/v2/operation.hpp"
#include "features/v2/signature.hpp"
#include "ir/calls.hpp"
#include "ir/storage.hpp"
#include "ir/trip_count.hpp"

namespace hlorank::v2 {
namespace {

// Calls within calls can multiply a program. Past this, each computation is inlined once, and stands for all its runs.
constexpr double kMostInlined = 2e6;

// An array, or a tuple of further references.
struct Reference {
  int value = -1;
  int first = 0;
  int count = 0;
};

struct Scope {
  int caller = -1;  // A site.
  double runs = 1;
  int kernel = -1;
};

bool runs_its_callees(const Instruction& instruction) {
  return instruction.is(Opcode::kCall, Opcode::kFusion, Opcode::kWhile, Opcode::kConditional, Opcode::kAsyncStart);
}

class Inliner {
 public:
  Inliner(const Module& module, Lowered& lowered)
      : module_(module),
        lowered_(lowered),
        flow_(lowered.flow),
        signature_(signature_of(module)),
        made_(module.instructions.size()) {}

  std::vector<StatedSharding> run() {
    flow_.values.reserve(module_.instructions.size() + (module_.instructions.size() / 8));
    count_runs();
    const Computation& entry = module_.computations[module_.entry];
    std::vector<int> arrays;
    flatten(call(module_.entry, {}, {}), arrays);
    for (size_t place = 0; place < arrays.size(); ++place) {
      Value result = shaped_like(flow_[arrays[place]], Kind::kResult);
      result.site = add_site(entry.root, {});
      result.runs = 1;
      result.kernel = -1;
      if (place < signature_.results.size()) {
        state(result, signature_.results[place]);
        result.number = signature_.results[place].overwrites;
      }
      result.is_donated = result.number >= 0;
      flow_.add(result, {{whole(flow_, arrays[place])}});
    }
    if (!opaque_.empty()) {
      std::string names;
      for (const std::string& name : opaque_) names += (names.empty() ? "" : ", ") + name;
      lowered_.warnings.push_back("These are not modelled, and count only for their bytes: " + names + ".");
    }
    return std::move(shardings_);
  }

 private:
  double repeats_of(const Instruction& instruction) const {
    if (instruction.is(Opcode::kConditional)) return 1.0 / static_cast<double>(instruction.called.size());
    if (!instruction.is(Opcode::kWhile)) return 1;
    const int64_t trips = trip_count_of(module_, instruction);
    return trips < 0 ? 1 : static_cast<double>(trips);
  }

  void count_runs() {
    std::vector<double> sites(module_.computations.size());
    all_runs_.resize(sites.size());
    sites[module_.entry] = all_runs_[module_.entry] = 1;
    double inlined = 0;
    const std::vector<int> order = callees_first(module_);
    for (const int computation : std::views::reverse(order)) {
      const Computation& body = module_.computations[computation];
      inlined += sites[computation] * (body.end - body.begin);
      for (int index = body.begin; sites[computation] > 0 && index < body.end; ++index) {
        const Instruction& instruction = module_.instructions[index];
        if (!runs_its_callees(instruction)) continue;
        for (const int callee : instruction.called) {
          sites[callee] += sites[computation];
          all_runs_[callee] += all_runs_[computation] * repeats_of(instruction);
        }
        if (instruction.is(Opcode::kWhile) && trip_count_of(module_, instruction) < 0) {
          lowered_.warnings.push_back("The loop " + excerpt(instruction.name) +
                                      " has no known count, and counts once.");
        }
      }
    }
    if (inlined <= std::max(kMostInlined / 8, std::min(kMostInlined, 16.0 * std::ssize(module_.instructions)))) return;
    was_inlined_.resize(sites.size());
    lowered_.warnings.emplace_back(
        "The program is too large with its calls inlined, so each computation is modelled at its first call only, and "
        "counts for all its runs.");
  }

  int add_site(int instruction, const Scope& scope) {
    lowered_.sites.push_back({instruction, scope.caller});
    return static_cast<int>(lowered_.sites.size()) - 1;
  }

  Reference tuple(const std::vector<Reference>& elements) {
    elements_.insert(elements_.end(), elements.begin(), elements.end());
    return {.first = static_cast<int>(elements_.size() - elements.size()), .count = static_cast<int>(elements.size())};
  }

  void flatten(Reference reference, std::vector<int>& arrays) const {
    if (reference.value >= 0) arrays.push_back(reference.value);
    for (int place = 0; place < reference.count; ++place) flatten(elements_[reference.first + place], arrays);
  }

  std::vector<int> arrays_in(const std::vector<Reference>& references) const {
    std::vector<int> arrays;
    for (const Reference& reference : references) flatten(reference, arrays);
    return arrays;
  }

  // `make(shape, place)` gives the value of each array of the shape.
  template <class Make>
  Reference build(const Shape& shape, int& place, const Make& make) {
    if (!shape.is_tuple()) return {make(shape, place++)};
    std::vector<Reference> elements;
    elements.reserve(shape.elements.size());
    for (const Shape& element : shape.elements) elements.push_back(build(element, place, make));
    return tuple(elements);
  }

  template <class Make>
  Reference build(const Shape& shape, const Make& make) {
    int place = 0;
    return build(shape, place, make);
  }

  int add(Value value, const Shape& shape, int site, const Scope& scope, std::span<const Edge> edges = {}) {
    value.site = site;
    value.runs = scope.runs;
    value.kernel = scope.kernel;
    if (lowered_.is_compiled) place(value, shape);
    return flow_.add(value, edges);
  }

  static void place(Value& value, const Shape& shape) {
    if (shape.layout_details.empty()) return;
    const Storage storage = storage_of(shape);
    if (!storage.tiles.empty() && storage.tiles[0].size() == 2) {
      value.tile_rows = static_cast<uint8_t>(std::clamp<int64_t>(storage.tiles[0][0], 1, 128));
    }
    if (storage.element_bits > 8) value.bits = static_cast<uint8_t>(std::min(storage.element_bits, 128));
    value.is_fast = storage.memory_space != 0;
  }

  static void state(Value& value, const Signature::Array& array) {
    if (!array.stated) return;
    value.layout = layout_from(value, array.stated->minor_to_major);
    value.is_fixed = true;
    place(value, *array.stated);
  }

  // No edge if the two are not alike, as in a program that is not well typed.
  Edge passing(int source, const Value& user) const {
    Edge edge = whole(flow_, source);
    if (flow_[source].rank != user.rank) edge.to = Axes::unmapped(flow_[source].rank);
    return edge;
  }

  // A value of this kind for each array, from the same array of each of the sources.
  Reference pass(Kind kind, const Shape& shape, const std::vector<Reference>& sources, int site, const Scope& scope) {
    std::vector<std::vector<int>> arrays;
    arrays.reserve(sources.size());
    for (const Reference& source : sources) arrays.push_back(arrays_in({source}));
    return build(shape, [&](const Shape& array, int place) {
      Value value = array_of(array, kind);
      std::vector<Edge> edges;
      for (const std::vector<int>& list : arrays) {
        if (place < std::ssize(list)) edges.push_back(passing(list[place], value));
      }
      const bool is_alike = edges.size() == 1 && edges[0].to.size() == value.rank &&
                            std::ranges::equal(flow_[edges[0].source].result_sizes(), value.result_sizes());
      if (value.is(Kind::kView, Kind::kPin) && !is_alike) value.kind = Kind::kCustom;
      value.is_fixed = value.is(Kind::kPin);
      return add(value, array, site, scope, edges);
    });
  }

  Reference call(int computation, const std::vector<Reference>& arguments, Scope scope) {
    const Computation& body = module_.computations[computation];
    if (!was_inlined_.empty()) {
      if (was_inlined_[computation]) return already_counted(body, arguments, scope);
      was_inlined_[computation] = true;
      scope.runs = all_runs_[computation];
    }
    std::vector<Reference> operands;
    for (int index = body.begin; index < body.end; ++index) {
      const Instruction& instruction = module_.instructions[index];
      const int number = instruction.parameter_number;
      operands.clear();
      for (const int operand : instruction.operands) operands.push_back(made_[operand]);
      const int first_new = flow_.size();
      if (number >= 0 && number < std::ssize(arguments)) {
        made_[index] = arguments[number];
      } else {
        made_[index] = make(index, operands, scope);
        if (instruction.attributes.has(attr::kSharding)) note_sharding(instruction, made_[index], first_new);
      }
    }
    return made_[body.root];
  }

  std::vector<Edge> merely_needing(const std::vector<Reference>& references) const {
    std::vector<Edge> edges;
    for (const int source : arrays_in(references)) {
      edges.push_back({source, Axes::unmapped(flow_[source].rank), flow_[source].bits});
    }
    return edges;
  }

  // TpuGraphs drops the index, so an element needs all of its tuple. One value does that for all the elements.
  Reference unknown_element(int index, Reference whole_tuple, const Scope& scope) {
    const Instruction& element = module_.instructions[index];
    const Instruction& holder = module_.instructions[element.operands[0]];
    const int site = add_site(index, scope);
    if (holder.is(Opcode::kParameter) && holder.computation == module_.entry) return argument(element, site, scope);
    const auto [known, is_new] = gates_.try_emplace({whole_tuple.value, whole_tuple.first});
    if (is_new) known->second = add({.kind = Kind::kCarry}, {}, site, scope, merely_needing({whole_tuple}));
    return pass(Kind::kCarry, element.shape, {{known->second}}, site, scope);
  }

  Reference already_counted(const Computation& body, const std::vector<Reference>& arguments, const Scope& scope) {
    const int site = add_site(body.root, scope);
    const std::vector<Edge> edges = merely_needing(arguments);
    return build(module_.instructions[body.root].shape, [&](const Shape& array, int place) {
      return add(array_of(array, Kind::kCarry), array, site, scope,
                 std::span(edges).first(place > 0 ? 0 : edges.size()));
    });
  }

  void note_sharding(const Instruction& instruction, Reference made, int first_new) {
    const Sharding& sharding = instruction.get(attr::kSharding);
    const std::vector<int> arrays = arrays_in({made});
    for (size_t place = 0; place < arrays.size(); ++place) {
      const Sharding& own = place < sharding.elements.size() ? sharding.elements[place] : sharding;
      const bool is_tiled = own.kind == Sharding::Kind::kTiled;
      if (arrays[place] < first_new || (!is_tiled && own.kind != Sharding::Kind::kReplicated)) continue;
      shardings_.push_back({arrays[place], is_tiled ? own.tiles : Dims(), own.replicas});
    }
  }

  Reference make(int index, const std::vector<Reference>& operands, const Scope& scope) {
    const Instruction& instruction = module_.instructions[index];
    const Reference first = operands.empty() ? Reference() : operands[0];
    if (instruction.is(Opcode::kTuple)) return tuple(operands);
    if (instruction.is(Opcode::kGetTupleElement)) {
      const int64_t place = instruction.get(attr::kTupleIndex);
      if (place >= 0 && place < first.count) return elements_[first.first + place];
      if (!operands.empty()) return unknown_element(index, first, scope);
    }
    if (instruction.is(Opcode::kAddDependency, Opcode::kDomain, Opcode::kAsyncUpdate) && !operands.empty())
      return first;
    if (instruction.is(Opcode::kAsyncDone) && !operands.empty()) {
      const bool is_whole = first.count > 1 && module_.instructions[instruction.operands[0]].shape.elements.size() > 1;
      return is_whole ? elements_[first.first + 1] : first;
    }
    // The work of the others is at their end, which has the result's shape.
    if (instruction.has(Trait::kStart) && !instruction.is(Opcode::kAsyncStart)) return tuple(operands);

    const int site = add_site(index, scope);
    const Reference result = result_of(index, operands, site, scope);
    if (!instruction.is(Opcode::kAsyncStart) || instruction.shape.elements.size() < 2) return result;
    // A loop may carry the whole of a start into its next trip: the operands, the result and a context.
    std::vector<Reference> parts = {tuple(operands), result};
    for (const Shape& context : std::span(instruction.shape.elements).subspan(2)) {
      parts.push_back(pass(Kind::kConstant, context, {}, site, scope));
    }
    return tuple(parts);
  }

  Reference result_of(int index, const std::vector<Reference>& operands, int site, const Scope& scope) {
    const Instruction& instruction = module_.instructions[index];
    const Reference first = operands.empty() ? Reference() : operands[0];
    const Scope inner = {site, scope.runs * repeats_of(instruction), scope.kernel};
    if (instruction.is(Opcode::kParameter)) return argument(instruction, site, scope);
    if (instruction.is(Opcode::kOptBarrier)) return pass(Kind::kCarry, instruction.shape, {first}, site, scope);
    if (!instruction.called.empty()) {
      if (instruction.is(Opcode::kCall)) return call(instruction.called[0], operands, inner);
      if (instruction.is(Opcode::kWhile)) return loop(instruction, first, site, scope, inner);
      if (instruction.is(Opcode::kConditional)) return branches(instruction, operands, site, scope, inner);
    }
    if (!lowered_.is_compiled || scope.kernel >= 0) return compute(index, operands, site, scope);

    if (instruction.is(Opcode::kCopyDone)) return pass(Kind::kMove, instruction.shape, {first}, site, scope);
    if (const Instruction* slice = fetched_slice(instruction))
      return pass(Kind::kMove, slice->shape, {first}, site, scope);
    if (instruction.get(attr::kCustomCallTarget) == "ConcatBitcast" && first.value >= 0) {
      const std::span<const Edge> piece = flow_.operands(first.value);
      return pass(Kind::kMove, instruction.shape, {{piece.empty() ? first.value : piece[0].source}}, site, scope);
    }
    if (is_bookkeeping(instruction)) return compute(index, operands, site, scope);
    const Scope kernel = {scope.caller, scope.runs, index};
    const Reference made = compute(index, operands, site, kernel);
    const bool wraps = instruction.is(Opcode::kAsyncStart) && instruction.shape.elements.size() > 1;
    return pass(Kind::kStore, wraps ? instruction.shape.elements[1] : instruction.shape, {made}, site, kernel);
  }

  const Instruction* fetched_slice(const Instruction& start) const {
    if (!start.is(Opcode::kAsyncStart) || start.called.empty()) return nullptr;
    const Instruction& root = module_.instructions[module_.computations[start.called[0]].root];
    return root.is(Opcode::kSlice, Opcode::kDynamicSlice) ? &root : nullptr;
  }

  Reference argument(const Instruction& parameter, int site, const Scope& scope) {
    const int number = parameter.parameter_number;
    const bool is_listed = parameter.computation == module_.entry && number >= 0;
    return build(parameter.shape, [&](const Shape& array, int place) {
      Value value = array_of(array, Kind::kArgument);
      if (is_listed && place < std::ssize(signature_.parameters[number])) {
        value.number = parameter.shape.is_tuple() ? -1 : number;
        value.is_donated = signature_.donated[number];
        state(value, signature_.parameters[number][place]);
      }
      return add(value, array, site, scope);
    });
  }

  Reference loop(const Instruction& instruction, Reference start, int site, const Scope& scope, const Scope& inner) {
    const Reference state = pass(Kind::kCarry, instruction.shape, {start, start}, site, scope);
    const std::vector<int> carried = arrays_in({state});
    const std::vector<int> next = arrays_in({call(instruction.called[0], {state}, inner)});
    for (size_t place = 0; place < std::min(carried.size(), next.size()); ++place) {
      Value& carry = flow_[carried[place]];
      if (carry.edge_count != 2) continue;
      carry.work = repeats_of(instruction);
      flow_.edges[carry.first_edge + 1] = passing(next[place], carry);
      if (next[place] == carried[place]) carry.edge_count = 1;
    }
    return state;
  }

  Reference branches(const Instruction& instruction, const std::vector<Reference>& operands, int site,
                     const Scope& scope, const Scope& inner) {
    std::vector<Reference> results;
    for (size_t branch = 0; branch < instruction.called.size() && branch + 1 < operands.size(); ++branch) {
      const Shape& shape = module_.instructions[instruction.operands[branch + 1]].shape;
      const Reference argument = pass(Kind::kCarry, shape, {operands[branch + 1]}, site, inner);
      results.push_back(call(instruction.called[branch], {argument}, inner));
    }
    return pass(Kind::kCarry, instruction.shape, results, site, scope);
  }

  Reference compute(int index, const std::vector<Reference>& operands, int site, const Scope& scope) {
    const Instruction& instruction = module_.instructions[index];
    if (instruction.is(Opcode::kFusion, Opcode::kAsyncStart) && !instruction.called.empty()) {
      return call(instruction.called[0], operands, {site, scope.runs, scope.kernel});
    }
    if (operands.empty() && (is_bookkeeping(instruction) || !instruction.is(Opcode::kIota, Opcode::kCustomCall))) {
      return build(instruction.shape, [&](const Shape& array, int /*place*/) {
        Value constant = array_of(array, Kind::kConstant);
        constant.signature = hash_with(fnv1a(instruction.literal), array.rank() > 0 ? index : 0);
        return add(constant, array, site, scope);
      });
    }
    const std::string& target = instruction.get(attr::kCustomCallTarget);
    if (target == "LayoutConstraint") return pass(Kind::kPin, instruction.shape, operands, site, scope);
    const bool to_local = target == "SPMDFullToShardShape" || target == "xla.sdy.GlobalToLocalShape";
    if (to_local || target == "SPMDShardToFullShape" || target == "xla.sdy.LocalToGlobalShape") {
      return cross_manual_border(instruction, operands, to_local, site, scope);
    }
    static const std::set<std::string_view> annotations = {"Sharding",
                                                           "xla.sdy.FuncResultSharding",
                                                           "xla.sdy.PropagationBarrier",
                                                           "annotate_device_placement",
                                                           "MoveToHost",
                                                           "MoveToDevice",
                                                           "AssumeGatherIndicesInBound",
                                                           "GatherScatterIndicesBitpacked"};
    if (annotations.contains(target)) return pass(Kind::kView, instruction.shape, {tuple(operands)}, site, scope);
    return operate(index, arrays_in(operands), site, scope);
  }

  Reference cross_manual_border(const Instruction& instruction, const std::vector<Reference>& operands, bool to_local,
                                int site, const Scope& scope) {
    const std::vector<int> sources = arrays_in(operands);
    return build(instruction.shape, [&](const Shape& array, int place) {
      Value value = array_of(array, Kind::kView);
      if (place >= std::ssize(sources) || flow_[sources[place]].rank != value.rank) {
        return add(array_of(array, Kind::kConstant), array, site, scope);
      }
      const Value& source = flow_[sources[place]];
      Dims tiles;
      for (int axis = 0; axis < value.rank; ++axis) {
        const auto [local, global] = std::minmax({source.sizes[axis], value.sizes[axis]});
        tiles.push_back(global / std::max(local, 1U));
        value.sizes[axis] = global;
      }
      shardings_.push_back({flow_.size(), tiles, 1, to_local ? Border::kToLocal : Border::kToGlobal});
      return add(value, array, site, scope, {{whole(flow_, sources[place])}});
    });
  }

  Reference operate(int index, std::vector<int> sources, int site, const Scope& scope) {
    const Instruction& instruction = module_.instructions[index];
    const std::vector<Shape>& constraints = instruction.get(attr::kOperandLayoutConstraints);
    const bool is_constrained = !lowered_.is_compiled && instruction.attributes.has(attr::kOperandLayoutConstraints);
    for (size_t place = 0; is_constrained && place < std::min(constraints.size(), sources.size()); ++place) {
      sources[place] = pass(Kind::kPin, constraints[place], {{sources[place]}}, site, scope).value;
      if (sources[place] < 0) sources.resize(place);
    }
    const bool is_done = instruction.has(Trait::kDone) && instruction.operands.size() == 1;
    const int described = is_done ? instruction.operands[0] : index;
    const bool one_each = instruction.has(Trait::kCollective) && instruction.shape.elements.size() == sources.size();
    int first = -1;
    return build(instruction.shape, [&](const Shape& array, int place) {
      if (place > 0 && !one_each) {
        Value twin = array_of(array, Kind::kTwin);
        twin.is_fixed = is_constrained;
        twin.signature = place;
        return add(twin, array, site, scope, {{passing(first, twin)}});
      }
      std::vector<Edge> edges;
      for (const int source : one_each ? std::span(sources).subspan(place, 1) : sources) {
        edges.push_back(whole(flow_, source));
      }
      Value value = operation_of(module_, described, array, flow_, edges);
      if (one_each) value.work /= static_cast<double>(sources.size());
      value.is_fixed = is_constrained;
      if (value.is(Kind::kCustom) && value.rank > 0 && !is_bookkeeping(instruction)) {
        const std::string& target = instruction.get(attr::kCustomCallTarget);
        opaque_.insert(excerpt(target.empty() ? instruction.opcode_name() : target));
      }
      return first = add(value, array, site, scope, edges);
    });
  }

  const Module& module_;
  Lowered& lowered_;
  Flow& flow_;
  Signature signature_;
  std::vector<Reference> made_;  // By instruction, in the latest call of its computation.
  std::vector<Reference> elements_;
  std::map<std::pair<int, int>, int> gates_;  // By a tuple's reference: the value that its unknown elements read.
  std::vector<double> all_runs_;              // By computation.
  std::vector<bool> was_inlined_;             // By computation, if each is inlined only once.
  std::vector<StatedSharding> shardings_;
  std::set<std::string> opaque_;
};

}  // namespace

std::vector<StatedSharding> inline_calls(const Module& module, Lowered& lowered) {
  return Inliner(module, lowered).run();
}

}  // namespace hlorank::v2
