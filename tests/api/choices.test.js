import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { createRanker } from "../../dist/index.js";
import { cli, outputOf, run, sharedFile, TWO_DOTS } from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());
const FIRST_CPU_MODEL = readFileSync(new URL("../../models/cpu-layout.hlorank", import.meta.url));
const V5E = { target: "tpu-v5e" };

/** Each layer reads a cache whose heads lie between its other two dimensions. */
function decode(layers, header = "") {
  const lines = Array.from({ length: layers }, (_, layer) => [
    `cache.${layer} = bf16[4096,8,128] parameter(${layer + 1}), metadata={op_name="caches[${layer}]"}`,
    `scores.${layer} = bf16[8,16,4096] dot(q.${layer}, cache.${layer}), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={1}, rhs_contracting_dims={2}`,
    `q.${layer + 1} = bf16[8,16,128] dot(scores.${layer}, cache.${layer}), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={1}, rhs_contracting_dims={0}`,
  ]);
  return `HloModule decode${header}\nENTRY main {\nq.0 = bf16[8,16,128] parameter(0)\n${lines.flat().join("\n")}\n}`;
}

/** With one product in a layer, no fusion ties a layer's gain to its neighbours'. */
const keysAlone = (layers) =>
  decode(layers).replace(/dot\((scores\.\d+).*/g, "slice($1), slice={[0:8], [0:16], [0:4096:32]}");

const DONATED = `HloModule m, input_output_alias={ {1}: (0, {}, may-alias) }
ENTRY main {
  state = f32[4,8,16] parameter(0), metadata={op_name="state['\\nimport os']"}
  step = f32[] parameter(1)
  next = f32[4,8,16] add(state, state)
  ROOT both = (f32[], f32[4,8,16]) tuple(step, next)
}`;

const apply = (text, config, format, options = V5E) => ranker.apply(text, { ...options, configs: [config], format });
const sets = (result, kind) => result.ranking.some(({ config }) => Object.keys(config[kind] ?? {}).length > 0);

test("a named chip's search varies arguments too, and vary narrows it", async () => {
  const varied = async (options) => {
    const result = await ranker.rank(decode(1), { budget: 128, ...options });
    return ["layouts", "arguments", "options"].filter((kind) => sets(result, kind));
  };
  assert.deepEqual(await varied(V5E), ["layouts", "arguments"]);
  assert.deepEqual(await varied({ ...V5E, vary: ["arguments"] }), ["arguments"]);
  assert.deepEqual(await varied({ ...V5E, vary: ["layouts", "options"] }), ["layouts", "options"]);
  assert.deepEqual(await varied({}), ["layouts"]);
  assert.deepEqual(await varied({ target: "cpu" }), ["layouts"]);
});

test("a cache's better order is found for every layer, and is one piece of advice", async () => {
  const ranking = await (await ranker.open(keysAlone(6))).rank({ ...V5E, vary: ["arguments"] });
  const { score } = ranking.result.ranking[0];
  assert.ok(score < 0.9, `the best scores ${score}`);
  assert.match(ranking.result.warnings.join(), /fresh input pays on every call/);
  const [advice, ...others] = (await ranking.explain(1)).changes;
  assert.deepEqual([advice.keys, advice.op_name, others], [["1", "2", "3", "4", "5", "6"], "caches[0]", []]);
  assert.ok(Math.abs(advice.gain - (1 - score)) < 1e-9);
});

test("so it is in a program with far more layers than a search can try", async () => {
  const [best] = (await ranker.rank(keysAlone(800), { ...V5E, vary: ["arguments"] })).ranking;
  assert.equal(Object.keys(best.config.arguments).length, 800);
  assert.ok(best.score < 0.9, `the best scores ${best.score}`);
});

test("on a CPU, an argument in another order than row-major costs a copy", async () => {
  const options = { target: "cpu", configs: [{ arguments: { 1: [0, 1, 2] } }] };
  const { config, copies } = await ranker.explain(decode(1), options);
  assert.ok(config.score > 1, `it scores ${config.score}`);
  assert.ok(copies.some(({ from, added }) => from === "cache.0" && added));
});

test("each change of the best pick pays", async () => {
  const { changes } = await ranker.explain(decode(2), V5E);
  assert.ok(changes.length > 0 && changes.length <= 4);
  for (const { gain, text } of changes) assert.ok(gain > 0.002, `${text} gains ${gain}`);
});

test("an argument's order scores as the applied program is reported", async () => {
  const config = { arguments: { "cache.0": [2, 0, 1] } };
  const { ranking } = await ranker.rank(decode(1), { ...V5E, configs: [config, { arguments: { 1: [2, 1, 0] } }] });
  const applied = await apply(decode(1), config, "hlo");
  const [before, later] = await Promise.all([decode(1), applied.text].map((text) => ranker.report(text, V5E)));
  const scores = ranking.toSorted((a, b) => a.index - b.index).map(({ score }) => score);
  assert.ok(Math.abs(scores[0] - later.time_us / before.time_us) < 1e-6);
  assert.equal(scores[1], 1);
});

test("a donated argument keeps its order in the result", async () => {
  const config = { arguments: { state: [0, 2, 1] } };
  const { text } = await apply(DONATED, config, "hlo");
  assert.match(text, /\{\(f32\[4,8,16\]\{0,2,1\}, f32\[\]\)->\(f32\[\], f32\[4,8,16\]\{0,2,1\}\)\}/);
  const lines = (await apply(DONATED, config, "jax")).text;
  assert.match(lines, /major_to_minor=\(1, 2, 0\).*\n# It is donated/);
  assert.doesNotMatch(lines, /^import os/m);
});

test("a file is of version 2 only where version 1 cannot hold it, and reads back", async () => {
  const config = {
    layouts: { "scores.0": { output: [1, 2, 0] } },
    arguments: { 1: [2, 0, 1] },
    tiles: { "q.1": { kernel: [256, 4], output: [16, 4] } },
    options: { xla_tpu_scoped_vmem_limit_kib: 98304 },
  };
  const written = (await apply(decode(1), config, "json")).text;
  assert.deepEqual(JSON.parse(written), { version: 2, ...V5E, configs: [{ name: "c0", ...config }] });
  assert.equal((await ranker.apply(decode(1), { configs: written, format: "json" })).text, written);
  assert.equal(JSON.parse((await apply(decode(1), { layouts: config.layouts }, "json")).text).version, 1);

  const { text, warnings } = await apply(decode(1), config, "hlo");
  assert.match(text, /q\.1 = .*kernel_window_bounds="256,4",output_window_bounds="16,4"/);
  assert.match(warnings.join(), /Compile it with \{"xla_tpu_scoped_vmem_limit_kib": 98304\}/);
  const { changes } = await ranker.explain(decode(1), { ...V5E, configs: [config] });
  assert.deepEqual(changes.map(({ kind, gain }) => [kind, gain === null]).sort(), [
    ["arguments", false],
    ["layouts", false],
    ["options", true],
    ["tiles", false],
  ]);
});

test("an option leaves a first-version model's score as it is", async () => {
  const layouts = { first: { output: [0, 1] } };
  const options = { xla_cpu_prefer_vector_width: 512 };
  const ranking = await (await ranker.open(TWO_DOTS)).rank({
    target: "cpu",
    configs: [{ layouts }, { layouts, options }],
  });
  const [plain, tuned] = ranking.result.ranking;
  assert.equal(plain.score, tuned.score);
  assert.equal((await ranking.score({ options })).score, 1);
  assert.match(ranking.result.warnings.join(), /cannot tell what a compiler option does/);
});

test("a faulty choice is refused with its cause", async () => {
  for (const [config, cause, options] of [
    [{ arguments: { 7: [0] } }, /no argument "7".*2 parameters/],
    [{ arguments: { 0: [0, 1] } }, /f32\[4,8,16\] argument 0.*each dimension from 0 to 2/],
    [{ arguments: { 0: "auto" } }, /"auto" is not a possible layout/],
    [{ arguments: { step: [] } }, /step takes no layout/],
    [{ arguments: { 0: [0, 1, 2], state: [0, 1, 2] } }, /names 0 twice/],
    [{ arguments: { 0: [0, 1, 2] } }, /cannot score arguments/, { target: "cpu", model: FIRST_CPU_MODEL }],
    [{ options: { xla_cpu_enable_fast_math: true } }, /not among the options.*xla_cpu_scheduler_type/],
    [{ options: { xla_cpu_scheduler_type: "MEMORY_OPTIMIZED" } }, /one of "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"/],
    [{ options: { xla_tpu_scoped_vmem_limit_kib: -1 } }, /positive whole number/],
    [{ tiles: { next: {} } }, /no "next" among its tiles/],
  ]) {
    await assert.rejects(apply(DONATED, config, "hlo", options), cause);
  }
  await assert.rejects(ranker.rank(DONATED, { vary: "layouts" }), /vary must be a list/);
  const { status, stderr } = run(cli, ["rank", "-", "--vary", "layouts,tile"], { input: DONATED });
  assert.equal(status, 2);
  assert.match(stderr, /cannot vary tile. It can vary layouts, arguments, tiles, options/);
});

test("the command proposes tiles, and leaves their gain to a TPU", () => {
  const wide = `HloModule wide
ENTRY main {
  x = bf16[4096,4096] parameter(0)
  ROOT product = bf16[4096,4096] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}`;
  const flags = ["-", "--target", "tpu-v6e", "--vary", "tiles"];
  const { stdout, stderr } = run(cli, ["rank", ...flags], { input: wide });
  assert.match(stdout, /product tiled kernel.*No gain is predicted/s);
  assert.match(stderr, /Only a TPU can confirm/);
  const applied = run(cli, ["apply", ...flags, "--pick", "2", "--format", "hlo"], { input: wide });
  assert.match(applied.stdout, /product = .*kernel_window_bounds="\d+,\d+"/);
});

const { path, options } = sharedFile("../cases/qproj-dnh.hlo");
test("explain tells a user how to store a projection's weight", options, () => {
  assert.match(
    outputOf(cli, ["explain", path, "--target", "tpu-v5e"]),
    /What it changes\n.*\nStore the bf16\[.* argument/,
  );
});
