// The speed benchmarks. Each prints a Markdown table.

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { folder, prepareFolder } from "./inputs.js";
import { chromiumRuntime, nodeRuntime } from "./runtimes.js";

const COLD_STARTS = 7;

const count = (value) => Math.round(value).toLocaleString("en-US");
const time = (ms) => (ms < 1000 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toPrecision(3)} s`);
const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
const megabytes = (bytes) => `${count(bytes / 1e6)} MB`;
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

function printTable(title, header, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log(["", title, "", line(header), line(header.map(() => "---")), ...rows.map(line)].join("\n"));
}

async function peer(runtimes, inputs) {
  const results = [];
  for (const [name, target, candidates] of [
    ["nlp", "tpu"],
    ["unet3d", "tpu"],
    ["mixtral", "tpu", 1000],
    ["resnet50", "tpu", 1000],
  ]) {
    const program = inputs.real(name);
    if (!program) continue;
    const configs = candidates && (await inputs.candidates(program, candidates, target));
    for (const runtime of runtimes) {
      const { value } = await runtime.run("probe-engine.js", "compare", { program, configs, target });
      results.push({ ...value, labels: [name, runtime.name + (value.relaxed ? ", relaxed SIMD" : "")] });
    }
  }
  const batched = ({ ms, batch }) => `${time(ms)} (${batch})`;
  printTable(
    "Config by config (best batch size in brackets), against the engine with its plan",
    [
      "Input",
      "Runtime",
      "Instructions → nodes",
      "Configs",
      "Engine",
      "Rows saved",
      "ONNX Runtime",
      "Ratio",
      "Own kernels",
      "Ratio",
      "Largest difference",
    ],
    results.map((r) => [
      ...r.labels,
      `${count(r.instructions)} → ${count(r.nodes)}`,
      count(r.total),
      time(r.engineMs),
      times(r.rowsSaved),
      batched(r.peerByConfig),
      times(r.peerByConfig.ms / r.engineMs),
      batched(r.ownByConfig),
      times(r.ownByConfig.ms / r.engineMs),
      r.largestDifference.toExponential(0),
    ]),
  );
  printTable(
    "The network alone, on the same plans",
    ["Input", "Runtime", "Engine", "GFLOP/s", "ONNX Runtime", "GFLOP/s", "Ratio"],
    results.map(({ labels, flops, ownNetworkMs, peerNetworkMs }) => [
      ...labels,
      ...[ownNetworkMs, peerNetworkMs].flatMap((ms) => [time(ms), (flops / ms / 1e6).toFixed(1)]),
      times(peerNetworkMs / ownNetworkMs),
    ]),
  );
}

async function start(runtimes, inputs) {
  const program = inputs.sample("attention.hlo");
  const rows = [];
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
      rows.push([`${program}, ${work}`, runtime.name, time(native), time(onnx), times(onnx / native)]);
    }
  }
  printTable(
    "From nothing loaded to the first ranking",
    ["Input", "Runtime", "Engine", "ONNX back end", "Ratio"],
    rows,
  );
}

async function scale(runtimes, inputs) {
  const sized = async (program, configs) => ({ program, configs: await inputs.candidates(program, configs) });
  const unet3d = inputs.real("unet3d");
  const pairs = {
    "20,000 → 200,000 instructions, 1,000 configs": [
      await sized(inputs.synthetic(20_000), 1000),
      await sized(inputs.synthetic(200_000), 1000),
    ],
    ...(unet3d && { "unet3d, 10,000 → 100,000 configs": [await sized(unet3d, 10_000), await sized(unet3d, 100_000)] }),
  };
  const rows = [];
  for (const [label, [small, large]] of Object.entries(pairs)) {
    for (const runtime of runtimes) {
      const rank = (files, options) => runtime.run("probe-api.js", "rank", { ...files, ...options });
      const before = await rank(small, { workers: 1, repeats: 4 });
      const after = await rank(large, { workers: 1, repeats: 2 });
      const [msBefore, msAfter] = [before.value.ms, after.value.ms];
      const { peakBytes } = await rank(large, {});
      rows.push([label, runtime.name, time(msBefore), time(msAfter), times(msAfter / msBefore), megabytes(peakBytes)]);
    }
  }
  printTable(
    "Ten times the work, reading included",
    ["Input", "Runtime", "Before", "After", "Ratio", "Peak memory"],
    rows,
  );
}

async function workers(runtimes, inputs) {
  const program = inputs.real("resnet50");
  if (!program) return;
  const files = { program, configs: await inputs.candidates(program, 20_000), wall: true, repeats: 2 };
  const rows = [];
  for (const runtime of runtimes) {
    const one = await runtime.run("probe-api.js", "rank", { ...files, workers: 1 });
    const all = await runtime.run("probe-api.js", "rank", files);
    rows.push([runtime.name, time(one.value.ms), time(all.value.ms), times(one.value.ms / all.value.ms)]);
  }
  printTable(
    "20,000 candidates for ResNet-50, reading included",
    ["Runtime", "One worker", "One a core", "Ratio"],
    rows,
  );
}

const BENCHMARKS = { peer, start, scale, workers };
const RUNTIMES = { node: nodeRuntime, chromium: chromiumRuntime };

const { values, positionals } = parseArgs({ options: { data: { type: "string" } }, allowPositionals: true });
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
