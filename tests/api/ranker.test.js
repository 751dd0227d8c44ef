import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { createRanker } from "hlorank";
import {
  assertAgree,
  KERNEL,
  KERNEL_TILES,
  root,
  sample,
  scoresByIndex,
  TWO_DOTS,
  TWO_DOTS_CONFIGS,
  variedConfigs,
} from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());
const configs = TWO_DOTS_CONFIGS;

test("inspect counts what the program holds", async () => {
  const { name, computations, instructions, configurable, opcodes, warnings } = await ranker.inspect(TWO_DOTS);
  assert.deepEqual(
    { name, computations, instructions, configurable, opcodes, warnings },
    {
      name: "two_dots",
      computations: 1,
      instructions: 7,
      configurable: 3,
      opcodes: { dot: 2, parameter: 3, reshape: 1, tanh: 1 },
      warnings: [],
    },
  );
});

test("every form of input and of configs gives the same result", async () => {
  const expected = await ranker.rank(TWO_DOTS, { configs });
  const bytes = new TextEncoder().encode(`###${TWO_DOTS}`).subarray(3);
  const inputs = [bytes, bytes.slice().buffer, new Blob([bytes]), new File([bytes], "a.hlo"), gzipSync(bytes)];
  for (const input of [...inputs, { name: "a.hlo", data: TWO_DOTS }, [TWO_DOTS]]) {
    assert.deepEqual(await ranker.rank(input, { configs }), expected);
  }
  const text = JSON.stringify({ configs });
  for (const form of [{ configs }, text, Buffer.from(text), gzipSync(text)]) {
    assert.deepEqual(await ranker.rank(TWO_DOTS, { configs: form }), expected);
  }
});

test("supplied configs come back in order, with metrics and without themselves", async () => {
  const result = await ranker.rank(TWO_DOTS, { configs, target: "cpu" });
  assert.deepEqual([result.source, result.total, result.metrics.timed], ["supplied", 3, 3]);
  assert.deepEqual(result.ranking.map(({ index }) => index).sort(), [0, 1, 2]);
  result.ranking.forEach((row, place) => {
    assert.ok(place === 0 || row.score >= result.ranking[place - 1].score);
    const { name, runtime_ns } = configs[row.index];
    assert.deepEqual(row, { index: row.index, name, score: row.score, is_default: row.index === 0, runtime_ns });
  });
  assert.ok(result.ranking[result.default_rank - 1].is_default);

  const top = await ranker.rank(TWO_DOTS, { configs, target: "cpu", top: 2 });
  assert.deepEqual(top, { ...result, ranking: result.ranking.slice(0, 2) });
});

test("the target is the option's, else the configs', else the model's, else the TPU", async () => {
  const modelOf = async (input, options) => (await ranker.rank(input, options)).model.name;
  const file = { target: "cpu", configs };
  assert.equal(await modelOf(TWO_DOTS, { configs }), "tpu-compiler");
  assert.equal(await modelOf(TWO_DOTS, { configs: file }), "cpu-compiler");
  assert.equal(await modelOf(KERNEL, { configs: KERNEL_TILES }), "tpu-tile");
  const pair = [new File([TWO_DOTS], "a.hlo"), new File([JSON.stringify(file)], "a.configs.json")];
  assert.equal(await modelOf(pair), "cpu-compiler");
  const model = readFileSync(join(root, "models/cpu-layout.hlorank"));
  assert.equal((await ranker.rank(TWO_DOTS, { configs, model })).target, "cpu");

  const overruled = await ranker.rank(TWO_DOTS, { configs: file, target: "tpu" });
  assert.equal(overruled.model.name, "tpu-compiler");
  assert.match(overruled.warnings.join(), /configs are for the cpu/);
});

test("a search repeats, holds the default, and returns configs that score the same when supplied", async () => {
  const input = sample("attention.hlo");
  const result = await ranker.rank(input, { budget: 256 });
  assert.equal(result.source, "search");
  assert.deepEqual(await ranker.rank(input, { budget: 256 }), result);
  assert.notDeepEqual(await ranker.rank(input, { budget: 256, seed: 5 }), result);
  assert.equal(result.ranking.filter((row) => row.is_default).length, 1);

  const again = await ranker.rank(input, { configs: result.ranking.map((row) => row.config) });
  assertAgree(
    scoresByIndex(again),
    result.ranking.map((row) => row.score),
    1e-5,
  );
});

test("a file's own configs are returned as they were written, however many", async () => {
  const hlo = new File([sample("resnet.hlo")], "a.hlo");
  for (const [program, own] of [
    [hlo, await variedConfigs(ranker, hlo, 20)],
    [hlo, await variedConfigs(ranker, hlo, 4000)],
    [new File([KERNEL], "a.hlo"), KERNEL_TILES.map(({ tile }) => ({ tile: { ...tile, kernel: [1], input: [2] } }))],
  ]) {
    const result = await ranker.rank([program, new File([JSON.stringify({ configs: own })], "a.configs.json")]);
    assert.equal(result.source, "file");
    for (const { index, config } of JSON.parse(JSON.stringify(result)).ranking) assert.deepEqual(config, own[index]);
  }
});

test("search ignores the file's own configs", async () => {
  const pair = [new File([TWO_DOTS], "a.hlo"), new File([JSON.stringify({ configs })], "a.configs.json")];
  const result = await ranker.search(pair, { budget: 64 });
  assert.equal(result.source, "search");
  assert.ok(result.total > configs.length);
});

test("a program with nothing to configure says so", async () => {
  const text = "HloModule m\nENTRY e {\n x = f32[4] parameter(0)\n ROOT y = f32[4] tanh(x)\n}";
  const result = await ranker.rank(text);
  assert.equal(result.total, 1);
  assert.match(result.warnings.join(), /nothing|no convolution/i);
  const warningsOf = async (input) => (await ranker.rank(input, { target: "tpu-v5e" })).warnings.join();
  assert.match(await warningsOf(text), /nothing to configure.*layouts or arguments/);
  assert.doesNotMatch(await warningsOf(text.replaceAll("[4]", "[4,256]")), /nothing to configure/);
  const withOptions = await ranker.rank(text, { target: "cpu", vary: ["options"] });
  assert.ok(withOptions.total > 1);
  assert.doesNotMatch(withOptions.warnings.join(), /nothing to configure/);
});

test("an open ranking answers follow-up questions on its own scale", async () => {
  const program = await ranker.open(TWO_DOTS);
  const ranking = await program.rank({ configs, target: "cpu" });
  const place = ranking.result.ranking.findIndex(({ name }) => name === "turned") + 1;
  const { score } = ranking.result.ranking[place - 1];

  const config = await ranking.config(place);
  assert.deepEqual(config, { layouts: configs[1].layouts });
  const rescored = await ranking.score(config);
  assert.ok(Math.abs(rescored.score - score) < 1e-6);

  const explanation = await ranking.explain(place);
  assert.deepEqual([explanation.config.name, explanation.against.name], ["turned", "default"]);
  const change = explanation.instructions.reduce((sum, entry) => sum + entry.cost - entry.against_cost, 0);
  assert.ok(Math.abs(change - (score - 1)) < 1e-4);
  assert.ok(explanation.copies.some((copy) => copy.added && copy.bytes === 8 * 96 * 130 * 4));

  const first = (await ranking.graph(place)).nodes.find(({ id }) => id === "first");
  assert.deepEqual(first.tensors[0], {
    shape: "f32[8,96,130]",
    dims: [8, 96, 130],
    layout: [0, 1, 2],
    expected: [0, 1, 2],
  });
  assert.deepEqual(first.source, { file: "net.py", line: 7 });

  program.dispose();
  await assert.rejects(ranking.config(1), { code: "usage", message: /disposed/ });
  ranking.dispose();
});

test("apply writes HLO that reads back, and a configs file that ranks", async () => {
  const options = { configs, pick: configs[1], target: "cpu" };
  const { text } = await ranker.apply(TWO_DOTS, options);
  assert.match(text, /f32\[8,96,130\]\{0,1,2\} custom-call\(.*LayoutConstraint/);
  assert.equal((await ranker.inspect(text)).opcodes["custom-call"], 1);

  const json = await ranker.apply(TWO_DOTS, { ...options, format: "json" });
  assert.equal((await ranker.rank(TWO_DOTS, { configs: json.text })).target, "cpu");
  assert.match((await ranker.apply(TWO_DOTS, { ...options, format: "jax" })).text, /with_layout_constraint/);
});

test("calls that overlap do not disturb each other", async () => {
  const calls = ["cpu", "tpu"].flatMap((target) =>
    [TWO_DOTS, sample("attention.hlo")].map((input) => () => ranker.rank(input, { target, budget: 128 })),
  );
  const together = await Promise.all(calls.map((call) => call()));
  for (const [index, call] of calls.entries()) assert.deepEqual(await call(), together[index]);
});

test("progress runs through its stages, and never backwards", async () => {
  const seen = [];
  await ranker.rank(sample("attention.hlo"), { budget: 256, onProgress: (progress) => seen.push(progress) });
  assert.deepEqual([...new Set(seen.map(({ stage }) => stage))], ["reading", "searching"]);
  seen.forEach(({ stage, done, total }, index) => {
    assert.ok(done <= total && (seen[index - 1]?.stage !== stage || seen[index - 1].done <= done));
  });
  assert.equal(seen.at(-1).done, seen.at(-1).total);
});
