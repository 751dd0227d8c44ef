// Whatever a reader accepts, the models of both compilers score and explain. Their networks are untrained.
#include <cmath>

#include "model/v2/problem.hpp"
#include "model/v3/problem.hpp"
#include "spaces/layouts.hpp"
#include "tests/fuzz/check.hpp"

using namespace hlorank;

namespace {

void ask(v2::ForecastProblem& problem, const ConfigSet& configs) {
  for (size_t config = 0; config < configs.size(); ++config) {
    fuzz::require(!std::isnan(problem.log_cost({&configs, config})), "a cost is a number");
    problem.break_down({&configs, config}, 1);
    problem.view({&configs, config});
  }
}

// It is scored in pieces, and its tuples have no indices.
Program as_tpugraphs(Program program) {
  program.format = "tpugraphs-npz";
  for (Instruction& instruction : program.module.instructions) {
    if (instruction.is(Opcode::kGetTupleElement)) instruction.attributes = {};
  }
  return program;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const v2::Nets rules;
  static const v2::Net untrained(v3::kKernelQuestion, {.width = 16}, 0);
  try {
    const Program program = read_program(fuzz::view(data, size));
    const ConfigSet for_cpu = random_layouts(program, target_named("cpu"), 2, 0.5, 0);
    v3::CpuProblem cpu(untrained, {}, program, for_cpu.sections());
    ask(cpu, for_cpu);
    const ConfigSet for_tpu = random_layouts(program, target_named("tpu"), 2, 0.5, 0);
    for (const Program& each : {program, as_tpugraphs(program)}) {
      v2::CompilerProblem tpu(rules, each, chip_named("tpu-v5e"), for_tpu.sections());
      ask(tpu, for_tpu);
      tpu.account({});
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
