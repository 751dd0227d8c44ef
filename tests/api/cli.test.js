import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { createRanker } from "hlorank";
import { cli, outputOf, run, sharedFile, TWO_DOTS, TWO_DOTS_CONFIGS, temporaryFolder } from "./support.js";

const cwd = temporaryFolder();
const configs = { target: "cpu", configs: TWO_DOTS_CONFIGS };
writeFileSync(join(cwd, "a.hlo"), TWO_DOTS);
writeFileSync(join(cwd, "a.json"), JSON.stringify(configs));

const hlorank = (line, input) => run(process.execPath, [cli, ...line.split(" ").filter(Boolean)], { cwd, input });
const printed = (line, input) => outputOf(process.execPath, [cli, ...line.split(" ")], { cwd, input });

test("--json prints what the API returns", async () => {
  const ranker = await createRanker();
  const file = { name: "a.hlo", data: TWO_DOTS };
  assert.deepEqual(JSON.parse(printed("inspect a.hlo --json")), await ranker.inspect(file));
  assert.deepEqual(
    JSON.parse(printed("rank - --budget 64 --seed 3 --top 5 --json", TWO_DOTS)),
    await ranker.rank(TWO_DOTS, { budget: 64, seed: 3, top: 5 }),
  );
  assert.deepEqual(
    JSON.parse(printed("explain a.hlo --configs a.json --pick 3 --json")),
    await ranker.explain(file, { configs, pick: 3 }),
  );
});

test("the table shows ten rows, the default and the model's caveat", () => {
  const { model, default_rank } = JSON.parse(printed("rank a.hlo --budget 128 --json"));
  const text = printed("rank a.hlo --budget 128");
  const places = [...text.matchAll(/^ *(\d+) {2}/gm)].map(([, place]) => Number(place));
  assert.deepEqual(places, [...new Set([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, default_rank])]);
  assert.ok(text.includes(model.caveat));
  assert.match(printed("rank a.hlo --configs a.json"), /turned .* 150\.0 µs .*first \{0,1,2\}[\s\S]*Kendall τ/);
});

test("explain names the instruction and its source line", () => {
  const { ranking } = JSON.parse(printed("rank a.hlo --configs a.json --json"));
  const place = ranking.findIndex(({ name }) => name === "turned") + 1;
  assert.match(printed(`explain a.hlo --configs a.json --pick ${place}`), /first .*net\.py:7/);
});

test("apply writes the same to a file as to stdout", () => {
  assert.equal(printed("apply a.hlo --configs a.json --pick 3 -o pinned.hlo"), "");
  assert.equal(readFileSync(join(cwd, "pinned.hlo"), "utf8"), printed("apply a.hlo --configs a.json --pick 3"));
  assert.equal(JSON.parse(printed("inspect pinned.hlo --json")).name, "two_dots");
});

test("a folder is read, and --module chooses in it", () => {
  mkdirSync(join(cwd, "dump/inner"), { recursive: true });
  writeFileSync(join(cwd, "dump/one.hlo"), TWO_DOTS);
  writeFileSync(join(cwd, "dump/inner/two.hlo"), TWO_DOTS.replace("two_dots", "other"));
  assert.equal(JSON.parse(printed("inspect dump --json")).modules.length, 2);
  assert.equal(JSON.parse(printed("inspect dump --module other --json")).name, "other");
});

test("a config's name cannot command the terminal", () => {
  const text = printed("rank a.hlo --configs -", JSON.stringify({ configs: [{ name: "a\x1b[2Jb", layouts: {} }] }));
  assert.ok(text.includes("a\ufffd[2Jb"));
});

for (const [line, status, message] of [
  ["rank missing.hlo", 1, /missing\.hlo: no such file/],
  ["rank a.json", 1, /^error: /],
  ["rank a.hlo --model a.hlo", 1, /model/],
  ["apply a.hlo --configs a.json -o no/such/folder", 1, /Could not write/],
  ["", 2, /Usage/],
  ["rnak a.hlo", 2, /Did you mean rank/],
  ["rank", 2, /missing required argument/],
  ["rank a.hlo --target gpu", 2, /tpu, cpu/],
  ["rank a.hlo --top 0", 2, /whole number/],
  ["explain a.hlo --configs a.json --pick 9", 2, /9/],
  ["rank - --configs -", 2, /Only one file/],
]) {
  test(`"hlorank ${line}" exits with ${status}`, () => {
    const result = hlorank(line, "");
    assert.deepEqual([result.status, result.stdout], [status, ""]);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /^\s+at /m);
  });
}

test("serve gives the page on loopback, and nothing else", async (t) => {
  const server = spawn(process.execPath, [cli, "serve", "--port", "0"], { cwd });
  t.after(() => server.kill());
  const [port] = /(?<=http:\/\/127\.0\.0\.1:)\d+/.exec(await once(server.stdout, "data"));
  const fetchRaw = async (path) => (await once(get({ host: "127.0.0.1", port, path }), "response"))[0].resume();

  assert.match((await fetchRaw("/")).headers["content-type"], /^text\/html/);
  assert.equal((await fetchRaw("/dist/hlorank.wasm")).headers["content-type"], "application/wasm");
  for (const path of [
    "/a.hlo",
    "/package.json",
    "/dist/../package.json",
    "/dist/%2e%2e/package.json",
    "/dist/cli.js",
  ]) {
    assert.equal((await fetchRaw(path)).statusCode, 404, path);
  }
  const second = hlorank(`serve --port ${port}`);
  assert.equal(second.status, 1);
  assert.match(second.stderr, /--port.*already in use/);
});

test("site writes the page with its engine", () => {
  printed("site public");
  for (const name of ["index.html", "dist/element.js", "dist/worker.js", "samples/index.json"]) {
    assert.ok(existsSync(join(cwd, "public", name)), name);
  }
});

for (const name of ["resnet50_keras_jax_f32.hlo", "hlo_mixtral_8x7b_bf16_1x8.hlo"]) {
  const { path, options } = sharedFile(`hlo/ROCm+xla/benchmarks/${name}`);
  for (const target of ["tpu", "cpu"]) {
    test(`${name} is ranked for the ${target} within 1 GB`, options, () => {
      const reportPeak = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
      const args = ["--import", reportPeak, cli, "rank", path, "--target", target, "--json"];
      const { status, stdout, stderr } = run(process.execPath, args);
      assert.equal(status, 0, stderr);
      const { ranking } = JSON.parse(stdout);
      assert.ok(ranking.length >= 32 && ranking[0].score < ranking.at(-1).score);
      assert.ok(Number(stderr.trim().split("\n").at(-1)) * 1024 < 1e9);
    });
  }
}
