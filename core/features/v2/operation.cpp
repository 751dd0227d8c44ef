#include "features/v2/operation.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "compiled/work.hpp"
#include "features/v2/padding.hpp"

namespace hlorank::v2 {
namespace {

bool has(const Dims& list, int64_t item) { return std::ranges::find(list, item) != list.end(); }

class Describer {
 public:
  Describer(const Module& module, int index, const Shape& result, const Flow& flow, std::span<Edge> edges)
      : module_(module),
        index_(index),
        instruction_(module.instructions[index]),
        result_(result),
        flow_(flow),
        edges_(edges) {}

  Value run() {
    reset();
    value_.kind = kind();
    if (!is_sound_ || !maps_whole_operands()) {
      reset();
      link_equal_shapes();
    }
    return value_;
  }

 private:
  void reset() {
    value_ = array_of(result_, Kind::kCustom);
    value_.opcode = instruction_.opcode;
    for (Edge& edge : edges_) edge.to = Axes::unmapped(flow_[edge.source].rank);
  }

  int operands() const { return static_cast<int>(edges_.size()); }
  int rank_of(int operand) const { return operand < operands() ? edges_[operand].to.size() : 0; }

  int64_t size_of(int operand, int64_t dimension) const {
    return dimension >= 0 && dimension < rank_of(operand) ? flow_[edges_[operand].source].sizes[dimension] : 1;
  }

  void link(int operand, int64_t dimension, int64_t axis) {
    const bool fits = dimension >= 0 && dimension < rank_of(operand) && axis >= 0 && axis < value_.axes;
    if (fits && !edges_[operand].to.contains(static_cast<int>(axis))) {
      edges_[operand].to.set(static_cast<int>(dimension), static_cast<int>(axis));
    } else {
      is_sound_ = false;
    }
  }

  void mark(int64_t axis, Role role) {
    if (axis >= 0 && axis < value_.rank) value_.roles[axis] = role;
  }

  // An axis that the result lacks, along a dimension of an operand.
  int add_inner(int operand, int64_t dimension, Role role) {
    const int axis = value_.axes < kMaxAxes ? value_.add_axis(size_of(operand, dimension), role) : kNoAxis;
    link(operand, dimension, axis);
    return axis;
  }

  void link_in_place() {
    for (int operand = 0; operand < operands(); ++operand) {
      if (rank_of(operand) != value_.rank) continue;
      for (int axis = 0; axis < value_.rank; ++axis) {
        link(operand, axis, axis);
        if (size_of(operand, axis) != value_.sizes[axis]) mark(axis, Role::kChanged);
      }
    }
  }

  void link_equal_shapes() {
    for (Edge& edge : edges_) {
      const Value& source = flow_[edge.source];
      if (source.rank != value_.rank) continue;
      if (std::equal(source.sizes.begin(), source.sizes.begin() + source.rank, value_.sizes.begin())) {
        edge.to = Axes::identity(value_.rank);
      }
    }
  }

  bool maps_whole_operands() const {
    if (!value_.is(Kind::kView, Kind::kMap, Kind::kCopy, Kind::kReshape, Kind::kProduct, Kind::kReduce)) return true;
    if (value_.is(Kind::kView, Kind::kCopy, Kind::kReshape) && operands() != 1) return false;
    const auto mapped = edges_.first(std::min(operands(), value_.is(Kind::kProduct) ? 2 : operands()));
    if (mapped.empty()) return false;
    return std::ranges::all_of(mapped, [&](const Edge& edge) {
      for (int dimension = 0; dimension < edge.to.size(); ++dimension) {
        const int axis = edge.to[dimension];
        if (axis < 0) return false;
        const uint32_t size = flow_[edge.source].sizes[dimension];
        if (!value_.is(Kind::kProduct) && size != value_.sizes[axis] && size != 1) return false;
      }
      return true;
    });
  }

  Kind kind() {
    const Dims& dimensions = instruction_.get(attr::kDimensions);
    switch (instruction_.opcode) {
      case Opcode::kIota:
      case Opcode::kRng:
      case Opcode::kRngBitGenerator:
        return Kind::kIota;
      case Opcode::kConvert:
      case Opcode::kReducePrecision:
        return in_place(Kind::kView);
      case Opcode::kCopy:
        return in_place(Kind::kCopy);
      case Opcode::kBitcastConvert:
        return rank_of(0) == value_.rank ? in_place(Kind::kView) : Kind::kCustom;
      case Opcode::kBroadcast:
        for (int place = 0; place < std::ssize(dimensions); ++place) link(0, place, dimensions[place]);
        return Kind::kView;
      case Opcode::kTranspose:
        for (int place = 0; place < std::ssize(dimensions); ++place) link(0, dimensions[place], place);
        return Kind::kView;
      case Opcode::kBitcast:
        return bitcast();
      case Opcode::kReshape:
        return reshape();
      case Opcode::kReduce:
        return reduce(dimensions);
      case Opcode::kDot:
      case Opcode::kRaggedDot:
      case Opcode::kScaledDot:
        return dot();
      case Opcode::kConvolution:
        return convolution();
      case Opcode::kSlice:
        return in_place(Kind::kSlice);
      case Opcode::kDynamicSlice:
        return in_place(Kind::kDynamicSlice);
      case Opcode::kDynamicUpdateSlice:
        return in_place(Kind::kUpdate);
      case Opcode::kPad:
        return in_place(Kind::kPad);
      case Opcode::kConcatenate:
        return in_place(Kind::kConcatenate);
      case Opcode::kReverse:
        return along(dimensions, Kind::kReverse);
      case Opcode::kSort:
        return along(dimensions, Kind::kSort);
      case Opcode::kTopK:
        return along({value_.rank - 1}, Kind::kSort);
      case Opcode::kReduceWindow:
      case Opcode::kSelectAndScatter:
        return window();
      case Opcode::kGather:
        return gather();
      case Opcode::kScatter:
        return scatter();
      default:
        break;
    }
    if (instruction_.has(Trait::kCollective)) {
      value_.work = sent_bytes(module_, instruction_);
      return in_place(Kind::kCollective);
    }
    if (instruction_.has(Trait::kElementwise)) return in_place(Kind::kMap);
    if (instruction_.get(attr::kCustomCallTarget) == "TopK") return along({value_.rank - 1}, Kind::kSort);
    link_equal_shapes();
    return Kind::kCustom;
  }

  Kind in_place(Kind kind) {
    link_in_place();
    return kind;
  }

  Kind along(const Dims& dimensions, Kind kind) {
    for (const int64_t dimension : dimensions) mark(dimension, Role::kChanged);
    return in_place(kind);
  }

  Kind window() {
    value_.work = 1;
    for (int axis = 0; const WindowDimension& window : instruction_.get(attr::kWindow)) {
      if (window.size > 1) mark(axis, Role::kChanged);
      value_.work *= static_cast<double>(std::max<int64_t>(window.size, 1));
      ++axis;
    }
    return in_place(Kind::kWindow);
  }

  Kind reshape() {
    for (int dimension = 0; dimension < rank_of(0); ++dimension) add_inner(0, dimension, Role::kInput);
    is_sound_ = is_sound_ && operands() == 1 && flow_[edges_[0].source].elements() == value_.elements();
    return Kind::kReshape;
  }

  // The same bytes under other dimensions, which follow each other in memory as the operand's do.
  Kind bitcast() {
    if (operands() != 1) return Kind::kCustom;
    const Value& source = flow_[edges_[0].source];
    const auto sized = [](const Value& value) {
      Axes order;
      for (const int axis : value.layout.order) {
        if (value.sizes[axis] != 1) order.push_back(axis);
      }
      return order;
    };
    const Axes from = sized(source);
    const Axes to = sized(value_);
    const auto same_size = [&](int theirs, int ours) { return source.sizes[theirs] == value_.sizes[ours]; };
    if (!std::ranges::equal(from, to, same_size)) {
      for (int dimension = 0; dimension < source.rank; ++dimension) add_inner(0, dimension, Role::kInput);
      return Kind::kReshape;
    }
    for (int place = 0; place < from.size(); ++place) link(0, from[place], to[place]);
    for (int dimension = 0; dimension < source.rank; ++dimension) {
      if (!from.contains(dimension)) add_inner(0, dimension, Role::kInput);
    }
    return Kind::kView;
  }

  Kind reduce(const Dims& reduced) {
    for (int dimension = 0, kept = 0; dimension < rank_of(0); ++dimension) {
      const int axis = has(reduced, dimension) ? add_inner(0, dimension, Role::kReduced) : kept++;
      for (int operand = has(reduced, dimension) ? 1 : 0; operand < operands(); ++operand) {
        if (rank_of(operand) == rank_of(0)) link(operand, dimension, axis);
      }
    }
    return Kind::kReduce;
  }

  Kind dot() {
    const DotDims dims = dot_dims_of(instruction_.attributes);
    if (operands() < 2 || dims.lhs_batch.size() != dims.rhs_batch.size()) return Kind::kCustom;
    if (dims.lhs_contracting.size() != dims.rhs_contracting.size()) return Kind::kCustom;
    int next = 0;
    for (; next < std::ssize(dims.lhs_batch); ++next) {
      link(0, dims.lhs_batch[next], next);
      link(1, dims.rhs_batch[next], next);
      mark(next, Role::kBatch);
    }
    value_.work = value_.elements();
    for (size_t place = 0; place < dims.lhs_contracting.size(); ++place) {
      link(1, dims.rhs_contracting[place], add_inner(0, dims.lhs_contracting[place], Role::kContracted));
      value_.work *= static_cast<double>(size_of(0, dims.lhs_contracting[place]));
    }
    // A ragged dot has a dimension of groups in its right operand or in its result, before the others.
    int last = value_.rank;
    const int left_count = static_cast<int>(std::ranges::count(edges_[0].to, kNoAxis));
    for (int dimension = rank_of(1) - 1; dimension >= 0; --dimension) {
      if (edges_[1].to[dimension] >= 0) continue;
      if (last - left_count <= next) {
        add_inner(1, dimension, Role::kTap);
      } else {
        link(1, dimension, --last);
        mark(last, Role::kRight);
      }
    }
    for (int dimension = rank_of(0) - 1; dimension >= 0; --dimension) {
      if (edges_[0].to[dimension] >= 0) continue;
      link(0, dimension, --last);
      mark(last, Role::kLeft);
    }
    for (; next < last; ++next) value_.work /= std::max(1.0, value_.size_of(next));
    return product();
  }

  Kind convolution() {
    const ConvolutionDims& dims = instruction_.get(attr::kDimLabels);
    const size_t spatial = dims.output_spatial.size();
    if (operands() < 2 || dims.input_spatial.size() != spatial || dims.kernel_spatial.size() != spatial) {
      return Kind::kCustom;
    }
    const bool by_feature = instruction_.get(attr::kFeatureGroupCount) > 1;
    const bool by_batch = !by_feature && instruction_.get(attr::kBatchGroupCount) > 1;
    value_.is_grouped = by_feature || by_batch;
    if (value_.is_grouped) {
      const int64_t groups = instruction_.get(by_feature ? attr::kFeatureGroupCount : attr::kBatchGroupCount);
      const double channels = value_.size_of(dims.output_feature) / static_cast<double>(groups);
      value_.narrow_group = static_cast<uint8_t>(channels < kLanes ? channels : 0);
    }
    link(0, dims.input_batch, by_batch ? dims.output_feature : dims.output_batch);
    link(1, dims.kernel_output_feature, dims.output_feature);
    const int contracted = add_inner(1, dims.kernel_input_feature, Role::kContracted);
    link(0, dims.input_feature, by_feature ? dims.output_feature : contracted);
    mark(dims.output_batch, Role::kLeft);
    mark(dims.output_feature, Role::kRight);
    for (size_t place = 0; place < spatial; ++place) {
      link(0, dims.input_spatial[place], dims.output_spatial[place]);
      add_inner(1, dims.kernel_spatial[place], Role::kTap);
      mark(dims.output_spatial[place], Role::kSpatial);
    }
    value_.work = multiply_adds_of(module_, index_);
    return product();
  }

  // By default the matrix unit rounds to bf16. More precision takes more passes.
  Kind product() {
    const auto& precisions = instruction_.get(attr::kOperandPrecision);
    const Precision precision = precisions.empty() ? Precision::kDefault : std::ranges::max(precisions);
    if (precision != Precision::kDefault && std::max(edges_[0].bits, edges_[1].bits) > 16) {
      value_.work *= precision == Precision::kHigh ? 3 : 6;
      return Kind::kProduct;
    }
    for (Edge& edge : edges_.first(2)) {
      if (flow_[edge.source].is_float) edge.bits = std::min<uint8_t>(edge.bits, 16);
    }
    return Kind::kProduct;
  }

  Kind gather() {
    const Dims& offsets = instruction_.get(attr::kOffsetDims);
    const Dims& batching = instruction_.get(attr::kOperandBatchingDims);
    const Dims& index_batching = instruction_.get(attr::kStartIndicesBatchingDims);
    if (operands() != 2 || batching.size() != index_batching.size()) return Kind::kCustom;
    for (int dimension = 0, axis = 0; dimension < rank_of(1); ++dimension) {
      if (dimension == instruction_.get(attr::kIndexVectorDim)) continue;
      while (has(offsets, axis)) ++axis;
      mark(axis, Role::kChanged);
      link(1, dimension, axis++);
    }
    for (size_t place = 0; place < batching.size(); ++place) {
      const int axis = edges_[1].to[static_cast<int>(index_batching[place])];
      link(0, batching[place], axis);
      mark(axis, Role::kBatch);
    }
    for (int dimension = 0, next = 0; dimension < rank_of(0); ++dimension) {
      if (has(batching, dimension)) continue;
      const bool is_kept = !has(instruction_.get(attr::kCollapsedSliceDims), dimension) && next < std::ssize(offsets);
      const int64_t axis = is_kept ? offsets[next++] : kNoAxis;
      if (axis >= 0 && axis < value_.rank && value_.sizes[axis] > 1) {
        link(0, dimension, axis);
      } else {
        add_inner(0, dimension, Role::kReduced);
      }
    }
    return Kind::kGather;
  }

  Kind scatter() {
    if (operands() < 3 || rank_of(0) != value_.rank) return Kind::kCustom;
    const int updates = operands() - 1;
    const Dims& windows = instruction_.get(attr::kUpdateWindowDims);
    for (int axis = 0, next = 0; axis < value_.rank; ++axis) {
      link(0, axis, axis);
      if (has(instruction_.get(attr::kScatterDimsToOperandDims), axis)) mark(axis, Role::kChanged);
      const bool is_batch = has(instruction_.get(attr::kInputBatchingDims), axis);
      if (is_batch) mark(axis, Role::kBatch);
      if (is_batch || has(instruction_.get(attr::kInsertedWindowDims), axis)) continue;
      if (next < std::ssize(windows)) link(updates, windows[next++], axis);
    }
    for (int dimension = 0; dimension < rank_of(updates); ++dimension) {
      if (edges_[updates].to[dimension] < 0) add_inner(updates, dimension, Role::kReduced);
    }
    return Kind::kScatter;
  }

  const Module& module_;
  int index_;
  const Instruction& instruction_;
  const Shape& result_;
  const Flow& flow_;
  std::span<Edge> edges_;
  Value value_;
  bool is_sound_ = true;
};

uint64_t signature_of(const Module& module, const Instruction& instruction) {
  uint64_t signature = fnv1a(instruction.literal);
  for (const Attribute& attribute : instruction.attributes) {
    if (attribute.id() != AttributeId::kMetadata) signature = mix_bits(signature ^ fnv1a(attribute.text()));
  }
  for (const int callee : instruction.called) {
    const Computation& body = module.computations[callee];
    signature = mix_bits(signature + static_cast<uint64_t>(module.instructions[body.root].opcode));
    if (body.end - body.begin > 3) signature = mix_bits(signature + callee);
  }
  return mix_bits(signature + static_cast<uint64_t>(instruction.opcode));
}

}  // namespace

Value array_of(const Shape& shape, Kind kind) {
  Value value{.kind = kind, .bits = static_cast<uint8_t>(shape.element_bits())};
  value.is_float = shape.type.starts_with('f') || shape.type == "bf16";
  if (shape.type == "pred") value.bits = 8;
  const int merged = std::max(0, shape.rank() - kMaxAxes);
  int64_t size = 1;
  for (int dimension = 0; dimension < shape.rank(); ++dimension) {
    size =
        static_cast<int64_t>(std::min(0x1p40, static_cast<double>(size) * static_cast<double>(shape.dims[dimension])));
    if (dimension < merged) continue;
    value.add_axis(size, Role::kPlain);
    size = 1;
  }
  value.rank = value.full_rank = value.axes;
  value.dimensions = Axes::identity(value.rank);
  value.layout = layout_from(value, merged > 0 ? Dims() : shape.minor_to_major);
  return value;
}

Value operation_of(const Module& module, int instruction, const Shape& result, const Flow& flow,
                   std::span<Edge> edges) {
  Value value = Describer(module, instruction, result, flow, edges).run();
  value.signature = signature_of(module, module.instructions[instruction]);
  return value;
}

}  // namespace hlorank::v2
