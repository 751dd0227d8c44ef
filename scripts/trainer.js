// Builds the native trainer and runs it, in the folder where npm was called.

import { join } from "node:path";
import { compile } from "./lib/cmake.js";
import { exitCodeOf, main, root } from "./lib/run.js";

await main(async () => {
  const { env } = await compile("native", ["hlorank-train"]);
  const cwd = process.env.INIT_CWD ?? process.cwd();
  const trainer = join(root, "build/native/trainer/hlorank-train");
  return exitCodeOf(trainer, process.argv.slice(2), { env, cwd, output: "inherit" });
});
