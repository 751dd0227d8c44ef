// A forecast, in the terms of the user's program.

#include <algorithm>
#include <utility>

#include "features/v2/kernel_tally.hpp"
#include "features/v2/memory.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/respacing.hpp"
#include "model/v2/problem.hpp"

namespace hlorank::v2 {
namespace {

class Accountant {
 public:
  Accountant(const Module& module, const Lowered& lowered, const Forecast& forecast)
      : module_(module),
        lowered_(lowered),
        forecast_(forecast),
        flow_(forecast.copied.flow),
        charge_of_(flow_.size(), -1),
        own_charge_(lowered.sites.size(), -1) {}

  Account run(const Chip& chip) {
    account_.charges.reserve(lowered_.sites.size() + (lowered_.sites.size() / 8));
    for (const Site& site : lowered_.sites) account_.sites.push_back({site.instruction, site.caller});
    account_.warnings = lowered_.warnings;
    if (lowered_.is_rewritten) {
      account_.warnings.emplace_back(
          "Results may overwrite arguments, which TpuGraphs does not record, so the peak of memory may be too high.");
    }
    for (int index = 0; index < flow_.size(); ++index) add_value(index);
    const Doubts doubts = {forecast_.margins, forecast_.fusion};
    Tallier tallier(flow_, doubts, chip);
    for (size_t place = 0; const Fused& kernel : forecast_.kernels) add_kernel(place++, tallier.count(kernel));
    if (lowered_.is_compiled) return std::move(account_);
    for (int index = 0; index < lowered_.flow.size(); ++index) add_if_simplified_away(index);
    add_copies();
    add_memory();
    return std::move(account_);
  }

 private:
  int instruction_of(const Value& value) const { return lowered_.sites[value.site].instruction; }

  std::string_view added_as(const Value& value) const {
    if (lowered_.is_compiled) return {};
    if (value.is(Kind::kCopy)) return "copy";
    if (!value.is(Kind::kCollective) || module_.instructions[instruction_of(value)].has(Trait::kCollective)) return {};
    return has_trait(value.opcode, Trait::kCollective) ? name_of(value.opcode) : "collective";
  }

  std::string type_of(const Value& value) const {
    const Shape& written = module_.instructions[instruction_of(value)].shape;
    const auto fits = [&](const Shape& array) { return !array.is_tuple() && array.element_bits() <= value.bits; };
    if (fits(written)) return written.type;
    const auto element = std::ranges::find(written.elements, value.bits, &Shape::element_bits);
    if (element != written.elements.end()) return element->type;
    return value.is_float && value.bits == 16 ? "bf16" : (value.is_float ? "f" : "s") + std::to_string(value.bits);
  }

  Tensor tensor_of(const Value& value, const Layout& layout) const {
    Shape shape{.type = type_of(value), .dims = Dims(value.full_rank, 1)};
    for (int axis = 0; axis < value.rank; ++axis) shape.dims[value.dimensions[axis]] = as_written(value).sizes[axis];
    shape.minor_to_major = dimensions_in_order(value, layout);
    if (value.rank > 1 || layout.unit_lane) {
      shape.layout_details = "T(" + std::to_string(static_cast<int>(tile_rows_of(value, layout, value.bits))) + ",128)";
    }
    return {std::move(shape), as_written(value).elements() * value.bits / 8, padded_bytes(value, layout, value.bits)};
  }

  void add_value(int index) {
    const Value& value = flow_[index];
    const bool is_in_kernel = value.kernel >= 0;
    if (value.is(Kind::kResult, Kind::kCarry) || (lowered_.is_compiled && !value.is(Kind::kStore) && is_in_kernel))
      return;
    Charge charge{.site = value.site,
                  .added = added_as(value),
                  .result = tensor_of(value, value.layout),
                  .runs = value.runs,
                  .is_stored = (value.is_stored && !is_alias(value)) || value.is(Kind::kArgument),
                  .is_opaque = value.is(Kind::kCustom),
                  .time_us = 0};
    int& own = own_charge_[value.site];
    if (!charge.added.empty() || own < 0) {
      charge_of_[index] = static_cast<int>(account_.charges.size());
      if (charge.added.empty()) own = charge_of_[index];
      account_.charges.push_back(std::move(charge));
      return;
    }
    // One instruction makes several values if it has several results, or if simplifying took it apart.
    charge_of_[index] = own;
    Charge& earlier = account_.charges[own];
    const Shape& written = module_.instructions[instruction_of(value)].shape;
    earlier.is_stored = earlier.is_stored || charge.is_stored;
    if (written.is_tuple()) {
      earlier.result = {written, earlier.result.bytes + charge.result.bytes,
                        earlier.result.padded_bytes.value_or(0) + charge.result.padded_bytes.value_or(0)};
    } else if (charge.result.shape.rank() == written.rank()) {
      earlier.result = std::move(charge.result);
    }
  }

  // A transpose, a broadcast or a conversion is in the order of what it shows.
  void add_if_simplified_away(int index) {
    const Value& value = lowered_.flow[index];
    if (own_charge_[value.site] >= 0 || value.is(Kind::kResult, Kind::kCarry) || !added_as(value).empty()) return;
    const View& view = forecast_.simplified.views[index];
    Layout layout;
    if (view.value >= 0) {
      for (const int axis : forecast_.simplified.flow[view.value].layout.order) {
        if (view.to[axis] < value.rank) layout.order.add(view.to[axis]);
      }
    }
    for (int axis = value.rank - 1; axis >= 0; --axis) layout.order.add(axis);
    own_charge_[value.site] = static_cast<int>(account_.charges.size());
    account_.charges.push_back(
        {.site = value.site, .result = tensor_of(value, layout), .runs = value.runs, .is_stored = false, .time_us = 0});
  }

  // A kernel goes by the name of its product, else of the last thing that it computes.
  int owner_of(const Fused& kernel) const {
    if (lowered_.is_compiled) return kernel.outputs[0];
    if (const int copy = lone_copy(flow_, kernel); copy >= 0) return copy;
    const auto product =
        std::ranges::find(kernel.members, Kind::kProduct, [&](int index) { return flow_[index].kind; });
    if (product != kernel.members.end()) return *product;
    int owner = kernel.outputs[0];
    while (flow_[owner].is(Kind::kCopy) && !flow_[flow_.operands(owner)[0].source].is_stored) {
      owner = flow_.operands(owner)[0].source;
    }
    return owner;
  }

  void add_kernel(size_t place, const Tally& tally) {
    const Fused& kernel = forecast_.kernels[place];
    int owner = charge_of_[owner_of(kernel)];
    if (owner < 0) owner = charge_of_[kernel.outputs[0]];
    if (owner < 0) return;
    const double runs = flow_[kernel.outputs[0]].runs;
    Charge& charge = account_.charges[owner];
    charge.time_us = charge.time_us.value_or(0) + forecast_.times_us[place];
    charge.is_copy =
        lone_copy(flow_, kernel) >= 0 || (kernel.members.size() == 1 && flow_[kernel.members[0]].is(Kind::kReshape));
    Work& work = charge.work ? *charge.work : charge.work.emplace();
    for (const std::vector<Port>* ports : {&tally.inputs, &tally.outputs}) {
      for (const Port& port : *ports) (port.is_fast() ? work.fast_bytes : work.main_bytes) += runs * port.bytes;
    }
    for (const int member : kernel.members) {
      const Value& value = flow_[member];
      if (value.is(Kind::kProduct)) work.multiply_adds += runs * value.work;
      if (value.is(Kind::kCollective)) work.sent_bytes += runs * value.work;
      const int own = charge_of_[member];
      if (own >= 0 && own != owner && !account_.charges[own].work) account_.charges[own].fused_into = owner;
    }
    charge.fused_into = -1;
  }

  bool is_in_loop(int site) const {
    for (site = lowered_.sites[site].caller; site >= 0; site = lowered_.sites[site].caller) {
      if (module_.instructions[lowered_.sites[site].instruction].is(Opcode::kWhile)) return true;
    }
    return false;
  }

  // What a loop only reads is still the argument that it was given.
  int maker_of(int index) const {
    while (flow_[index].edge_count == 1 && (flow_[index].is(Kind::kCarry) || is_alias(flow_[index]))) {
      index = flow_.operands(index)[0].source;
    }
    return instruction_of(flow_[index]);
  }

  void add_copies() {
    for (int index = 0; index < flow_.size(); ++index) {
      const Value& value = flow_[index];
      if (!value.is(Kind::kCopy) || value.edge_count == 0 || flow_.uses(index).empty()) continue;
      const Edge& edge = flow_.operands(index)[0];
      Layout from = flow_[edge.source].layout;
      from.order = from.order.then(edge.to);
      const Value& reader = flow_[flow_.uses(index)[0].user];
      account_.copies.push_back(
          {.charge = charge_of_[index],
           .from = tensor_of(value, from),
           .source = maker_of(edge.source),
           .reader = reader.is(Kind::kResult) ? -1 : instruction_of(reader),
           .is_in_loop = is_in_loop(reader.site) || (reader.is(Kind::kCarry) && value.runs > reader.runs),
           .is_fused = !value.is_stored,
           .fills_batch = starts_respacing(flow_, index)});
    }
  }

  const Value& writer_of(int index) const {
    const bool is_result = flow_[index].is(Kind::kResult) && flow_[index].edge_count > 0;
    return flow_[is_result ? flow_.operands(index)[0].source : index];
  }

  void add_memory() {
    const std::vector<Lifetime> buffers = lifetimes_of(flow_, forecast_.kernels);
    MemoryUse& use = account_.memory.emplace(memory_use_of(buffers));
    for (MemoryUse::Level& level : use.curve) level.owner = writer_of(level.owner).site;
    for (const Lifetime& buffer : buffers) {
      if (!is_alive(buffer, use.peak_step)) continue;
      const Value& value = flow_[buffer.owner];
      const Value& maker = writer_of(buffer.owner);
      account_.at_peak.push_back({maker.site, added_as(maker), buffer.kind, tensor_of(value, value.layout)});
    }
  }

  const Module& module_;
  const Lowered& lowered_;
  const Forecast& forecast_;
  const Flow& flow_;
  Account account_;
  std::vector<int> charge_of_;   // By value.
  std::vector<int> own_charge_;  // By site.
};

}  // namespace

std::optional<Account> CompilerProblem::account(std::span<const ArgumentOrder> orders) {
  Choices choices;
  for (const ArgumentOrder& order : orders) choices.arguments.push_back({order.number, order.minor_to_major});
  const std::optional<Forecast> changed =
      orders.empty() ? std::nullopt : std::optional(forecaster_.run(lowered_, choices));
  const Forecast& made = changed ? *changed : default_;
  return Accountant(program_.module, lowered_, made).run(forecaster_.chip());
}

}  // namespace hlorank::v2
