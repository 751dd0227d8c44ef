// Retrains shipped models, and prints the scores that their cards state.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { compile } from "./lib/cmake.js";
import { main, StepError } from "./lib/run.js";
import { tpuCompiler } from "./models/compiler.js";
import { cpuLayout } from "./models/cpu.js";
import { cpuCompiler } from "./models/cpu-compiler.js";
import { tpuLayout, tpuTile } from "./models/tpu.js";

/** @type {Record<string, (folders: import("./models/trainer.js").Folders) => void>} */
const RECIPES = {
  "cpu-compiler": cpuCompiler,
  "cpu-layout": cpuLayout,
  "tpu-compiler": tpuCompiler,
  "tpu-layout": tpuLayout,
  "tpu-tile": tpuTile,
};
const USAGE = `Usage: npm run models -- ${Object.keys(RECIPES).join("|")}... [--tpugraphs FOLDER]`;

function parseCommand() {
  try {
    return parseArgs({ allowPositionals: true, options: { tpugraphs: { type: "string" } } });
  } catch (error) {
    throw new StepError(`${error instanceof Error ? error.message : error}\n${USAGE}`);
  }
}

await main(async () => {
  const { positionals: names, values } = parseCommand();
  if (names.length === 0 || names.some((name) => !Object.hasOwn(RECIPES, name))) throw new StepError(USAGE);
  await compile("native", ["hlorank-train", "hlorank-simulate"]);
  const tpugraphs = values.tpugraphs && resolve(process.env.INIT_CWD ?? ".", values.tpugraphs);
  const scratch = mkdtempSync(join(tmpdir(), "hlorank-models-"));
  try {
    for (const name of names) RECIPES[name]?.({ scratch, tpugraphs });
  } finally {
    rmSync(scratch, { recursive: true });
  }
});
