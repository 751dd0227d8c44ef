#include "model/v3/problem.hpp"

#include <algorithm>

#include "model/v2/written.hpp"

namespace hlorank::v3 {
namespace {

// The output's axes, in the order that they have in what is read.
v2::Layout order_of(const Value& output, const Read& read) {
  std::vector<Stride> digits = read.digits;
  std::ranges::stable_sort(digits, {}, &Stride::step);
  v2::Layout layout;
  for (const Stride& digit : digits) {
    if (digit.output_axis < output.rank) layout.order.add(digit.output_axis);
  }
  return layout;
}

}  // namespace

CpuProblem::CpuProblem(const v2::Net& net, const v2::Experience& experience, const Program& program,
                       const Sections& sections)
    : ForecastProblem(std::make_unique<CpuCompiler>(net), program, v2::lower_for_cpu(program.module), sections) {
  warn_if_unfamiliar(experience, kernel_question(schedule_of(lowered_, {})).graph.features);
}

Copy CpuProblem::copy_of(const Flow& flow, int output, const Read& read) const {
  const Value& value = flow[output];
  const int to = instruction_of(value);
  int port = value.is(Kind::kPin) ? value.number : -1;
  if (value.is(Kind::kCopy) && !flow.uses(output).empty()) {
    const Use use = flow.uses(output)[0];
    if (!flow[use.user].is(Kind::kResult, Kind::kCarry)) port = use.edge - flow[use.user].first_edge;
  }
  const int from = instruction_of(flow[read.value]);
  return {.from = from,
          .to = to,
          .port = port,
          .shape = v2::shape_of(value, program_.module.instructions[from].shape),
          .from_layout = v2::written_layout(value, order_of(value, read)),
          .to_layout = v2::written_layout(value, value.layout),
          .bytes = value.elements() * value.bits / 8,
          .executions = value.runs};
}

// A copy is a kernel's read of a whole tensor in another order, whatever else the kernel does.
Breakdown CpuProblem::break_down(ConfigRef config, double score) {
  const Schedule schedule = schedule_of(lowered_, v2::choices_of(program_, config));
  v2::CopyList copies;
  for (size_t kernel = 0; kernel < schedule.kernels.size(); ++kernel) {
    const int output = schedule.kernels[kernel].outputs[0];
    const LoopNest& nest = schedule.nests[kernel];
    const bool sums = nest.count(Kind::kReduce) + nest.count(Kind::kProduct) > 0;
    for (const Read& read : nest.reads) {
      const bool is_whole = schedule.flow[read.value].elements() >= schedule.flow[output].elements();
      if (is_whole && read.reorders() && !sums) {
        copies.add(copy_of(schedule.flow, output, read));
      }
    }
  }
  return {costs_of(forecast(config), score), copies.take()};
}

}  // namespace hlorank::v3
