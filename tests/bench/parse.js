// HLO text parsing in WebAssembly against XLA's native parser, and its time and memory at ten times the size.
// Usage: node tests/bench/parse.js [FILE...]; by default the five largest dumps in ../shared. Needs `npm run build`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { environment } from "../../scripts/lib/toolchain.js";
import { inspectIn, newCore, root } from "../formats/support.js";

const RUNS = 5;
const XLA_TIMER = `
import sys, time
from jaxlib import _hlo
text = open(sys.argv[1]).read()
times = []
for _ in range(${RUNS}):
    start = time.process_time()
    module = _hlo.hlo_module_from_text(text)
    times.append(time.process_time() - start)
    del module
print(1000 * min(times))`;

function largestDumps() {
  const folder = join(root, "../shared/data/hlo");
  return readFileSync(join(folder, "INDEX.tsv"), "utf8")
    .split("\n")
    .map((row) => row.split("\t"))
    .filter(([, format, , , , computations]) => format === "hlo-text" && computations)
    .sort((a, b) => b[4] - a[4])
    .slice(0, 5)
    .map(([file]) => join(folder, file));
}

/** One module that holds every computation `times` over, under new names. */
function enlarged(text, times) {
  const headers = [...text.matchAll(/^(?:ENTRY )?%?([\w.-]+) .*\{$/gm)];
  const names = new Set(headers.map(([, name]) => name));
  const body = text.slice(headers[0].index).replace(/^ENTRY /m, "");
  const copy = (number) => body.replace(/[\w.-]+/g, (word) => (names.has(word) ? `${word}_${number}` : word));
  return [text, ...Array.from({ length: times - 1 }, (_, number) => copy(number))].join("\n");
}

/** The least CPU time of reading, checking and freeing the text, and the memory of a fresh core that did. */
async function measure(text) {
  const data = new Blob([text]);
  const core = await newCore();
  const { instructions } = await inspectIn(core, data);
  const megabytes = core.memoryBytes / 1e6;
  let milliseconds = Number.POSITIVE_INFINITY;
  for (let run = 0; run < RUNS; run++) {
    const start = process.cpuUsage();
    await inspectIn(core, data);
    const { user, system } = process.cpuUsage(start);
    milliseconds = Math.min(milliseconds, (user + system) / 1000);
  }
  return { instructions, milliseconds, megabytes };
}

const python = (await environment("jax")).tool("python");
const round = (value) => Number(value.toPrecision(3));
const rows = {};
for (const file of process.argv.length > 2 ? process.argv.slice(2) : largestDumps()) {
  const text = readFileSync(file, "utf8");
  const xla = Number(execFileSync(python, ["-c", XLA_TIMER, file], { stdio: ["ignore", "pipe", "ignore"] }));
  const once = await measure(text);
  const tenfold = await measure(enlarged(text, 10));
  if (tenfold.instructions !== 10 * once.instructions) throw new Error(`${file} was not enlarged ten times.`);
  rows[basename(file).slice(0, 32)] = {
    MB: round(text.length / 1e6),
    "XLA ms": round(xla),
    "WASM ms": round(once.milliseconds),
    faster: round(xla / once.milliseconds),
    "time at 10x": round(tenfold.milliseconds / once.milliseconds),
    "memory MB": round(once.megabytes),
    "memory MB at 10x": round(tenfold.megabytes),
  };
}
console.table(rows);
