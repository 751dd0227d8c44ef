#include "model/v2/products.hpp"

#include <algorithm>

namespace hlorank::v2 {
namespace {

constexpr int64_t kLeastBatch = 8;

// The compiler folds a transpose that brings the right operand's free dimensions first, by swapping the operands.
std::vector<bool> swapped_dots(const Module& module) {
  std::vector<int> users(module.instructions.size());
  for (const Instruction& instruction : module.instructions) {
    for (const int operand : instruction.operands) ++users[operand];
  }
  std::vector<bool> is_swapped(module.instructions.size());
  for (const Instruction& transpose : module.instructions) {
    if (!transpose.is(Opcode::kTranspose) || transpose.operands.size() != 1) continue;
    const Instruction& dot = module.instructions[transpose.operands[0]];
    if (!dot.is(Opcode::kDot) || dot.operands.empty() || users[transpose.operands[0]] != 1) continue;
    const DotDims dims = dot_dims_of(dot.attributes);
    const int64_t batches = std::ssize(dims.lhs_batch);
    const int64_t first_right = module.instructions[dot.operands[0]].shape.rank() - std::ssize(dims.lhs_contracting);
    Dims swapped;
    for (const auto& [begin, end] :
         {std::pair<int64_t, int64_t>(0, batches), {first_right, dot.shape.rank()}, {batches, first_right}}) {
      for (int64_t dimension = begin; dimension < end; ++dimension) swapped.push_back(dimension);
    }
    is_swapped[transpose.operands[0]] = transpose.get(attr::kDimensions) == swapped;
  }
  return is_swapped;
}

// Reads a product from the layouts that a forecast gives it.
class ProductReader {
 public:
  ProductReader(const Flow& flow, int index, bool is_swapped)
      : flow_(flow),
        value_(flow[index]),
        input_(order_of(flow.operands(index)[is_swapped ? 1 : 0])),
        kernel_(order_of(flow.operands(index)[is_swapped ? 0 : 1])),
        row_role_(is_swapped ? Role::kRight : Role::kLeft),
        rows_(first_with(row_role_)),
        columns_(first_with(is_swapped ? Role::kLeft : Role::kRight)),
        depth_(value_.contraction) {}

  tiles::Product matrices() const {
    const auto is_turned = [](const Axes& order, int usual_sublanes) {
      return usual_sublanes != kNoAxis && order[0] == usual_sublanes;
    };
    return {.rows = size(rows_),
            .columns = size(columns_),
            .depth = size(depth_),
            .input = {.is_turned = is_turned(input_, rows_)},
            .kernel = {.is_turned = is_turned(kernel_, depth_)},
            .output = {.is_turned = is_turned(value_.layout.order, rows_)}};
  }

  // The result's order, with each contracted axis behind the one that it follows in an operand.
  std::vector<tiles::Outer> outer_of_dot() const {
    std::vector<int> axes;
    for (const Axes* order : {&value_.layout.order, &input_, &kernel_}) {
      auto next = axes.begin();
      for (int place = order->size() - 1; place >= 0; --place) {
        const int axis = (*order)[place];
        if (axis == kNoAxis || axis == rows_ || axis == columns_ || axis == depth_) continue;
        const auto known = std::ranges::find(axes, axis);
        next = (known == axes.end() ? axes.insert(next, axis) : known) + 1;
      }
    }
    std::vector<tiles::Outer> outer;
    for (const int axis : axes) {
      const Role role = value_.roles[axis];
      const bool is_tied = axis < value_.rank && role != row_role_;
      outer.push_back({.output = axis < value_.rank ? size(axis) : 1,
                       .kernel = role == row_role_ ? 1 : size(axis),
                       .input = is_tied && role != Role::kBatch ? 1 : size(axis),
                       .is_tied = is_tied});
    }
    return outer;
  }

  std::optional<std::vector<tiles::Outer>> outer_of_convolution(const Instruction& instruction,
                                                                const Shape& input) const {
    const ConvolutionDims& dims = instruction.get(attr::kDimLabels);
    const Window& window = instruction.get(attr::kWindow);
    if (window.size() != dims.output_spatial.size() || window.size() != dims.input_spatial.size()) return std::nullopt;
    std::vector<tiles::Outer> outer;
    for (size_t place = 0; place < window.size(); ++place) {
      if (dims.input_spatial[place] < 0 || dims.input_spatial[place] >= input.rank()) return std::nullopt;
      const int axis = value_.dimensions.find(static_cast<int>(dims.output_spatial[place]));
      outer.push_back(tiles::outer_of(window[place], size(axis), input.dims[dims.input_spatial[place]]));
    }
    return outer;
  }

 private:
  Axes order_of(const Edge& edge) const { return flow_[edge.source].layout.order.then(edge.to); }
  int64_t size(int axis) const { return static_cast<int64_t>(value_.size_of(axis)); }

  int first_with(Role role) const {
    const auto* found = std::ranges::find(value_.layout.order, role, [&](int axis) { return value_.roles[axis]; });
    return found == value_.layout.order.end() ? kNoAxis : *found;
  }

  const Flow& flow_;
  const Value& value_;
  Axes input_;  // The operands' layouts, in the product's axes.
  Axes kernel_;
  Role row_role_;
  int rows_;
  int columns_;
  int depth_;
};

// The buffers that a kernel reads or writes for one of its product's tensors.
class Buffers {
 public:
  Buffers(const Flow& flow, const Fused& kernel) : flow_(flow), kernel_(kernel) {}

  // Looks upstream from `index`, but not past `stop`.
  void gather(int index, int stop) {
    if (index == stop || std::ranges::find(seen_, index) != seen_.end()) return;
    seen_.push_back(index);
    const bool is_member = std::ranges::binary_search(kernel_.members, index);
    if (!is_member || std::ranges::find(kernel_.outputs, index) != kernel_.outputs.end()) buffers_.push_back(index);
    if (!is_member) return;
    for (const Edge& edge : flow_.operands(index)) gather(edge.source, stop);
  }

  void add(int index) { buffers_.push_back(index); }

  // Small ones, such as a bias, do not count. What the kernel only computes or reduces still takes a block.
  void describe(double elements, tiles::Tensor& tensor) const {
    double near = 0;
    double all = 0;
    for (const int index : buffers_) {
      const Value& buffer = flow_[index];
      const double bytes = 2 * buffer.elements() < elements ? 0 : buffer.bits / 8.0;
      all += bytes;
      if (buffer.is_fast || buffer.is_prefetched) near += bytes;
    }
    tensor.bytes = all > 0 ? all : 2;
    tensor.is_near = 2 * near >= all;
  }

 private:
  const Flow& flow_;
  const Fused& kernel_;
  std::vector<int> seen_;
  std::vector<int> buffers_;
};

void describe_buffers(const Flow& flow, const Fused& kernel, int index, bool is_swapped, tiles::Product& product) {
  for (const int operand : {0, 1}) {
    const int source = flow.operands(index)[operand].source;
    Buffers buffers(flow, kernel);
    buffers.gather(source, -1);
    buffers.describe(flow[source].elements(), (operand == 0) != is_swapped ? product.input : product.kernel);
  }
  Buffers buffers(flow, kernel);
  for (const int output : kernel.outputs) {
    if (output >= index) buffers.gather(output, index);
  }
  if (std::ranges::find(kernel.outputs, index) != kernel.outputs.end()) buffers.add(index);
  buffers.describe(flow[index].elements(), product.output);
}

// Whether the compiler often writes the product otherwise than the forecast has it, so that bounds would be misread.
bool is_doubtful(const Instruction& instruction, const Value& value, const tiles::Product& product) {
  if (instruction.is(Opcode::kConvolution)) {
    // A kernel's gradient over a small batch: its image is moved into the batch.
    const auto is_image = [](const tiles::Outer& outer) { return outer.kernel > outer.output; };
    return product.depth < kLeastBatch && std::ranges::any_of(product.outer, is_image);
  }
  const bool is_split =
      value.rank > std::ranges::count_if(instruction.shape.dims, [](int64_t size) { return size > 1; });
  const bool may_be_swapped = product.input.is_turned && product.kernel.is_turned && product.output.is_turned;
  return is_split || may_be_swapped;
}

std::optional<tiles::Product> forecast_product(const Module& module, const Instruction& instruction, const Flow& flow,
                                               int index, bool is_swapped) {
  if (flow[index].is_grouped || flow[index].is_respaced) return std::nullopt;
  const ProductReader reader(flow, index, is_swapped);
  auto outer = instruction.is(Opcode::kDot)
                   ? reader.outer_of_dot()
                   : reader.outer_of_convolution(instruction, module.instructions[instruction.operands[0]].shape);
  if (!outer) return std::nullopt;
  tiles::Product product = reader.matrices();
  product.outer = std::move(*outer);
  product.passes = tiles::passes_of(module, instruction);
  if (!tiles::is_tileable(product) || is_doubtful(instruction, flow[index], product)) return std::nullopt;
  return product;
}

}  // namespace

std::vector<ProductKernel> product_kernels(const Module& module, std::span<const Site> sites,
                                           const Forecast& forecast) {
  const Flow& flow = forecast.copied.flow;
  const std::vector<bool> is_swapped = swapped_dots(module);
  const auto is_product = [&](int index) { return flow[index].is(Kind::kProduct); };
  std::vector<ProductKernel> found;
  for (size_t place = 0; place < forecast.kernels.size(); ++place) {
    const Fused& kernel = forecast.kernels[place];
    if (std::ranges::count_if(kernel.members, is_product) != 1) continue;
    const int index = *std::ranges::find_if(kernel.members, is_product);
    const int instruction = sites[flow[index].site].instruction;
    const Instruction& written = module.instructions[instruction];
    if (!written.is(Opcode::kDot, Opcode::kConvolution) || written.operands.size() != 2) continue;
    if (flow[index].edge_count != 2) continue;
    std::optional<tiles::Product> product =
        flow[index].kernel >= 0 ? tiles::compiled_product(module, instruction)
                                : forecast_product(module, written, flow, index, is_swapped[instruction]);
    if (!product) continue;
    describe_buffers(flow, kernel, index, is_swapped[instruction], *product);
    found.push_back({place, index, instruction, std::move(*product)});
  }
  return found;
}

}  // namespace hlorank::v2
