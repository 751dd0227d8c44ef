#include "graph/cost.hpp"

#include <algorithm>

#include "graph/cost_cpu.hpp"
#include "graph/cost_tpu.hpp"
#include "graph/opcodes.hpp"

namespace hlorank {

CostTerms cost_terms(const GraphOptions& options, const NodeClass& node, const Choice& choice) {
  if (options.problem == Problem::kTile) return tile_cost(node, choice.tile);
  if (options.target == Target::kCpu) {
    return node.kind == NodeKind::kLink ? cpu_link_cost(node, choice.pins) : cpu_instruction_cost(node, choice.pins);
  }
  return node.kind == NodeKind::kLink ? tpu_link_cost(node, choice.pins) : tpu_instruction_cost(node, choice.pins);
}

double unmodelled_cost(Target target, const Instruction& instruction) {
  const OpcodeInfo info = opcode_info(instruction.opcode);
  if (info.family == Family::kParameter || info.family == Family::kGenerated || info.flow >= Flow::kTranspose) return 0;
  // Most of these fuse with their neighbours, and so pay for no traffic of their own.
  const double per_element = target == Target::kCpu ? 0.05 : 0.0005;
  return std::min(1e15, static_cast<double>(instruction.shape.element_count())) * per_element *
         (info.flow == Flow::kCheap ? 1 : 6);
}

Route route_of(Target target, const NodeClass& link, const NodePins& pins) {
  const Tensor& from = link.tensors[0];
  const Tensor& to = link.tensors[1];
  const Layout made = at_consumer(link.chain, from.unpinned);
  const Layout left = at_consumer(link.chain, resolved(from, pins[0]));
  const Layout taken = resolved(to, pins[1]);
  Route route{.tensor = &to, .bytes = std::min(from.bytes(), to.bytes())};

  if (target == Target::kTpu) {
    // A TPU instruction works in the layout that it is given.
    route.layouts = {left, left, taken, taken};
    route.copies[1] = tpu_needs_copy(link, pins, left, taken);
    return route;
  }
  // On a CPU a pin only stores the value in that order; the instruction itself still works in its own.
  route.layouts = {made, left, taken, to.unpinned};
  for (int copy = 0; copy < Route::kCopies; ++copy) route.copies[copy] = !route.move(copy).free;
  return route;
}

bool reshape_copies(Target target, const NodeClass& reshape, const NodePins& pins) {
  // A CPU reshape is free in row-major order, and its links carry the copies to that.
  return target == Target::kTpu && tpu_reshape_copies(reshape, pins);
}

}  // namespace hlorank
