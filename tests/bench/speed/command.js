// Whole runs of the command, from the start of Node to its exit.

import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { folder } from "./inputs.js";
import { startTable, time, times } from "./tables.js";

const REPEATS = 5;
const REPORT_PEAK = new URL("report-peak.js", import.meta.url).href;

/** Its output goes to a file. */
export function runCommand(args, { nodeFlags = [], timeout } = {}) {
  const output = openSync(join(folder, "output.txt"), "w");
  const start = performance.now();
  const ended = spawnSync(process.execPath, [...nodeFlags, "--import", REPORT_PEAK, "dist/cli.js", ...args], {
    cwd: folder,
    stdio: ["ignore", output, "pipe", "pipe"],
    encoding: "utf8",
    timeout,
  });
  const ms = performance.now() - start;
  closeSync(output);
  return { ms, status: ended.status, stderr: ended.stderr, peakBytes: Number(ended.output[3]) };
}

function timeOf(args) {
  const { ms, status, stderr } = runCommand(args);
  if (status !== 0) throw new Error(`hlorank ${args.join(" ")} failed: ${stderr}`);
  return ms;
}

export function commands(_runtimes, inputs) {
  const printRow = startTable("Whole commands", ["Input", "Command", "Time", "Against", "Time", "Ratio"]);
  for (const [name, own, peer] of [
    ["nlp", ["rank", "--json"], ["rank"]],
    ["mixtral", ["rank"], ["inspect"]],
  ]) {
    const file = inputs.real(name);
    if (!file) continue;
    const runs = Array.from({ length: REPEATS }, () => [own, peer].map((args) => timeOf([...args, file])));
    const [ownMs, peerMs] = [0, 1].map((side) => Math.min(...runs.map((run) => run[side])));
    printRow([name, `\`${own.join(" ")}\``, time(ownMs), `\`${peer.join(" ")}\``, time(peerMs), times(ownMs / peerMs)]);
  }
}
