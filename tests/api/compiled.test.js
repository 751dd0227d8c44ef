// Reports on dumps, out-of-memory messages and pasted instructions.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createRanker } from "hlorank";
import { ASSIGNMENT, DUMP, OOM, TILED } from "./evidence.js";
import { cli, outputOf, sharedFile, TWO_DOTS } from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());

const [KIB, MIB, GIB] = [2 ** 10, 2 ** 20, 2 ** 30];
const buffersOf = ({ memory }) => memory.buffers.map(({ name, kind, padded_bytes }) => [name, kind, padded_bytes]);
const firstLines = (path, input) =>
  outputOf(process.execPath, [cli, "report", path], { input }).split("\n").slice(0, 5).join("\n");

const folderOf = (files) => Object.entries(files).map(([name, data]) => ({ name, data }));

test("a dump folder gives its estimates, its buffers and its chip", async () => {
  const report = await ranker.report(folderOf(DUMP));
  assert.deepEqual([report.target, report.evidence, report.time_us], ["tpu-v5e", "compiled", 4]);
  const { evidence, peak_bytes, argument_bytes, output_bytes, temp_bytes } = report.memory;
  assert.deepEqual(
    [evidence, peak_bytes, argument_bytes, output_bytes, temp_bytes],
    ["compiled", 1296 * KIB, 256 * KIB, 512 * KIB, 528 * KIB],
  );
  assert.deepEqual(buffersOf(report), [
    ["negate.2", "output", 512 * KIB],
    ["copy.1", "temporary", 512 * KIB],
    ["x", "argument", 256 * KIB],
  ]);
  assert.deepEqual(report.warnings, []);
  assert.equal((await ranker.inspect(folderOf(DUMP))).modules.find(({ selected }) => selected).configurable, 3);
});

test("the other programs of a dump are offered by name, once each", async () => {
  const small = DUMP["module_0005.jit_step.after_optimizations.txt"].replace("jit_step", "jit_init");
  const more = {
    "module_0001.jit_init.after_optimizations.txt": small,
    "module_0001.jit_init.after_codegen.txt": small,
  };
  const { module, warnings } = await ranker.report(folderOf({ ...DUMP, ...more }));
  assert.equal(module, "jit_step");
  assert.match(warnings[0], /\(--module\): jit_init\.$/);
});

test("the source that JAX adds to a dump displaces none of its stages", async () => {
  const source = TWO_DOTS.replace("two_dots", "jit_step").replaceAll("512", "1024");
  const folder = folderOf({ "module_0003.jit_step/module.mlir": source, ...DUMP });
  const taken = async (module) => (await ranker.inspect(folder, { module })).modules.find((each) => each.selected).id;
  assert.equal((await ranker.report(folder, { module: "jit_step" })).evidence, "compiled");
  assert.equal(await taken("jit_step"), "module_0003.jit_step.before_optimizations.txt");
  assert.equal(await taken("module_0003.jit_step/module.mlir"), "module_0003.jit_step/module.mlir");
});

test("a buffer assignment that is cut short is not believed, and one alone asks for its folder", async () => {
  const cut = ASSIGNMENT.slice(0, ASSIGNMENT.indexOf("allocation 2"));
  const report = await ranker.report(
    folderOf({ ...DUMP, "module_0005.jit_step.after_optimizations-buffer-assignment.txt": cut }),
  );
  assert.equal(report.memory.peak_bytes, 1296 * KIB);
  assert.match(report.warnings.join(), /cut short/);
  await assert.rejects(ranker.report(ASSIGNMENT), /whole folder/);
});

test("a GPU's program gets no prediction unless a chip is asked for", async () => {
  const calling = TWO_DOTS.replace("tanh(first)", 'custom-call(first), custom_call_target="__cudnn$norm"');
  const beside = (name, data) => folderOf({ "module_0001.f.before_optimizations.txt": TWO_DOTS, [name]: data });
  for (const input of [
    calling,
    beside("module_0001.f.gpu_target_config.pbtxt", 'gpu_device_info {\n}\ndevice_description_str: "Big GPU"\n'),
    beside("module_0001.f/topology.textproto", 'platform_id: 1\nplatform_name: "cuda"\n'),
  ]) {
    const report = await ranker.report(input);
    assert.deepEqual([report.target, report.time_us], [null, null]);
    assert.match(report.device, /GPU/);
    assert.ok((await ranker.report(input, { target: "tpu-v5e" })).time_us > 0);
  }
});

test("an out-of-memory message gives its figures and buffers, however it was pasted", async () => {
  const clean = await ranker.report(OOM);
  const { peak_bytes, capacity_bytes, argument_bytes, temp_bytes, fits, buffers } = clean.memory;
  assert.deepEqual(
    [clean.evidence, clean.time_us, peak_bytes, capacity_bytes, argument_bytes, temp_bytes, fits],
    ["compiled", null, 34.5 * GIB, 31.25 * GIB, 2 * GIB, 32.5 * GIB, false],
  );
  assert.deepEqual(buffersOf(clean), [
    ["fusion.12", "temporary", 32 * GIB],
    ["fusion.4", "temporary", 512 * MIB],
  ]);
  assert.deepEqual([buffers[0].bytes, buffers[0].source], [GIB, { file: "/home/me/mesh.py", line: 41 }]);

  const traceback = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    loss = step(x)\n';
  for (const [how, pasted] of Object.entries({
    traceback: `${traceback}jax.errors.JaxRuntimeError: ${OOM}\nFor simplicity, JAX has removed its internal frames.\n`,
    glog: OOM.replace(/^/gm, "E0105 10:11:12.131415    4242 pjrt_client.cc:76] "),
    workers: OOM.replace(/^/gm, "\x1b[36m(train pid=77, ip=10.0.0.2)\x1b[0m "),
    windows: Buffer.from(`\ufeff${OOM.replaceAll("\n", "\r\n")}`, "utf16le"),
    json: JSON.stringify({ severity: "ERROR", message: OOM }),
    progressBar: `1/10 [>....]\b\b\b\b\b\r\x07\n${OOM}`,
    oneLine: OOM.replaceAll("\n", " "),
    repeated: OOM.slice(0, 130).concat("\n", OOM, OOM),
  })) {
    assert.deepEqual((await ranker.report(pasted)).memory, clean.memory, how);
  }
  assert.match(firstLines("-", OOM), /fusion\.12.*mesh\.py:41.*dimension 1 grows from 4 to 128/s);
});

test("each wording of running out gives what it states", async () => {
  for (const [text, expected] of [
    [
      "Ran out of memory on HBM, the total memory required for HLO temporaries (40.00G) exceeds available HBM (31.25G).",
      ["hbm", 40 * GIB, 31.25 * GIB, undefined],
    ],
    [
      "Ran out of memory in memory space vmem while allocating on stack for %attend.1 = bf16[8,128]{1,0:T(8,128)(2,1)} " +
        "custom-call(%q). Scoped allocation with size 37.00M and limit 32.00M exceeded scoped vmem limit by 5.00M.",
      ["vmem", 37 * MIB, 32 * MIB, 37 * MIB],
    ],
    [
      "Allocation (size=68719476736) would exceed memory (size=17179869184) :: #allocation7 [shape = " +
        "'f32[134217728,3]{1,0:T(8,128)}', space=hbm, size = 0xffffffffffffffff, tag = 'output of copy.3@{}']",
      ["hbm", 64 * GIB, 16 * GIB, 64 * GIB],
    ],
    [
      "Error allocating device buffer: Attempting to allocate 512.00M. That was not possible. There are 45.5M free.",
      ["hbm", null, null, 512 * MIB],
    ],
    ["RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4294967296 bytes.", ["hbm", null, null, 4 * GIB]],
    [
      "Out of memory while trying to allocate 8 bytes.\nBufferAssignment stats:\n  total allocation: 9.00GiB\n" +
        'Peak buffers:\n\tBuffer 1:\n\t\tSize: 8.00GiB\n\t\tOperator: op_name="jit(f)/exp"\n\t\tXLA Label: fusion\n' +
        "\t\tShape: f32[32768,65536]\n\t\t==========================\n",
      ["hbm", 9 * GIB, null, 8 * GIB],
    ],
  ]) {
    const { space, peak_bytes, capacity_bytes, buffers, fits } = (await ranker.report(text)).memory;
    assert.deepEqual([space, peak_bytes, capacity_bytes, buffers[0]?.padded_bytes, fits], [...expected, false], text);
  }
});

test("the message that an executable stores for later is not taken for a failure", async () => {
  const stored = 'debug_summary: "BufferAssignment stats:\\n total allocation: 620B\\nPeak buffers:\\n"\n';
  await assert.rejects(ranker.report(stored), { code: "unsupported-format" });
});

test("an instruction copied from a profile is read alone, or in a table's row", async () => {
  const line = `%copy.5 = ${TILED} copy(f32[1024,64]{0,1:T(8,128)} %fusion.2)`;
  for (const pasted of [line, `3\tdata formatting\t${line}\t12.5 us\n`, `\`\`\`\n${line}\n\`\`\`\n`]) {
    const { evidence, copies } = await ranker.report(pasted);
    assert.deepEqual([evidence, copies[0].name, copies[0].padded_bytes], ["compiled", "copy.5", 512 * KIB]);
  }
  await assert.rejects(ranker.report(line.slice(0, -20)), { code: "invalid-input", message: /line 1, column \d+/i });
});

for (const [opcode, line] of Object.entries({
  dot: `%dot.3 = ${TILED} dot(f32[1024,64]{0,1:T(8,128)} %fusion.2, ...`,
  "all-to-all-start": `%start = ((${TILED}), ${TILED}) all-to-all-start(${TILED} %x), dimensions={0}`,
})) {
  test(`a copied ${opcode} that lacks a part is written so that it reads back`, async () => {
    const written = async (input) => (await ranker.apply(input, { configs: [{ layouts: {} }], format: "hlo" })).text;
    const text = await written(line);
    assert.ok(text.includes(`incomplete-${opcode}(`), text);
    assert.equal(await written(text), text);
  });
}

for (const [name, culprit] of Object.entries({
  "oom-message.txt": /copy\.7.*dimension 1 grows from 2 to 128/s,
  "profile-line.txt": /copy\.7.*fusion\.3/s,
})) {
  const { path, options } = sharedFile(`../cases/${name}`);
  test(`the first five lines name the culprit of ${name}`, options, () => assert.match(firstLines(path), culprit));
}
