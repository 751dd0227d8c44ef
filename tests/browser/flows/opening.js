import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { button, drop, file, flow, inNode, openTab, rows, sample, shows, withConfigs } from "../harness.js";
import { chain, chainConfigs, configsFile, NOTHING_TO_CONFIGURE } from "../programs.js";
import { root, scratchFolder } from "../site.js";

/** Gives the largest relative difference. */
function assertSameScores(actual, expected) {
  const scores = new Map(expected.ranking.map((row) => [row.name, row.score]));
  assert.equal(actual.total, expected.total);
  for (const { name, score } of actual.ranking) {
    assert.ok(Math.abs(score - scores.get(name)) < 1e-3 * score, `${name}: ${score} against ${scores.get(name)}`);
  }
  return Math.max(...actual.ranking.map(({ name, score }) => Math.abs(score / scores.get(name) - 1)));
}

/** What the browser had fetched when the first `ranked` event came. */
async function gzippedBytes(page, site) {
  const fetched = await page.evaluate(() => window.fetchedWhenRanked);
  const needed = site.requests.filter(
    ({ path }) => !/\/dist\/.*\.js$/.test(path) || /worker/.test(path) || fetched.some((name) => name.endsWith(path)),
  );
  return needed.reduce((sum, { body }) => sum + gzipSync(body ?? "").length, 0);
}

flow("a sample is ranked in a worker, after at most 1 MB gzipped", async ({ t, page, site, visit, ranked }) => {
  await visit();
  await page.getByLabel("Chip").selectOption("tpu");
  for (const text of ["nothing is uploaded", "JAX", "PyTorch/XLA", "TensorFlow"]) await shows(page, text);
  await button(page, /Attention block/).click();
  const result = await ranked();
  const fetched = await gzippedBytes(page, site);
  t.diagnostic(`${fetched} bytes gzipped before the first ranking`);
  assert.ok(fetched <= 1_000_000, `${fetched} bytes`);
  assert.ok(page.workers().length > 0);

  assert.ok(result.total >= 32);
  assert.ok(result.ranking.every((row) => row.config.layouts));
  await shows(page, result.model.caveat);
  assert.equal(await rows(page).first().locator(".score").innerText(), result.ranking[0].score.toFixed(3));

  await button(page, "CPU").click();
  const cpu = await ranked();
  assert.equal(cpu.model.target, "cpu");
  await shows(page, cpu.model.caveat);
});

flow("a chip takes its own model, within the same 1 MB", async ({ t, page, site, visit, ranked }) => {
  await visit();
  await button(page, /Attention block/).click();
  const result = await ranked();
  const fetched = await gzippedBytes(page, site);
  t.diagnostic(`${fetched} bytes gzipped before the first ranking for a chip`);
  assert.ok(fetched <= 1_000_000, `${fetched} bytes`);
  assert.deepEqual([result.target, result.model.name], ["tpu-v6e", "tpu-compiler"]);
  await shows(page, result.model.caveat);

  await button(page, "CPU").click();
  await ranked();
  await page.getByLabel("Chip").waitFor({ state: "hidden" });
});

flow("every sample opens", async ({ page, visit, ranked }) => {
  await visit();
  for (const { title, configs } of JSON.parse(sample("index.json"))) {
    await button(page, new RegExp(title)).click();
    assert.equal("metrics" in (await ranked()), Boolean(configs), title);
    await page.locator(".node").first().waitFor();
    await button(page, "Close").click();
  }
});

flow("configs come with their program or after it, and score as in Node", async ({ page, rank, ranked }) => {
  const configs = configsFile(chainConfigs(40));
  const together = await rank(file("a.configs.json", configs), file("a.hlo", chain(3)));
  assert.equal(together.target, "cpu");
  assertSameScores(together, await inNode((ranker) => ranker.rank(chain(3), { configs })));

  assert.equal((await rank(file("b.hlo", chain(2)))).source, "search");
  assert.equal((await rank(file("mine.json", configsFile(chainConfigs(5))))).total, 5);
  await button(page, /Remove the configs/).click();
  assert.equal((await ranked()).source, "search");
});

flow(
  "a dropped file, a dropped folder and a chosen folder open",
  async ({ page, visit, ranked }) => {
    const folder = scratchFolder();
    const first = join(folder, "module_0001.jit_first.before_optimizations.txt");
    writeFileSync(first, chain(1, "jit_first"));
    writeFileSync(join(folder, "module_0002.jit_second.before_optimizations.txt"), chain(3, "jit_second"));
    writeFileSync(join(folder, "module_0002.jit_second.ir-no-opt.ll"), "; not HLO");
    await visit();

    await drop(page, [first]);
    await ranked();
    await shows(page, "jit_first · 4 instructions");

    await drop(page, [folder]);
    await ranked();
    await shows(page, "jit_second · 8 instructions");
    const modules = page.getByLabel("Module");
    await modules.selectOption(await modules.locator("option", { hasText: "jit_first" }).getAttribute("value"));
    await ranked();
    await shows(page, "jit_first · 4 instructions");

    await page.locator("#folder").setInputFiles(folder);
    await ranked();
    await shows(page, "jit_second · 8 instructions");
  },
  { needsChromium: "way to hand over a folder" },
);

flow(
  "text is pasted anywhere on the page, or into the box",
  async ({ page, visit, ranked }) => {
    await visit();
    await page.evaluate((text) => navigator.clipboard.writeText(text), chain(1, "from_clipboard"));
    await page.keyboard.press("ControlOrMeta+V");
    await ranked();
    await shows(page, "from_clipboard");

    await button(page, "Close").click();
    await button(page, "Paste text").click();
    await page.getByLabel("HLO text").fill(chain(1, "from_box"));
    await button(page, "Rank this text").click();
    await ranked();
    await shows(page, "from_box");
  },
  { needsChromium: "clipboard permissions", ownTab: { permissions: ["clipboard-read", "clipboard-write"] } },
);

flow("one's own model is used until it is removed", async ({ page, rank, ranked }) => {
  const model = file("mine.hlorank", readFileSync(`${root}models/cpu-layout.hlorank`));
  assert.equal((await rank(file("a.hlo", chain(2)), model)).model.target, "cpu");
  assert.equal((await rank(file("b.hlo", chain(1)))).model.target, "cpu");
  await button(page, "Remove the model mine.hlorank").click();
  assert.equal((await ranked()).model.target, "cpu");
  await button(page, "TPU").click();
  assert.equal((await ranked()).target, "tpu-v6e");
});

flow("ONNX Runtime is fetched only when chosen, and agrees on both models", async ({ page, site, rank, ranked }) => {
  const fetchedRuntime = () => site.requests.some(({ path }) => /\/ort[^/]*\.wasm$/.test(path));
  const rankFor = (target) => rank(...withConfigs(chain(3), chainConfigs(40), target));
  const [first, second] = [await rankFor("cpu"), await rankFor("tpu-v6e")];
  assert.equal(second.model.name, "tpu-compiler");
  assert.ok(!fetchedRuntime());
  await page.getByText("Options").click();
  await button(page, "ONNX Runtime").click();
  assertSameScores(await ranked(), second);
  assert.ok(fetchedRuntime());
  await openTab(page, "Edit");
  await page.getByRole("table", { name: "Compiler options" }).waitFor();
  assertSameScores(await rankFor("cpu"), first);
});

/** Runs in a worker. */
function countDispatches() {
  const { prototype } = GPUComputePassEncoder;
  const dispatch = prototype.dispatchWorkgroups;
  prototype.dispatchWorkgroups = function (...sizes) {
    self.dispatches = (self.dispatches ?? 0) + 1;
    return dispatch.apply(this, sizes);
  };
}

flow(
  "ONNX Runtime runs a chip's model on WebGPU, and agrees",
  async ({ t, page, site, rank, ranked }) => {
    page.on("worker", (worker) => worker.evaluate(countDispatches).catch(() => {}));
    const native = await rank(file("a.hlo", chain(2)), file("c.json", configsFile(chainConfigs(4), "tpu-v6e")));
    await page.getByText("Options").click();
    await button(page, "ONNX Runtime").click();
    const onnx = await ranked();
    t.diagnostic(`the largest relative difference on WebGPU is ${assertSameScores(onnx, native).toExponential(1)}`);
    assert.deepEqual(onnx.warnings, native.warnings);
    assert.ok(site.requests.some(({ path }) => path.endsWith("ort-webgpu.wasm")));
    assert.ok(
      await page
        .workers()
        .at(-1)
        .evaluate(() => self.dispatches > 0),
      "nothing ran on the GPU",
    );
  },
  { needsChromium: "software WebGPU", browserArgs: ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] },
);

flow("the verdict is in plain words", async ({ page, rank }) => {
  await rank(file("sum.hlo", NOTHING_TO_CONFIGURE));
  await shows(page, "Nothing to configure");

  const configs = chainConfigs(49);
  const { ranking } = await rank(file("a.hlo", chain(2)), file("a.configs.json", configsFile(configs)));
  const worst = configs[ranking.at(-1).index];
  await rank(file("two.configs.json", configsFile([worst, configs[0]])));
  await shows(page, "Keep the compiler's default");
  await shows(rows(page).first(), "compiler's default");
});
