#include "features/v2/kernel_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "features/v2/copies.hpp"
#include "features/v2/effort.hpp"
#include "features/v2/fusion_graph.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

constexpr double kRegisterBytes = 4096;
constexpr size_t kProductFeatures = 22;
constexpr size_t kDoubtFeatures = 12;

// What the vector unit does, counted in registers, with the cycles that one takes as a first guess.
// clang-format off
enum Job : uint8_t {
  kPlain, kSpecial, kSeries, kAcrossLanes, kAcrossSublanes, kAcrossRegisters, kReducedRows, kLaneBroadcast,
  kSublaneBroadcast, kLaneShift, kSublaneShift, kMajorCut, kMajorCopy, kSublaneCopy, kSwapCopy, kLaneCopy, kRegroup,
  kWindowTaps, kLookUp, kSorting, kOpaque, kBeforeLeft, kBeforeRight, kLoads, kStores, kJobs
};
constexpr std::array<double, kJobs> kCycles = {
  0.25, 1, 4, 0.3, 0.3, 0.25, 2, 0.1, 0.05, 1, 0.5, 0.05, 0.1, 2, 2, 4, 2, 0.25, 2, 8, 1, 0, 0, 0.3, 0.5};
// clang-format on

// A value that a kernel reads or writes.
struct Port {
  int value = -1;
  double bytes = 0;
  bool is_fast = false;
};

struct Product {
  double cycles = 0;
  double rows = 1;  // These three lie in lanes and sublanes,
  double columns = 1;
  double depth = 1;
  double blocks = 1;  // and all other axes repeat them.
  bool rows_in_lanes = false;
  int value = -1;
};

Product product_of(const Flow& flow, int index, const Chip& chip) {
  const Value& value = flow[index];
  Product product{.value = index};
  for (const int axis : {value.layout.order[1], value.layout.order[0]}) {
    if (axis < 0 || (value.roles[axis] == Role::kSpatial && value.kernel >= 0)) continue;
    const bool is_column = value.roles[axis] == Role::kRight;
    (is_column ? product.columns : product.rows) = value.sizes[axis];
    product.rows_in_lanes = !is_column && axis == value.layout.lane();
  }
  if (value.is_respaced && product.rows < kSublanes) product.rows *= kSublanes;
  int contraction = value.contraction;
  for (int axis = value.rank; contraction < 0 && axis < value.axes; ++axis) {
    if (value.roles[axis] == Role::kContracted) contraction = axis;
  }
  product.depth = value.size_of(contraction);
  product.blocks = value.work / std::max(product.rows * product.columns * product.depth, 1.0);
  const double padded = rounded_up(product.rows, product.rows_in_lanes ? kLanes : kSublanes) *
                        rounded_up(product.columns, product.rows_in_lanes ? kSublanes : kLanes) *
                        rounded_up(product.depth, value.is_grouped ? kSublanes : kLanes);
  product.cycles = 2 * padded * product.blocks * chip.clock_mhz / (chip.matrix_tflops * 1e6);
  return product;
}

class KernelWriter {
 public:
  KernelWriter(const Flow& flow, const Doubts& doubts, const Chip& chip)
      : flow_(flow),
        doubts_(doubts),
        chip_(chip),
        member_of_(flow.size(), -1),
        side_(flow.size()),
        read_(flow.size()) {}

  KernelGraph run(std::span<const Fused> kernels) {
    out_.graph.features.reserve(kernels.size() * kKernelFeatures);
    for (const Fused& kernel : kernels) {
      ++number_;
      tally(kernel);
      describe(kernel);
    }
    return std::move(out_);
  }

 private:
  void tally(const Fused& kernel) {
    jobs_ = {};
    inputs_.clear();
    outputs_.clear();
    products_.clear();
    sent_ = 0;
    pinned_padding_ = 0;
    copy_ = -1;
    for (const int index : kernel.members) {
      member_of_[index] = number_;
      side_[index] = kJobs;
      pinned_padding_ += flow_[index].pinned_padding;
    }
    for (auto member = kernel.members.rbegin(); member != kernel.members.rend(); ++member) {
      count_work(*member);
      count_reads(*member);
    }
    for (Port& input : inputs_) {
      input.bytes *= std::min(std::exchange(read_[input.value], 0), 1.0);
      if (flow_[input.value].is(Kind::kArgument)) pinned_padding_ += flow_[input.value].pinned_padding;
      jobs_[kLoads] += input.bytes / kRegisterBytes;
    }
    for (const int index : kernel.outputs) {
      const Value& value = flow_[index];
      const int made = value.is(Kind::kStore) && value.edge_count > 0 ? flow_.operands(index)[0].source : index;
      outputs_.push_back({index, padded_bytes(value) * written_share(made), value.is_fast});
      jobs_[kStores] += outputs_.back().bytes / kRegisterBytes;
    }
    std::ranges::stable_sort(inputs_, std::greater(), &Port::bytes);
    std::ranges::stable_sort(outputs_, std::greater(), &Port::bytes);
    std::ranges::stable_sort(products_, std::greater(), &Product::cycles);
  }

  double written_share(int index) const {
    const Value& value = flow_[index];
    if (!value.is(Kind::kUpdate, Kind::kScatter)) return 1;
    double updated = 1;
    for (const Edge& edge : flow_.operands(index).subspan(std::min(value.edge_count, 1))) {
      updated = std::max(updated, flow_[edge.source].elements());
    }
    return std::min(1.0, updated / std::max(value.elements(), 1.0));
  }

  void count_reads(int index) {
    const Value& value = flow_[index];
    for (int place = 0; const Edge& edge : flow_.operands(index)) {
      const Value& source = flow_[edge.source];
      const bool is_first = place++ == 0;
      if (member_of_[edge.source] == number_) {
        side_[edge.source] = !value.is(Kind::kProduct) ? side_[index] : is_first ? kBeforeLeft : kBeforeRight;
        continue;
      }
      if (source.rank == 0) continue;
      double share = 1;
      if (is_first && value.is(Kind::kSlice, Kind::kDynamicSlice, Kind::kGather)) {
        share = value.elements() / std::max(source.elements(), 1.0);
      } else if (is_first && value.is(Kind::kUpdate, Kind::kScatter)) {
        share = value.is(Kind::kUpdate) ? 0 : written_share(index);
      }
      if (read_[edge.source] == 0) {
        inputs_.push_back({edge.source, padded_bytes(source), source.is_fast || source.is_prefetched});
      }
      read_[edge.source] += std::max(share, 1e-12);
    }
  }

  Job cut_of(const Value& value) const {
    const auto is_changed = [&](int axis) { return axis >= 0 && value.roles[axis] == Role::kChanged; };
    return is_changed(value.layout.lane())      ? kLaneShift
           : is_changed(value.layout.sublane()) ? kSublaneShift
                                                : kMajorCut;
  }

  void count_work(int index) {
    const Value& value = flow_[index];
    const double registers = registers_of(value, value.layout) * written_share(index);
    const std::span<const Edge> edges = flow_.operands(index);
    if (side_[index] != kJobs && value.is(Kind::kMap, Kind::kCopy, Kind::kProduct)) jobs_[side_[index]] += registers;
    for (const Edge& edge : value.is(Kind::kMap, Kind::kBroadcast, Kind::kStore) ? edges : edges.first(0)) {
      if (edge.to.size() == 0 || edge.to.size() == value.rank) continue;
      if (!edge.to.contains(value.layout.lane())) {
        jobs_[kLaneBroadcast] += registers;
      } else if (!edge.to.contains(value.layout.sublane())) {
        jobs_[kSublaneBroadcast] += registers;
      }
    }
    switch (value.kind) {
      case Kind::kMap:
      case Kind::kIota:
        if (value.opcode != Opcode::kConvert) jobs_[static_cast<int>(effort_of(value.opcode))] += registers;
        break;
      case Kind::kReduce:
        for (const Edge& edge : edges) {
          const Value& source = flow_[edge.source];
          const bool across_lanes = edge.to[source.layout.lane()] >= value.rank;
          const bool across_sublanes = edge.to[source.layout.sublane()] >= value.rank;
          const double read = registers_of(source, source.layout);
          jobs_[across_lanes ? kAcrossLanes : across_sublanes ? kAcrossSublanes : kAcrossRegisters] += read;
          if (across_lanes || across_sublanes)
            jobs_[kReducedRows] += value.elements() / (across_lanes ? kSublanes : kLanes);
        }
        break;
      case Kind::kProduct:
        products_.push_back(product_of(flow_, index, chip_));
        break;
      case Kind::kConcatenate:  // The compiler pads each part, and takes the maximum.
        jobs_[cut_of(value)] += registers * value.edge_count;
        jobs_[kPlain] += registers * (value.edge_count - 1);
        break;
      case Kind::kSlice:
      case Kind::kDynamicSlice:
      case Kind::kUpdate:
      case Kind::kPad:
      case Kind::kReverse:
        jobs_[cut_of(value)] += registers;
        break;
      case Kind::kCopy:
        if (copy_ < 0 || value.elements() > flow_[copy_].elements()) copy_ = index;
        jobs_[kMajorCopy + std::max(static_cast<int>(kind_of_copy(flow_, index)) - 1, 0)] += registers;
        break;
      case Kind::kReshape:
        if (!is_alias(value)) jobs_[kRegroup] += registers;
        break;
      case Kind::kWindow:
        jobs_[kWindowTaps] += registers * value.work;
        break;
      case Kind::kGather:
      case Kind::kScatter:
        jobs_[kLookUp] += registers;
        break;
      case Kind::kSort:
        jobs_[kSorting] +=
            edges.empty() ? registers : registers_of(flow_[edges[0].source], flow_[edges[0].source].layout);
        break;
      case Kind::kCollective:
        sent_ += std::max(value.work, 1.0);
        break;
      case Kind::kCustom:
        jobs_[kOpaque] += registers;
        break;
      default:
        break;
    }
  }

  Terms terms() const {
    std::array<double, kTerms> cycles{};
    const double main_rate = chip_.memory_gb_per_s * 1e3 / chip_.clock_mhz;
    cycles[kStart] = chip_.kernel_cycles;
    for (const std::vector<Port>* ports : {&inputs_, &outputs_}) {
      for (const Port& port : *ports) {
        cycles[port.is_fast ? kFastMemory : kMainMemory] += port.bytes / (port.is_fast ? 4 * main_rate : main_rate);
        if (port.is_fast && !flow_[port.value].is_fast) cycles[kPrefetches] += port.bytes / main_rate / 4;
      }
    }
    for (const Product& product : products_) cycles[kMatrixUnit] += product.cycles;
    for (int job = 0; job < kJobs; ++job) cycles[kVectorUnit] += jobs_[job] * kCycles[job] / chip_.cores;
    cycles[kPins] = pinned_padding_ / main_rate / 4;
    if (sent_ > 0) cycles[kLinks] = (1 + (sent_ / chip_.link_gb_per_s / 1e3)) * chip_.clock_mhz;
    Terms result;
    for (int term = 0; term < kTerms; ++term) result[term] = static_cast<float>(chip_.microseconds(cycles[term]));
    return result;
  }

  void describe_port(const std::vector<Port>& ports, size_t place, double total) {
    Graph& graph = out_.graph;
    static const Value none;
    const bool exists = place < ports.size();
    const Value& value = exists ? flow_[ports[place].value] : none;
    graph.add(exists ? ports[place].bytes / total : 0);
    graph.flag(exists && ports[place].is_fast);
    graph.add(exists ? (Graph::rough_log2(value.bits) - 4) : 0);
    graph.add_log(value.size_of(value.layout.lane()), 7, 3);
    graph.add_log(value.size_of(value.layout.sublane()), 7, 3);
    graph.add_log(exists ? tile_rows_of(value, value.layout, value.bits) : kSublanes, 3, 1);
    graph.add(fill_of(value.size_of(value.layout.lane()), kLanes));
  }

  void describe_product() {
    Graph& graph = out_.graph;
    if (products_.empty()) return graph.skip(kProductFeatures);
    const Product& product = products_[0];
    const Value& value = flow_[product.value];
    graph.flag(true);
    for (const double size : {product.rows, product.columns, product.depth}) {
      graph.add_log(size, 7, 3);
      graph.add((2 * fill_of(size, chip_.matrix_size)) - 1);
    }
    graph.add_log(product.blocks, 4, 4);
    graph.flag(product.rows_in_lanes);
    graph.flag(value.is_grouped);
    graph.add_log(value.work / std::max(value.elements() * product.depth, 1.0), 0, 3);
    graph.add(products_.size() > 1 ? 0.5 + (products_[1].cycles / std::max(product.cycles, 1.0)) : 0);
    for (int place = 0; place < 2; ++place) {
      const Edge edge = place < value.edge_count ? flow_.operands(product.value)[place] : whole(flow_, product.value);
      const Value& source = flow_[edge.source];
      const int lane = edge.to[source.layout.lane()];
      graph.flag(lane >= 0 && value.roles[lane] == Role::kContracted);
      graph.add_log(edge.bits, 4, 1);
      graph.add_log(source.elements(), 20, 4);
      graph.add_log(value.work / std::max(source.elements(), 1.0), 8, 3);
      graph.flag(member_of_[edge.source] == number_);
    }
  }

  // The network learns from these what a prediction of this sort leaves out.
  void describe_doubts(const Fused& kernel, double total) {
    Graph& graph = out_.graph;
    if (doubts_.fusion.empty()) return graph.skip(kDoubtFeatures);
    const auto logit = [&](int index, FusionOutput which) {
      return std::clamp(doubts_.fusion[(index * kFusionOutputs) + which], -4.0F, 4.0F);
    };
    const auto doubt = [&](int index, FusionOutput which) { return 1 - (std::abs(logit(index, which)) / 4); };
    graph.flag(true);
    const auto is_respaced = [&](int index) { return flow_[index].is_respaced; };
    graph.flag(std::ranges::any_of(kernel.members, is_respaced));
    const int root = outputs_[0].value;
    graph.add(must_be_stored(flow_, root) ? 0 : doubt(root, kStored));
    graph.add(doubt(root, kJoins));
    graph.add(doubt(root, kFast));
    double fast = 0;
    double prefetched = 0;
    double stored = 0;
    double chosen = 0;
    for (const Port& input : inputs_) {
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

  void describe(const Fused& kernel) {
    Graph& graph = out_.graph;
    const Terms& own = out_.terms.emplace_back(terms());
    graph.add_chip(chip_);
    double sum = 0;
    const auto physical = std::span(own).first(kPins);
    for (const float term : physical) sum += term;
    graph.add_log(sum * chip_.clock_mhz, 15, 3);
    for (const float term : physical) {
      graph.add(2 * term / sum);
      graph.add(std::max(Graph::rough_log2(term / sum), -8.0F) / 4 + 1);
    }
    const double most = std::max(*std::ranges::max_element(jobs_), 1.0);
    graph.add_log(most, 10, 3);
    for (const double registers : jobs_) {
      graph.add(registers == 0 ? 0 : 0.25 + (std::max(Graph::rough_log2(registers / most) + 8, 0.0F) / 8));
    }
    double total = 1;
    double largest = 1;
    for (const std::vector<Port>* ports : {&inputs_, &outputs_}) {
      graph.add_log(1.0 + static_cast<double>(ports->size()), 1, 1);
      for (const Port& port : *ports) total += port.bytes;
    }
    for (const int index : kernel.members) largest = std::max(largest, padded_bytes(flow_[index]));
    graph.add_log(total, 22, 3);
    graph.add_log(largest / total, 0, 2);
    describe_port(inputs_, 0, total);
    describe_port(inputs_, 1, total);
    describe_port(outputs_, 0, total);
    const auto works = [&](int index) { return !flow_[index].is(Kind::kStore) && !is_alias(flow_[index]); };
    const auto steps = std::ranges::count_if(kernel.members, works);
    graph.flag(steps <= 1);
    graph.flag(copy_ >= 0 && kind_of_copy(flow_, copy_) == CopyKind::kSameLayout);
    graph.add_log(copy_ >= 0 ? flow_[copy_].rank : 1, 0, 1);
    graph.flag(std::ranges::any_of(kernel.members, [&](int index) { return flow_[index].is(Kind::kUpdate); }));
    graph.flag(std::ranges::any_of(kernel.members, [&](int index) { return flow_[index].is(Kind::kDynamicSlice); }));
    graph.flag(std::ranges::all_of(inputs_, &Port::is_fast) && std::ranges::all_of(outputs_, &Port::is_fast));
    describe_product();
    describe_doubts(kernel, total);
    graph.close(!products_.empty() ? Kind::kProduct : steps == 1 && copy_ >= 0 ? Kind::kCopy : Kind::kMap);
  }

  const Flow& flow_;
  const Doubts& doubts_;
  const Chip& chip_;
  KernelGraph out_;
  int number_ = 0;
  std::vector<int> member_of_;  // By value: the number of the last kernel that had it,
  std::vector<Job> side_;       // the operand of a product that it feeds there,
  std::vector<double> read_;    // and the share of it that is read.
  std::array<double, kJobs> jobs_{};
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<Product> products_;
  double sent_ = 0;
  double pinned_padding_ = 0;
  int copy_ = -1;  // The largest.
};

}  // namespace

KernelGraph kernel_graph(const Flow& flow, std::span<const Fused> kernels, const Doubts& doubts, const Chip& chip) {
  return KernelWriter(flow, doubts, chip).run(kernels);
}

}  // namespace hlorank::v2
