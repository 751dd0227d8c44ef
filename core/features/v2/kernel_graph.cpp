#include "features/v2/kernel_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "features/v2/copies.hpp"
#include "features/v2/kernel_tally.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

constexpr size_t kProductFeatures = 26;
constexpr size_t kDoubtFeatures = 12;

class KernelWriter {
 public:
  KernelWriter(const Flow& flow, const Doubts& doubts, const Chip& chip)
      : flow_(flow), doubts_(doubts), chip_(chip), tallier_(flow, doubts, chip) {}

  KernelGraph run(std::span<const Fused> kernels) {
    out_.graph.features.reserve(kernels.size() * kKernelFeatures);
    for (const Fused& kernel : kernels) describe(kernel, tallier_.count(kernel));
    return std::move(out_);
  }

 private:
  void describe_port(const std::vector<Port>& ports, size_t place, double total) {
    Graph& graph = out_.graph;
    static const Value none;
    const bool exists = place < ports.size();
    const Value& value = exists ? flow_[ports[place].value] : none;
    graph.add(exists ? ports[place].bytes / total : 0);
    graph.add(exists ? ports[place].fast : 0);
    graph.add(exists ? (Graph::rough_log2(value.bits) - 4) : 0);
    graph.add_log(value.size_of(value.layout.lane()), 7, 3);
    graph.add_log(value.size_of(value.layout.sublane()), 7, 3);
    graph.add_log(exists ? tile_rows_of(value, value.layout, value.bits) : kSublanes, 3, 1);
    graph.add(fill_of(value.size_of(value.layout.lane()), kLanes));
  }

  void describe_product(const Tally& tally) {
    Graph& graph = out_.graph;
    if (tally.products.empty()) return graph.skip(kProductFeatures);
    const MatrixWork& product = tally.products[0];
    const Value& value = flow_[product.value];
    graph.flag(true);
    for (const double size : {product.sublanes, product.lanes, product.depth}) {
      graph.add_log(size, 7, 3);
      graph.add((2 * fill_of(size, chip_.matrix_size)) - 1);
    }
    graph.add_log(value.elements() / (product.lanes * product.sublanes), 4, 4);
    graph.flag(product.holds_left);
    graph.add_log(product.unpacked_cycles / std::max(product.cycles, 1.0), 0, 2);
    graph.add_log(product.cycles / std::max(tally.swept, 1.0), 2, 2);
    graph.flag(value.is_grouped);
    graph.add_log(product.taps, 0, 3);
    graph.add(tally.products.size() > 1 ? 0.5 + (tally.products[1].cycles / std::max(product.cycles, 1.0)) : 0);
    for (const int place : {product.holds_left ? 0 : 1, product.holds_left ? 1 : 0}) {
      const Edge edge = place < value.edge_count ? flow_.operands(product.value)[place] : whole(flow_, product.value);
      const Value& source = flow_[edge.source];
      const int lane = edge.to[source.layout.lane()];
      graph.flag(lane >= 0 && value.roles[lane] == Role::kContracted);
      graph.add_log(edge.bits, 4, 1);
      graph.add_log(source.elements(), 20, 4);
      graph.add_log(value.work / std::max(source.elements(), 1.0), 8, 3);
      graph.flag(tallier_.computes(edge.source));
      graph.add_log(registers_of(source, source.layout) / std::max(product.cycles, 1.0), -2, 3);
    }
  }

  // The network learns from these what a prediction of this sort leaves out.
  void describe_doubts(const Fused& kernel, const Tally& tally, double total) {
    Graph& graph = out_.graph;
    if (doubts_.fusion.empty()) return graph.skip(kDoubtFeatures);
    const auto doubt = [&](int index, FusionOutput which) {
      return 1 - (std::min(std::abs(doubts_.logit(index, which)), 4.0F) / 4);
    };
    graph.flag(true);
    const auto is_respaced = [&](int index) { return flow_[index].is_respaced; };
    graph.flag(std::ranges::any_of(kernel.members, is_respaced));
    const int root = tally.outputs[0].value;
    graph.add(must_be_stored(flow_, root) ? 0 : doubt(root, kStored));
    graph.add(doubt(root, kJoins));
    graph.add(doubt(root, kFast));
    double fast = 0;
    double prefetched = 0;
    double stored = 0;
    double chosen = 0;
    for (const Port& input : tally.inputs) {
      if (flow_[input.value].is_chosen) chosen = std::max(chosen, input.bytes / total);
      const bool is_outside = flow_[input.value].is(Kind::kArgument, Kind::kConstant);
      if (!is_outside) fast += doubt(input.value, kFast) * input.bytes / total;
      if (!flow_[input.value].is_fast) prefetched += doubt(input.value, kPrefetched) * input.bytes / total;
      if (!must_be_stored(flow_, input.value)) stored += doubt(input.value, kStored) * input.bytes / total;
    }
    graph.add(2 * fast);
    graph.add(2 * prefetched);
    graph.add(2 * stored);
    double inner = 0;
    double inner_copy = 0;
    double layout = 0;
    for (const int index : kernel.members) {
      const double share = std::min(1.0, 2 * padded_bytes(flow_[index]) / total);
      if (flow_[index].is_chosen) chosen = std::max(chosen, share / 2);
      double& worst = flow_[index].is(Kind::kCopy) ? inner_copy : inner;
      if (!flow_[index].is_stored) worst = std::max(worst, share * doubt(index, kStored));
      layout = std::max(layout, share * std::max(0.0, 1 - (doubts_.margins[index] / 4.0)));
    }
    graph.add(inner);
    graph.add(inner_copy);
    graph.add(layout);
    graph.add(2 * chosen);
  }

  void describe(const Fused& kernel, const Tally& tally) {
    Graph& graph = out_.graph;
    const Terms& own = out_.terms.emplace_back(terms_of(flow_, tally, chip_));
    graph.add_chip(chip_);
    double sum = 0;
    const auto physical = std::span(own).first(kPins);
    for (const float term : physical) sum += term;
    graph.add_log(sum * chip_.clock_mhz, 15, 3);
    for (const float term : physical) {
      graph.add(2 * term / sum);
      graph.add(std::max(Graph::rough_log2(term / sum), -8.0F) / 4 + 1);
    }
    const double most = std::max(*std::ranges::max_element(tally.jobs), 1.0);
    graph.add_log(most, 10, 3);
    for (const double registers : tally.jobs) {
      graph.add(registers == 0 ? 0 : 0.25 + (std::max(Graph::rough_log2(registers / most) + 8, 0.0F) / 8));
    }
    double total = 1;
    double largest = 1;
    for (const std::vector<Port>* ports : {&tally.inputs, &tally.outputs}) {
      graph.add_log(1.0 + static_cast<double>(ports->size()), 1, 1);
      for (const Port& port : *ports) total += port.bytes;
    }
    for (const int index : kernel.members) largest = std::max(largest, padded_bytes(flow_[index]));
    graph.add_log(total, 22, 3);
    graph.add_log(largest / total, 0, 2);
    describe_port(tally.inputs, 0, total);
    describe_port(tally.inputs, 1, total);
    describe_port(tally.outputs, 0, total);
    graph.flag(tally.steps <= 1);
    graph.flag(tally.steps == 0);
    graph.flag(tally.has(Kind::kReduce));
    graph.flag(is_cut_small(tally, chip_));
    graph.add(std::clamp(Graph::rough_log2(fullness_of(tally, chip_)), -3.0F, 3.0F) / 2);
    graph.add_log(tally.swept * kRegisterBytes / total, 0, 2);
    double slow_writes = 0;
    for (const Port& port : tally.outputs) slow_writes += (1 - port.fast) * port.bytes;
    graph.add(2 * slow_writes / total);
    graph.flag(std::ranges::any_of(tally.outputs, [&](const Port& port) { return flow_[port.value].bits < 32; }));
    graph.add_log(1 + (slow_writes / std::max(tally.swept * kRegisterBytes, 1.0)), 0, 1);
    graph.flag(tally.copy >= 0 && kind_of_copy(flow_, tally.copy) == CopyKind::kSameLayout);
    graph.add_log(tally.copy >= 0 ? flow_[tally.copy].rank : 1, 0, 1);
    graph.flag(tally.has(Kind::kUpdate));
    graph.flag(tally.has(Kind::kDynamicSlice));
    graph.flag(tally.is_all_fast());
    describe_product(tally);
    describe_doubts(kernel, tally, total);
    graph.close(static_cast<Kind>(tally.emitter));  // A kernel's kind is its emitter.
  }

  const Flow& flow_;
  const Doubts& doubts_;
  const Chip& chip_;
  Tallier tallier_;
  KernelGraph out_;
};

}  // namespace

KernelGraph kernel_graph(const Flow& flow, std::span<const Fused> kernels, const Doubts& doubts, const Chip& chip) {
  return KernelWriter(flow, doubts, chip).run(kernels);
}

}  // namespace hlorank::v2
