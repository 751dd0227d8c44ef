// An input just past each limit of docs/formats.md, given to the command under a cap on memory and time.

import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { runCommand } from "./command.js";
import { folder } from "./inputs.js";
import { xplaneOf } from "./profiles.js";
import { fanOut, lines, moduleOf } from "./synthetic.js";
import { megabytes, startTable, time } from "./tables.js";

const MEBIBYTE = 2 ** 20;
const CAPS = {
  nodeFlags: [`--wasm-max-mem-pages=${(2e9 / 2 ** 16) | 0}`, "--max-old-space-size=256"],
  timeout: 30_000,
};

const shaped = (shape) => moduleOf([`x = ${shape} parameter(0)`]);
const blankConfigs = (count) => `[${'{"layouts":{}},'.repeat(count - 1)}{"layouts":{}}]`;

function nestedCalls(depth) {
  const body = (n) =>
    `f${n} {\n  x = f32[] parameter(0)\n${n > 0 ? `  y = f32[] call(x), to_apply=f${n - 1}\n` : ""}}\n`;
  return moduleOf(["x = f32[] parameter(0)", `y = f32[] call(x), to_apply=f${depth}`], lines(depth + 1, body));
}

/** Its directory says that each member unpacks to nearly 4 GB. */
function zipPast32Gigabytes() {
  const zip = Buffer.from(zipSync(Object.fromEntries(lines(9, (n) => [`${n}.hlo`, new Uint8Array(64)]))));
  for (let at = zip.indexOf("PK\x01\x02"); at >= 0; at = zip.indexOf("PK\x01\x02", at + 1)) {
    zip.writeUInt32LE(0xfff00000, at + 24);
  }
  return zip;
}

/** Each gives the input's content, and perhaps its size with zeros added, or its configs. */
const CASES = {
  "A file of 513 MB": () => ({ content: "HloModule m\n", size: 513 * MEBIBYTE }),
  "The same, gzipped": () => ({ content: Buffer.concat(Array(513).fill(gzipSync(Buffer.alloc(MEBIBYTE, " ")))) }),
  "A zip of 36 GB": () => ({ content: zipPast32Gigabytes() }),
  "Archives 5 deep": () => ({ content: lines(5, Number).reduce((inner) => gzipSync(inner), shaped("f32[]")) }),
  "2,000,001 instructions": () => ({ content: moduleOf(lines(2_000_001, (n) => `x${n} = f32[] parameter(${n})`)) }),
  "Tuples 300 deep": () => ({ content: shaped(`${"(".repeat(300)}f32[]${")".repeat(300)}`) }),
  "Calls 300 deep": () => ({ content: nestedCalls(300) }),
  "1,025 dimensions": () => ({ content: shaped(`f32[${Array(1025).fill(1)}]`) }),
  "2,000,001 configs": () => ({ content: fanOut(4), configs: blankConfigs(2_000_001) }),
  "100,001 configs × 10,000 dots": () => ({ content: fanOut(19_998), configs: blankConfigs(100_001) }),
  "16,000,001 events": () => ({ content: xplaneOf(16_000_001) }),
  "XProf's JSON of 129 MB": () => ({ content: `{"byProgram": {}${" ".repeat(129 * MEBIBYTE)}}` }),
};

export function limits() {
  const printRow = startTable("Past each limit, with 2 GB and 30 s", ["Input", "Time", "Peak memory", "Message"]);
  const [input, supplied] = ["past-limit", "past-limit.json"];
  for (const [label, make] of Object.entries(CASES)) {
    const { content, size, configs = "" } = make();
    writeFileSync(join(folder, input), content);
    writeFileSync(join(folder, supplied), configs);
    if (size) truncateSync(join(folder, input), size);
    const args = configs ? ["rank", input, "--configs", supplied] : ["report", input];
    const { ms, status, stderr, peakBytes } = runCommand(args, CAPS);
    const message = stderr.split("\n")[0].replace(/^error: (past-limit: )?/, "");
    printRow([label, time(ms), megabytes(peakBytes), status === 1 ? message : `NOT REFUSED (exit ${status})`]);
    if (status !== 1) process.exitCode = 1;
  }
  for (const name of [input, supplied]) rmSync(join(folder, name));
}
