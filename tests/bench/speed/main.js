// The speed benchmarks. Each prints a Markdown table.

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { commands } from "./command.js";
import { folder, prepareFolder } from "./inputs.js";
import { limits } from "./limits.js";
import { chromiumRuntime, nodeRuntime } from "./runtimes.js";
import { scale } from "./scale.js";
import { count, startTable, time, times } from "./tables.js";

const COLD_STARTS = 5;

const options = { data: { type: "string" }, input: { type: "string", multiple: true } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const WORKLOADS = { unet3d: undefined, nlp: undefined, resnet50: 1000, mixtral: 1000 };

async function peer(runtimes, inputs) {
  const printRow = startTable(
    "The engine, against evaluating config by config (best form and batch size in brackets)",
    [
      ...["Input", "Runtime", "Instructions → nodes", "Configs", "Engine", "Plan, network", "Rows saved"],
      ...["ONNX Runtime", "Ratio", "Own kernels", "Ratio", "Largest difference"],
    ],
  );
  const networkRows = [];
  for (const [name, candidates] of Object.entries(WORKLOADS)) {
    const program = (values.input?.includes(name) ?? true) && inputs.real(name);
    if (!program) continue;
    const configs = candidates && (await inputs.candidates(program, candidates));
    for (const runtime of runtimes) {
      const { value } = await runtime.run("probe-engine.js", "compare", { program, configs, target: "tpu" });
      const { engine, flops, ownNetworkMs, peerNetworkMs } = value;
      const labels = [name, runtime.name];
      const against = ({ ms, batch, form }) => [
        `${time(ms)} (${form ? `${form}, ` : ""}${batch})`,
        times(ms / engine.ms),
      ];
      printRow([
        ...labels,
        `${count(value.instructions)} → ${count(value.nodes)}`,
        count(value.total),
        time(engine.ms),
        [engine.planMs, engine.networkMs].map((ms) => `${count((100 * ms) / engine.ms)}%`).join(", "),
        times(value.rowsSaved),
        ...[value.peerByConfig, value.ownByConfig].flatMap(against),
        value.largestDifference.toExponential(0),
      ]);
      const speed = (ms) => (flops / ms / 1e6).toFixed(1);
      networkRows.push([
        ...[...labels, time(ownNetworkMs), speed(ownNetworkMs)],
        ...[...Object.values(value.peerMsByForm).map(time), speed(peerNetworkMs), times(peerNetworkMs / ownNetworkMs)],
      ]);
    }
  }
  const header = ["Input", "Runtime", "Engine", "GFLOP/s", "Exported", "Fused", "Grouped", "Best GFLOP/s", "Ratio"];
  networkRows.forEach(startTable("The network alone, on the same plans", header));
}

async function start(runtimes, inputs) {
  const program = inputs.sample("attention.hlo");
  const printRow = startTable("From nothing loaded to the first ranking", [
    "Input",
    "Runtime",
    "Engine",
    "ONNX back end",
    "Ratio",
  ]);
  for (const [work, configs] of [
    ["32 configs", await inputs.candidates(program, 32)],
    ["a default search", undefined],
  ]) {
    for (const runtime of runtimes) {
      const ms = { native: [], onnx: [] };
      for (let run = 0; run < COLD_STARTS; run++) {
        for (const backend of Object.keys(ms)) {
          ms[backend].push((await runtime.run("probe-api.js", "firstRanking", { program, configs, backend })).value);
        }
      }
      const [native, onnx] = [median(ms.native), median(ms.onnx)];
      printRow([`${program}, ${work}`, runtime.name, time(native), time(onnx), times(onnx / native)]);
    }
  }
}

async function workers(runtimes, inputs) {
  const program = inputs.real("resnet50");
  if (!program) return;
  const header = ["ResNet-50", "Runtime", "One worker", "One a core", "Ratio"];
  const printRow = startTable("Several workers, reading included", header);
  for (const [label, call] of [
    ["A search for `tpu-v5e`", { program, target: "tpu-v5e" }],
    ["2,000 candidates for `cpu`", { program, target: "cpu", configs: await inputs.candidates(program, 2000, "cpu") }],
  ]) {
    for (const runtime of runtimes) {
      const one = await runtime.run("probe-api.js", "ask", { ...call, repeats: 2, workers: 1 });
      const all = await runtime.run("probe-api.js", "ask", { ...call, repeats: 2 });
      printRow([label, runtime.name, time(one.value.ms), time(all.value.ms), times(one.value.ms / all.value.ms)]);
    }
  }
}

const BENCHMARKS = { peer, commands, start, scale, limits, workers };
const RUNTIMES = { node: nodeRuntime, chromium: chromiumRuntime };

const unknown = positionals.find((word) => !(word in BENCHMARKS || word in RUNTIMES));
if (unknown) {
  console.error(`There is no ${unknown}. Choose from ${Object.keys({ ...BENCHMARKS, ...RUNTIMES }).join(", ")}.`);
  process.exit(2);
}
function chosenFrom(choices) {
  const named = positionals.filter((word) => word in choices);
  return (named.length > 0 ? named : Object.keys(choices)).map((name) => choices[name]);
}

const inputs = await prepareFolder(values.data);
const runtimes = await Promise.all(chosenFrom(RUNTIMES).map((make) => make(folder)));
console.log(`${cpus()[0].model}, ${cpus().length} cores`);
try {
  for (const benchmark of chosenFrom(BENCHMARKS)) await benchmark(runtimes, inputs);
} finally {
  for (const runtime of runtimes) await runtime.close();
}
