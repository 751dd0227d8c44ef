// Runs one of the commands that make the models' data, on the toolchain's Python.

import { delimiter, join } from "node:path";
import { compile } from "./lib/cmake.js";
import { exitCodeOf, main, root, StepError } from "./lib/run.js";
import { environment } from "./lib/toolchain.js";

/** @type {Record<string, { module: string, commands: string[] }>} */
const TARGETS = {
  cpu: {
    module: "dataset",
    commands: [
      "collect",
      "collect_kernels",
      "collect_wide",
      "refine",
      "summary",
      "bench_search",
      "bench_copies",
      "bench_verify",
    ],
  },
  tpu: { module: "corpus", commands: ["setup", "collect", "summary", "bench_estimates"] },
};

await main(async () => {
  const [command = "", ...args] = process.argv.slice(2).flatMap((arg) => arg.split(/(?<=^--target)=/));
  const [, name = "cpu"] = args.includes("--target") ? args.splice(args.indexOf("--target"), 2) : [];
  const target = TARGETS[name];
  if (!target) throw new StepError(`--target must be ${Object.keys(TARGETS).join(" or ")}, not ${name}.`);
  if (!target.commands.includes(command)) {
    const lists = Object.entries(TARGETS).map(([key, { commands }]) => `with --target ${key}: ${commands.join(", ")}`);
    throw new StepError(`Name a command; ${lists.join("; ")}.`);
  }
  if (command === "bench_estimates" || args.includes("--labels")) await compile("native", ["hlorank-labels"]);

  const python = process.env.HLORANK_PYTHON || (await environment("python")).tool("python");
  const env = {
    PYTHONPATH: [join(root, "python"), join(root, "models")].join(delimiter),
    HLORANK_PYTHON: python,
    ...(name === "tpu" && { JAX_PLATFORMS: "cpu" }),
  };
  const module = command === "setup" ? ["hlorank", "setup-tpu"] : [`${target.module}.${command}`];
  const cwd = process.env.INIT_CWD ?? process.cwd();
  return exitCodeOf(python, ["-m", ...module, ...args], { env, cwd, output: "inherit" });
});
