#include "graph/cost_tpu.hpp"

#include <algorithm>
#include <cmath>

namespace hlorank {
namespace {

constexpr double kLaunchNs = 500;

double padded_bytes(const Tensor& tensor, Layout layout) { return tensor.bytes() * padding_ratio(tensor, layout); }

bool is_flexible(Family family) {
  return family != Family::kConvolution && family != Family::kDot && family != Family::kParameter &&
         family != Family::kResult;
}

}  // namespace

Layout tpu_default_layout(const Tensor& tensor) {
  Layout best = row_major(tensor.rank());
  double least = 0;
  for (int lanes = tensor.rank() - 1; lanes >= 0; --lanes) {
    for (int sublanes = tensor.rank() - 1; sublanes >= 0; --sublanes) {
      if (!is_matrix_pair(tensor, lanes, sublanes)) continue;
      const Layout layout = layout_of({lanes, sublanes}).completed(tensor.rank());
      const double padding = padding_ratio(tensor, layout);
      if (least > 0 && padding >= least) continue;
      best = layout;
      least = padding;
    }
  }
  return best;
}

bool is_matrix_pair(const Tensor& tensor, int lanes, int sublanes) {
  const auto is_side = [&](int dimension) {
    return tensor.roles[dimension] != Role::kSpatial && tensor.roles[dimension] != Role::kBatch;
  };
  return is_side(lanes) && is_side(sublanes) && tensor.roles[lanes] != tensor.roles[sublanes];
}

bool tpu_needs_copy(const NodeClass& link, const NodePins& pins, Layout from, Layout to) {
  if ((pins[0].empty() && is_flexible(link.producer_family)) || (pins[1].empty() && is_flexible(link.family)))
    return false;
  if (from.size() < 2 || to.size() < 2) return false;
  if (from[0] != to[0] || from[1] != to[1]) return true;
  const Dims& dims = link.tensors[1].dims;
  return pins[0].size() > 2 && pins[1].size() > 2 && !move_between(dims, from, dims, to).free;
}

bool tpu_reshape_copies(const NodeClass& reshape, const NodePins& pins) {
  const Tensor& output = reshape.tensors[0];
  const Tensor& input = reshape.tensors[1];
  if (output.rank() == 0 || input.rank() == 0) return false;
  const Layout to = resolved(output, pins[0]);
  const Layout from = resolved(input, pins[1]);
  return output.dims[to[0]] != input.dims[from[0]] || !move_between(input.dims, from, output.dims, to).free;
}

double matrix_unit_use(const NodeClass& node, const NodePins& pins) {
  const Tensor& output = node.tensors[0];
  return 1 / padding_ratio(output, resolved(output, pins[0]));
}

CostTerms tpu_instruction_cost(const NodeClass& node, const NodePins& pins) {
  if (node.family == Family::kParameter || node.family == Family::kGenerated) return {1};
  CostTerms terms{
      static_cast<float>(kLaunchNs + node.multiply_adds / matrix_unit_use(node, pins) / kTpuMultiplyAddsPerNs)};
  const double passes = node.family != Family::kReshape ? 1 : tpu_reshape_copies(node, pins) ? 1.5 : 0.05;
  for (int tensor = 0; tensor < kTensorsPerNode; ++tensor) {
    const Tensor& own = node.tensors[tensor];
    terms[tensor + 1] = static_cast<float>(passes * padded_bytes(own, resolved(own, pins[tensor])) / kTpuBytesPerNs);
  }
  return terms;
}

CostTerms tpu_link_cost(const NodeClass& link, const NodePins& pins) {
  const Route route = route_of(Target::kTpu, link, pins);
  const double from = route.bytes * padding_ratio(*route.tensor, route.layouts[1]);
  const double to = route.bytes * padding_ratio(*route.tensor, route.layouts[2]);
  const double chain = (link.chain.steps == 0 ? 0.02 : 0.25) * (from + to) / link.fan_in;
  return {static_cast<float>(chain / kTpuBytesPerNs), 0,
          static_cast<float>(route.copies[1] ? kLaunchNs + (from + to) / kTpuBytesPerNs : 0)};
}

}  // namespace hlorank
