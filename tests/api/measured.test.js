// Reports on profiles.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { createRanker } from "hlorank";
import { chromeTrace, EXPECTED, opProfile, STEP, xplane } from "./evidence.js";
import { cli, outputOf, sharedFile, temporaryFolder } from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());

const timesOf = ({ instructions }) =>
  Object.fromEntries(
    instructions.filter(({ time_us }) => time_us).map((each) => [each.name, [each.time_us, each.runs]]),
  );
const trace = JSON.stringify(chromeTrace());

for (const [kind, bytes] of Object.entries({
  "an XSpace": xplane(),
  "a Chrome trace": trace,
  "an indented trace with a byte order mark": `\ufeff${JSON.stringify(chromeTrace(), null, 1)}`,
  "a bare list of events, backwards": JSON.stringify(chromeTrace().traceEvents.toReversed()),
  "an op profile": JSON.stringify(opProfile()),
  "a trace in a Markdown fence": `\`\`\`json\r\n${trace}\r\n\`\`\`\r\n`,
  "an op profile in a message": `Here it is:\n\n\`\`\`\n${JSON.stringify(opProfile(), null, 1)}\n\`\`\`\nThanks.`,
})) {
  test(`${kind} gives each instruction's own time in one run on one device`, async () => {
    for (const input of [bytes, gzipSync(bytes)]) {
      const report = await ranker.report(input);
      assert.deepEqual([report.module, report.evidence, report.time_us], ["jit_step", "measured", 47]);
      assert.deepEqual(timesOf(report), EXPECTED);
      assert.equal(report.instructions[0].op_name, "jit(step)/while/body/dot_general");
      assert.deepEqual([report.copied_bytes, report.memory.peak_bytes], [4096 * 128 * 2, null]);
    }
  });
}

test("a profile gives its chip, its sources and the time with the gaps", async () => {
  const report = await ranker.report(xplane());
  assert.deepEqual([report.target, report.wall_time_us, report.profiled_runs], ["tpu-v5e", 52, 2]);
  assert.deepEqual(report.instructions[0].source, { file: "net.py", line: 7 });
  assert.equal(report.instructions[0].flops, 3 * 2 * 4096 * 64 * 64);
  assert.equal((await ranker.report(trace)).instructions[0].roofline_us, null);
});

test("where two cores each count half of a copy's bytes, they count half of the arithmetic too", async () => {
  const { instructions } = await ranker.report(trace.replaceAll('"1048576"', '"524288"'));
  assert.equal(instructions[0].flops, 2 * (await ranker.report(trace)).instructions[0].flops);
});

test("a long wait for a transfer is a finding", async () => {
  const { findings } = await ranker.report(trace.replaceAll(" copy(", " copy-done("));
  assert.equal(findings.find(({ kind }) => kind === "transfer").gain_us, 14);
});

test("a module is chosen by its name, with or without its id", async () => {
  for (const [module, time] of Object.entries({ jit_init: 1.5, "jit_init(7)": 1.5, 7: 1.5, [STEP]: 47 })) {
    assert.equal((await ranker.report(xplane(), { module })).time_us, time, module);
  }
  assert.match((await ranker.report(xplane())).warnings.join(), /--module.*jit_init\(7\)/);
  await assert.rejects(ranker.report(xplane(), { module: "jit_init(8)" }), /jit_init\(7\)/);
});

test("a profile's folder counts a run once, and takes the mean over hosts", () => {
  const files = { "a.trace.json.gz": gzipSync(trace), "a.xplane.pb": xplane(), "b.xplane.pb": xplane({ slower: 3 }) };
  const folder = temporaryFolder();
  const inner = join(folder, "plugins/profile/today");
  mkdirSync(inner, { recursive: true });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(inner, name), bytes);
  for (const [path, input] of [[folder], ["-", zipSync(files)]]) {
    const report = JSON.parse(outputOf(process.execPath, [cli, "report", path, "--json"], { input }));
    assert.deepEqual([report.target, report.time_us], ["tpu-v5e", 2 * 47]);
  }
});

test("a damaged file of a folder is named, and another of the same run serves", async () => {
  const report = await ranker.report([
    { name: "a.xplane.pb", data: xplane().subarray(0, 500) },
    { name: "a.trace.json", data: trace },
  ]);
  assert.equal(report.time_us, 47);
  assert.match(report.warnings.join(), /a\.xplane\.pb.*cut short/);
});

test("a profile that is cut anywhere is refused, with the place", async () => {
  for (const whole of [xplane(), Buffer.from(trace), Buffer.from(JSON.stringify(opProfile()))]) {
    for (let size = 60; size < whole.length; size += 97) {
      await assert.rejects(ranker.report(whole.subarray(0, size)), {
        code: "invalid-input",
        message: /cut short.* byte \d+/,
      });
    }
  }
  await assert.rejects(
    ranker.report(trace.replace('"ts":200', '"ts":2x0')),
    /not valid JSON at byte \d+, in event 7\./,
  );
  await assert.rejects(ranker.report(trace.replace('"dur":12', '"dur":-12')), /"copy\.1" has a negative/);
  const untimed = JSON.stringify(opProfile()).replace(/"rawTime":\d+/, '"rawTime":"n/a"');
  await assert.rejects(ranker.report(untimed), /gives fusion\.3 the time "n\/a"/);
});

test("a trace without XLA's events says how to record them", async () => {
  const events = [{ ph: "X", pid: 1, name: "tile", args: { hlo_module: "jit_f" } }];
  for (const empty of [{ traceEvents: events }, events]) {
    await assert.rejects(ranker.report(JSON.stringify(empty)), /no timed XLA instructions.*jax\.profiler\.trace/);
  }
});

test("a GPU's kernels add up by instruction, and nothing is predicted for it", async () => {
  const kernel = (name, hlo_op, ts, dur, tid = 1) => {
    return { ph: "X", pid: 1, tid, name, ts, dur, args: { hlo_op, hlo_module: "jit_f", name: "jit(f)/dot" } };
  };
  const traceEvents = [
    { ph: "M", pid: 1, name: "process_name", args: { name: "/device:GPU:0" } },
    { ph: "M", pid: 1, tid: 1, name: "thread_name", args: { name: "Stream #13(Compute)" } },
    { ph: "M", pid: 1, tid: 2, name: "thread_name", args: { name: "XLA Ops" } },
    ...[0, 100].flatMap((start) => [
      kernel("gemm", "custom-call.1", start, 20),
      kernel("split_k", "custom-call.1", start + 21, 5),
      kernel("custom-call.1", "custom-call.1", start, 26, 2),
    ]),
  ];
  const report = await ranker.report(JSON.stringify({ traceEvents }));
  assert.deepEqual([report.target, report.device, report.predicted_time_us], [null, "GPU", 0]);
  assert.deepEqual(timesOf(report), { "custom-call.1": [25, 1] });
});

test("two profiles are compared", async () => {
  const { ranking } = await ranker.diff([
    { name: "slow", input: xplane({ slower: 3 }) },
    { name: "fast", input: xplane() },
  ]);
  assert.deepEqual(
    ranking.map(({ file, time_us }) => `${file} ${time_us}`),
    ["fast 47", "slow 141"],
  );
});

test("a ranking of a profile's single instructions is warned of", async () => {
  assert.match((await ranker.inspect(trace)).warnings.join(), /only single instructions/);
});

for (const name of ["vllm-qwen2", "vllm-qwen3"]) {
  const { path, options } = sharedFile(`profiles/${name}.trace.json.gz`);
  test(`the times of ${name} add up to the trace's own`, options, async () => {
    const { traceEvents } = JSON.parse(gunzipSync(readFileSync(path)));
    const lineOf = ({ pid, tid }) => `${pid} ${tid}`;
    const eventsOn = (line) => {
      const lines = new Set(traceEvents.filter(({ ph, args }) => ph === "M" && args?.name === line).map(lineOf));
      return traceEvents.filter((event) => event.ph === "X" && lines.has(lineOf(event)));
    };
    const report = await ranker.report(readFileSync(path));
    const module = report.warnings.join().match(/and (\S+) was taken/)[1];
    const runs = eventsOn("XLA Modules").filter((run) => run.name === module);
    const isInRun = ({ pid, ts }) => runs.some((run) => run.pid === pid && run.ts <= ts && ts < run.ts + run.dur);
    const ops = eventsOn("XLA Ops").filter(isInRun);
    const sums = new Map();
    for (const op of ops) sums.set(op.name, (sums.get(op.name) ?? 0) + op.dur / runs.length);
    const timed = report.instructions.filter(({ time_us }) => time_us !== null);
    assert.equal(timed.length, sums.size);
    for (const each of timed) assert.ok(Math.abs(each.time_us - sums.get(each.name)) < 1e-3, each.name);

    // The profiler counts a copy's bytes without their padding.
    const accessed = new Map(ops.map((op) => [op.name, Number(op.args.bytes_accessed)]));
    const copies = timed.filter(({ opcode }) => opcode === "copy");
    assert.ok(copies.length > 0);
    for (const each of copies) assert.equal(2 * each.bytes, accessed.get(each.name), each.name);
  });
}
