#include "features/v1/guide.hpp"

#include <algorithm>
#include <utility>

#include "features/v1/layouts.hpp"

namespace hlorank::v1 {
namespace {

constexpr double kMinorStake = 0.1;

uint32_t number_of(Slot slot) { return (kTensorsPerNode * slot.column) + slot.part; }

class GraphGuide final : public Guide {
 public:
  explicit GraphGuide(const ModelGraph& graph) : graph_(graph), columns_(graph.of_column.offsets.size() - 1) {
    for (size_t node = 0; node < graph.nodes.size(); ++node) {
      const NodeClass& own = graph.class_of(node);
      if (own.kind != NodeKind::kConfigurable) continue;
      Column& column = columns_[graph.nodes[node].slots[0].column];
      column.node_class = graph.nodes[node].node_class;
      for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
        column.bytes[tensor] = own.tensors[tensor].bytes() * graph.nodes[node].executions;
      }
    }
    for (size_t node = 0; node < graph.nodes.size(); ++node) {
      const NodeClass& link = graph.class_of(node);
      const Slot end = graph.nodes[node].slots[1];
      const bool reads_input =
          link.kind == NodeKind::kLink && link.producer_family == Family::kParameter && link.fan_in == 1;
      // An input that has to be rearranged anyway is as good a bet as any tensor.
      if (reads_input && end.column >= 0 &&
          at_consumer(link.chain, link.tensors[0].unpinned) == link.tensors[1].unpinned) {
        columns_[end.column].bytes[end.part] *= kMinorStake;
      }
    }
    for (const Column& column : columns_) largest_ = std::max(largest_, std::ranges::max(column.bytes));

    std::vector<Neighbours::Edge> ends;
    for (uint32_t node = 0; node < graph.nodes.size(); ++node) {
      if (graph.class_of(node).kind != NodeKind::kLink || graph.class_of(node).stage != Stage::kBetween) continue;
      for (const Slot slot : graph.nodes[node].slots) {
        if (slot.column >= 0) ends.emplace_back(number_of(slot), node);
      }
    }
    links_ = Neighbours::packed(std::move(ends), kTensorsPerNode * columns_.size());
  }

  std::vector<Neighbour> neighbours(const Config& config, Slot slot, Layout layout, size_t most) const override {
    std::vector<Neighbour> result;
    for (const uint32_t index : links_.of(number_of(slot))) {
      const NodeClass& link = graph_.class_of(index);
      const auto& slots = graph_.nodes[index].slots;
      const int own = slot.part == 0 ? 0 : 1;
      const Slot other = slots[1 - own];
      const Layout there =
          resolved(link.tensors[1 - own], other.column < 0 ? Layout{} : pins_in(config[other.column])[other.part]);
      const Layout here = resolved(link.tensors[own], layout);
      result.push_back(own == 0 ? Neighbour{other, at_producer(link.chain, there), at_consumer(link.chain, here)}
                                : Neighbour{other, at_consumer(link.chain, there), at_producer(link.chain, here)});
      if (result.size() == most) break;
    }
    return result;
  }

  uint64_t class_of(size_t column) const override { return columns_[column].node_class; }

  // A pin that keeps the compiler's layout, or only reorders an input, counts little.
  double stake(const Pin& pin) const override {
    const Column& column = columns_[pin.slot.column];
    const Tensor& own = graph_.classes[column.node_class].tensors[pin.slot.part];
    const double bytes = column.bytes[pin.slot.part];
    const Layout layout = resolved(own, Layout::from_bits(pin.value));
    return move_between(own.dims, layout, own.dims, own.unpinned).free ? bytes * kMinorStake : bytes;
  }

  double largest_stake() const override { return largest_; }

 private:
  struct Column {
    uint32_t node_class = 0;
    std::array<double, kTensorsPerNode> bytes{};  // That a pin on each tensor moves in a run.
  };

  const ModelGraph& graph_;
  std::vector<Column> columns_;
  Neighbours links_;  // By slot: those that end there.
  double largest_ = 0;
};

}  // namespace

std::unique_ptr<Guide> guide_to(const ModelGraph& graph) { return std::make_unique<GraphGuide>(graph); }

}  // namespace hlorank::v1
