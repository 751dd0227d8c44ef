// What ten times the work costs.

import { traceOf, xplaneOf } from "./profiles.js";
import { distinctShapes, fanOut, manyCalls, syntheticHlo } from "./synthetic.js";
import { count, megabytes, startTable, time, times } from "./tables.js";

/** Each is a label, the smaller size, a function from a size to a call, and whether to run it in a tab too. */
function casesFor(inputs) {
  const made = (make, size) => inputs.write(`${make.name}-${size}`, () => make(size));
  const asked = (method, make, target) => (size) => ({ method, program: made(make, size), target });
  const ranked = async (program, configs, target) => ({
    program,
    target,
    configs: await inputs.candidates(program, configs, target),
  });
  const unet3d = inputs.real("unet3d");
  return [
    ...(unet3d ? [["`rank` of unet3d's configs", 10_000, (size) => ranked(unet3d, size)]] : []),
    ["`rank` of 100 configs for `cpu`, by instructions", 5000, (size) => ranked(made(syntheticHlo, size), 100, "cpu")],
    ["`rank` of 10 configs, by instructions", 5000, (size) => ranked(made(syntheticHlo, size), 10)],
    ["A search, by instructions that read one value", 5000, asked("rank", fanOut)],
    ["A search, by instructions of distinct shapes", 5000, asked("rank", distinctShapes)],
    ["`explain`, by calls and called instructions", 5000, asked("explain", manyCalls)],
    ["`report`, by events of a trace", 50_000, asked("report", traceOf)],
    ["`report`, by events of an `.xplane.pb`", 500_000, asked("report", xplaneOf)],
    ["`report`, by instructions", 100_000, asked("report", syntheticHlo, "tpu-v5e"), true],
  ];
}

export async function scale(runtimes, inputs) {
  const header = ["Call", "Size", "Runtime", "Time", "Ratio", "Peak memory", "Ratio"];
  const printRow = startTable("Ten times the work, reading included", header);
  for (const [label, size, callOf, needsTab] of casesFor(inputs)) {
    const calls = [await callOf(size), await callOf(10 * size)];
    const runtime = runtimes.at(needsTab ? -1 : 0);
    const runs = [];
    for (const call of calls) {
      const failed = (error) => ({ failure: error.message.split("\n")[0] });
      runs.push(
        await runtime.run("probe-api.js", "ask", { ...call, workers: 1, repeats: needsTab ? 1 : 2 }).catch(failed),
      );
    }
    const [before, after] = runs;
    const failure = before.failure ?? after.failure;
    if (failure) process.exitCode = 1;
    const change = (show, pick) => [runs.map(pick).map(show).join(" → "), times(pick(after) / pick(before))];
    printRow([
      ...[label, `${count(size)} → ${count(10 * size)}`, runtime.name],
      ...(failure ? [failure] : [...change(time, (run) => run.value.ms), ...change(megabytes, (run) => run.peakBytes)]),
    ]);
  }
}
