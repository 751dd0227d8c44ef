import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createRanker } from "../../dist/index.js";
import { cli, outputOf, root, run, sharedFile, TWO_DOTS, temporaryFolder } from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());
const V5E = { target: "tpu-v5e" };
const MIB = 2 ** 20;

const sum = (list, field) => list.reduce((total, item) => total + (item[field] ?? 0), 0);
const named = (report, name) => report.instructions.find((entry) => entry.name === name);
const assertNear = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) <= 1e-6 * expected, `${actual} is not ${expected}`);

const estimate = (cycles) => `backend_config={"window_config":{"estimated_cycles":"${cycles}"}}`;
const TILED = "f32[1024,256]{1,0:T(8,128)}";
const TURNED = "f32[1024,256]{0,1:T(8,128)}";
const STATE = `(s32[], ${TILED}, ${TILED})`;

/** A loop of ten trips that turns a weight round on each. */
const COMPILED = `HloModule jit_step, is_scheduled=true
mix {
  a = ${TILED} parameter(0)
  b = ${TURNED} parameter(1)
  ROOT c = ${TILED} add(a, b), metadata={op_name="jit(step)/layer/add" source_file="net.py" source_line=5}
}
body {
  state = ${STATE} parameter(0)
  count = s32[] get-tuple-element(state), index=0
  carried = ${TILED} get-tuple-element(state), index=1
  weight = ${TILED} get-tuple-element(state), index=2
  turned = ${TURNED} copy(weight), ${estimate(3000)}
  mixed = ${TILED} fusion(carried, turned), kind=kLoop, calls=mix, ${estimate(6000)}
  ROOT next = ${STATE} tuple(count, mixed, weight)
}
test {
  tested = ${STATE} parameter(0)
  ROOT more = pred[] constant(true)
}
ENTRY main {
  x = ${TILED} parameter(0)
  w = ${TILED} parameter(1)
  zero = s32[] constant(0)
  own = ${TILED} copy(x), ${estimate(1500)}
  start = ${STATE} tuple(zero, own, w)
  loop = ${STATE} while(start), condition=test, body=body, backend_config={"known_trip_count":{"n":"10"}}
  end = ${TILED} get-tuple-element(loop), index=1
  ROOT thin = f32[131072,2]{1,0:T(8,128)} reshape(end), metadata={op_name="jit(step)/reshape" source_file="net.py" source_line=9}
}`;

const product = (
  weight,
  rows = 512,
) => `HloModule m, entry_computation_layout={(bf16[${rows},4096]{1,0}, bf16[64,4096,128]${weight})->bf16[64,${rows},128]{2,1,0}}
ENTRY main {
  x = bf16[${rows},4096] parameter(0)
  w = bf16[64,4096,128] parameter(1)
  xs = bf16[64,${rows},4096] broadcast(x), dimensions={1,2}
  ROOT y.${rows} = bf16[64,${rows},128] dot(xs, w), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}, metadata={op_name="jit(f${rows})/project"}
}`;

function saved(files) {
  const folder = temporaryFolder();
  return Object.entries(files).map(([name, text]) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  });
}

test("a forecast's parts add up to its totals", async () => {
  const report = await ranker.report(TWO_DOTS, V5E);
  assert.equal(report.evidence, "predicted");
  assert.ok(report.time_us > 0);
  assertNear(sum(report.instructions, "time_us"), report.time_us);
  assertNear(sum(report.sources, "time_us"), report.time_us);
  assertNear(
    sum(
      report.scopes.filter(({ parent }) => parent === null),
      "time_us",
    ),
    report.time_us,
  );
  const { peak_bytes, argument_bytes, output_bytes, temp_bytes, curve } = report.memory;
  assert.equal(peak_bytes, argument_bytes + output_bytes + temp_bytes);
  assert.equal(Math.max(...curve.map(({ bytes }) => bytes)), peak_bytes);
  assert.deepEqual(named(report, "first").source, { file: "net.py", line: 7 });
  assert.equal(named(report, "second").source, null);
  assert.equal(named(report, "second").flops, 2 * 768 * 130 * 64);
});

test("asynchronous copies are listed with their waits, and one between memories is no change of layout", async () => {
  const [main, fast, host] = ["", "S(1)", "S(5)"].map((space) => `f32[512,512]{1,0:T(8,128)${space}}`);
  const moved = (name, operand, from, to) =>
    `${name}.start = (${to}, ${from}, u32[]) copy-start(${operand})\n${name} = ${to} copy-done(${name}.start)`;
  const text = `HloModule m, is_scheduled=true
ENTRY main {
  w = ${main} parameter(0)
  ${moved("fetched", "w", main, fast)}
  y = ${main} negate(fetched), backend_config={"window_config":{"estimated_cycles":"1500"}}
  ${moved("kept", "y", main, main)}
  ${moved("offloaded", "y", main, host)}
  ROOT both = (${main}, ${host}) tuple(kept, offloaded)
}`;
  const report = await ranker.report(text, V5E);
  assert.deepEqual(report.copies.map(({ name, from, to, cause, bytes }) => [name, from, to, cause, bytes]).sort(), [
    ["fetched", "w", "y", "transfer", MIB],
    ["kept", "y", null, "overwrite", MIB],
    ["offloaded", "y", null, "transfer", MIB],
  ]);
  for (const { name, time_us } of report.copies) assert.ok(time_us > 0 && time_us === named(report, name).time_us);
  const reasons = report.copies.map(({ reason }) => reason).join("\n");
  assert.match(reasons, /w moves from main memory to fast memory for y/);
  assert.match(reasons, /y moves from main memory to the host's memory/);
  assert.equal(report.copied_bytes, MIB);
});

test("a compiled module counts the compiler's cycles, and says what it had to predict", async () => {
  const report = await ranker.report(COMPILED, V5E);
  assert.equal(report.evidence, "compiled");
  const { time_us, runs, evidence, source } = named(report, "mixed");
  assert.deepEqual([time_us, runs, evidence, source.line], [40, 10, "compiled", 5]);
  const thin = named(report, "thin");
  assert.deepEqual([thin.evidence, thin.bound, thin.bytes, thin.padded_bytes], ["predicted", "copying", MIB, 64 * MIB]);
  assertNear(report.time_us, 40 + 20 + 1 + thin.time_us);
  assert.equal(report.predicted_time_us, thin.time_us);
  assert.equal(report.copied_bytes, 11 * MIB);
  assert.deepEqual(
    report.copies.map(({ name, from, to, cause, in_loop }) => [name, from, to, cause, in_loop]),
    [
      ["turned", "w", "mixed", "argument", true],
      ["own", "x", "loop", "overwrite", false],
    ],
  );
  assert.deepEqual([report.memory.argument_bytes, report.memory.output_bytes], [2 * MIB, 64 * MIB]);
  const [padding, order] = report.findings;
  assert.match(padding.text, /thin.*net\.py:9.*dimension 1 grows from 2 to 128/);
  assert.equal(padding.gain_bytes, 63 * MIB);
  assert.deepEqual([order.kind, order.gain_us], ["argument-order", 20]);
  assert.match(order.advice, /major_to_minor=\(1,0\)/);
});

test("an argument's gain is what its better order is then predicted to bring", async () => {
  const before = await ranker.report(product("{0,2,1}"), V5E);
  const finding = before.findings.find(({ kind }) => kind === "argument-order");
  const order = finding.advice
    .match(/major_to_minor=\((.*?)\)/)[1]
    .split(",")
    .reverse();
  const changed = await ranker.report(product(`{${order}}`), V5E);
  assertNear(before.time_us - changed.time_us, finding.gain_us);
});

test("a nested function is placed at each line that calls it", async () => {
  const call = (name, from, line) =>
    `${name} = f32[512,512] call(${from}), to_apply=square, metadata={op_name="jit(f)/${name}/jit(square)" source_file="a.py" source_line=${line}}`;
  const report = await ranker.report(
    `HloModule m
    square {
      v = f32[512,512] parameter(0)
      ROOT squared = f32[512,512] dot(v, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="dot_general"}
    }
    ENTRY main {
      x = f32[512,512] parameter(0)
      ${call("one", "x", 3)}
      ROOT ${call("two", "one", 4)}
    }`,
    V5E,
  );
  assert.equal(named(report, "squared").runs, 2);
  assert.equal(named(report, "squared").op_name, "jit(f)/one/jit(square)/dot_general");
  assert.ok(
    report.scopes.some(({ name }) => name === "two") || report.instructions.some(({ fused_into }) => fused_into),
  );
  assert.ok(report.sources.some(({ name }) => name === "a.py:3"));
});

test("what does not fit says so, and names the buffer", async () => {
  const { text } = await ranker.report(product("{2,1,0}", 2 ** 21), { ...V5E, format: "text" });
  assert.match(text.split("\n")[2], /does not fit.*bf16\[64,2097152,128\]/);
});

test("a GPU's or a CPU's program gets no TPU time unless asked", async () => {
  const gpu = `HloModule g, is_scheduled=true
  ENTRY main {
    a = f32[64,64]{1,0} parameter(0)
    ROOT b = f32[64,64]{1,0} custom-call(a, a), custom_call_target="__cublas$gemm"
  }`;
  const stated = await ranker.report(gpu);
  assert.deepEqual([stated.target, stated.evidence, stated.time_us], [null, "compiled", null]);
  assert.deepEqual([named(stated, "b").time_us, stated.memory.argument_bytes], [null, 16384]);
  assert.ok((await ranker.report(gpu, V5E)).time_us > 0);
  const cpu = await ranker.report(TWO_DOTS, { target: "cpu" });
  assert.deepEqual([cpu.time_us, cpu.copied_bytes, cpu.memory.peak_bytes], [null, null, null]);
});

test("the default chip is named, and a first-version model is refused", async () => {
  const report = await ranker.report(TWO_DOTS);
  assert.equal(report.target, "tpu");
  assert.deepEqual([report.memory.fits, (await ranker.report(COMPILED)).memory.fits], [true, null]);
  assert.match(report.warnings.join(), /TPU v3.*--target/);
  const [file] = saved({ "a.hlo": TWO_DOTS });
  const { status, stderr } = run(cli, ["report", file, "--model", join(root, "models/cpu-layout.hlorank")]);
  assert.equal(status, 1);
  assert.match(stderr, /predicts no times/);
});

test("a file's text commands no terminal and makes no markup", async () => {
  const hostile = TWO_DOTS.replace("net.py", String.raw`\033[2J|<img src=x>\n[a](b)\302\233.py`);
  for (const format of ["text", "markdown"]) {
    const { text } = await ranker.report(hostile, { ...V5E, format, by: "source" });
    assert.match(text, /img src/);
    assert.doesNotMatch(text, /[^\P{Cc}\n]/u);
    if (format === "markdown") assert.doesNotMatch(text, /[^\\][<[]/);
  }
});

test("diff ranks versions, and matches by scope, not by number", async () => {
  const diff = await ranker.diff({ big: product("{2,1,0}", 2048), small: product("{2,1,0}") }, V5E);
  assert.deepEqual(
    diff.ranking.map(({ file }) => file),
    ["small", "big"],
  );
  const [{ kind, before, after: later, delta_us }] = diff.changes;
  assert.deepEqual([kind, before.name, later.name], ["changed", "y.2048", "y.512"]);
  assert.ok(delta_us < 0);
  assertNear(-sum(diff.changes, "delta_us"), diff.ranking[1].time_us - diff.ranking[0].time_us);
  const renamed = await ranker.diff([TWO_DOTS, TWO_DOTS.replaceAll("first", "dot.77")], V5E);
  assert.deepEqual([renamed.changes, renamed.ranking[1].tie], [[], true]);
});

test("--fail-above is a gate that cannot pass unchecked", () => {
  const [small, big, broken] = saved({
    "small.hlo": product("{2,1,0}"),
    "big.hlo": product("{2,1,0}", 2048),
    "broken.hlo": "HloModule b\nENTRY e {",
  });
  const gate = (files, ...flags) => run(cli, ["diff", ...files, "--fail-above", "5", "--target", "tpu-v6e", ...flags]);
  const failed = gate([small, big], "--markdown");
  assert.equal(failed.status, 3);
  assert.match(failed.stdout, /Over the limit of 5.0%.*\n.*\| File \|/s);
  assert.equal(JSON.parse(gate([small, big], "--json").stdout).regressions.length, 2);
  assert.equal(gate([big, small]).status, 0);
  assert.equal(gate([small, small]).status, 0);
  assert.match(gate([small, big], "--target", "cpu").stderr, /limit cannot be checked/);
  assert.match(gate([small, broken]).stderr, /error: .*broken\.hlo: .*Line 2/);
  assert.equal(gate([small]).status, 2);
});

test("the copy that fills a short batch is not taken for one that keeps an argument", async () => {
  const text = `HloModule m
ENTRY e {
  x = f32[1,8,2176,1056,2] parameter(0)
  k = f32[3,3,1,2,1] parameter(1)
  ROOT c = f32[1,8,2176,1056,1] convolution(x, k), window={size=3x3x1 pad=1_1x1_1x0_0}, dim_labels=b012f_012io->b012f
}`;
  const { copies } = await ranker.report(text, { target: "tpu-v3" });
  const causes = copies.map(({ cause }) => cause);
  assert.ok(causes.includes("short-batch") && !causes.includes("overwrite"), causes.join());
});

const CULPRITS = {
  "oom-message.txt": /copy\.7, f32\[33554432,2\].*padded from 256 MiB/,
  "profile-line.txt": /copy\.7.*bf16\[512,64,2,128\]/,
  "bare-mhlo.mlir": /f32\[5,7\]/,
  "one-hot-loss.hlo": /\[29360128,10\]/,
  "conv3d-two-channels.hlo": /\[1,8,2176,1056,[12]\]/,
};
for (const [name, culprit] of Object.entries(CULPRITS)) {
  const { path, options } = sharedFile(`../cases/${name}`);
  test(`the first five lines name the culprit of ${name}`, options, () => {
    assert.match(outputOf(cli, ["report", path]).split("\n").slice(0, 5).join("\n"), culprit);
  });
}
