// Builds and runs one of the trainer's benchmarks. docs/training.md describes them.

import { join } from "node:path";
import { compile } from "../../../scripts/lib/cmake.js";
import { exitCodeOf, main, root, StepError } from "../../../scripts/lib/run.js";
import { environment } from "../../../scripts/lib/toolchain.js";

const BENCHMARKS = {
  fit: { python: "jax", targets: ["hlorank-train"] },
  ablation: { python: "jax", targets: ["hlorank-train"] },
  collection: { python: "jax", targets: ["hlorank-train"] },
  peer: { python: "torch", targets: ["hlorank-train", "dump_batch"] },
  segment_memory: { targets: ["segment_memory"] },
  segment_speed: { targets: ["segment_speed"] },
};

await main(async () => {
  const [name, ...args] = process.argv.slice(2);
  if (!Object.hasOwn(BENCHMARKS, name)) throw new StepError(`Name one of: ${Object.keys(BENCHMARKS).join(", ")}.`);
  const { python, targets } = BENCHMARKS[name];
  await compile("native", targets);
  const options = { output: "inherit", cwd: process.env.INIT_CWD ?? process.cwd() };
  if (!python) return exitCodeOf(join(root, "build/native/tests/bench/trainer", name), args, options);
  const script = join(root, "tests/bench/trainer", `${name}.py`);
  return exitCodeOf((await environment(python)).tool("python"), [script, ...args], options);
});
