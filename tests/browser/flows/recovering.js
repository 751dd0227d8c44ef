import assert from "node:assert/strict";
import { button, file, flow, openTab, shows } from "../harness.js";
import { chain, configsFile } from "../programs.js";

const PAGES_PER_MEGABYTE = 16;
const GOOD = file("good.hlo", chain(2));
const LONG = file("long.hlo", chain(20_000));

flow("each bad input is explained, and the next file works", async ({ page, visit, pick, rank, failed }) => {
  const pinning = (layouts) => file("bad.configs.json", configsFile([{ layouts }]));
  await visit();
  for (const [files, cause] of [
    [[pinning({})], /no program/],
    [[file("empty.hlo", "")], /empty/],
    [[file("cut.hlo", chain(2).slice(0, 150))], /line 5/i],
    [[file("notes.txt", "not a program")], /HLO/],
    [[GOOD, pinning({ "dot.9": { output: [0, 1, 2] } })], /dot\.9/],
    [[GOOD, pinning({ "dot.0": { output: [0, 0, 7] } })], /dot\.0/],
  ]) {
    await pick(...files);
    const { message } = await failed();
    assert.match(message, cause);
    await shows(page.getByRole("alert"), message.split("\n")[0]);
    assert.equal(await page.getByRole("grid").count(), 0);
    assert.ok((await rank(GOOD)).total > 1);
  }
});

flow("a long job shows progress, and can be cancelled or overtaken", async ({ page, visit, pick, rank }) => {
  await visit();
  await pick(LONG);
  await shows(page, "Searching for candidates");
  await page.getByRole("progressbar").waitFor();
  await button(page, "Cancel").click();
  await button(page, "Rank again").click();
  await page.getByRole("progressbar").waitFor();
  await rank(GOOD);
  await shows(page, "6 instructions");
});

/** Runs in the page. `endWorkers` ends them behind the element's back, which unlike a crash fires no event. */
function catchWorkers() {
  const workers = [];
  window.endWorkers = () => {
    for (const worker of workers) worker.terminate();
  };
  window.Worker = class extends Worker {
    constructor(...options) {
      super(...options);
      workers.push(this);
    }
  };
}

flow("a dead worker is explained, and replaced", async ({ page, visit, pick, rank, failed }) => {
  const crash = () => page.evaluate(() => window.endWorkers());
  await visit();
  await page.evaluate(catchWorkers);
  await pick(LONG);
  await shows(page, "Searching for candidates");
  await crash();
  assert.equal((await failed()).code, "engine-failure");
  await shows(page.getByRole("alert"), "The engine stopped");

  await rank(GOOD);
  await page.locator(".node").first().waitFor();
  await crash();
  await page.evaluate(async () => {
    while ((await navigator.locks.query()).held.length > 0) await new Promise(requestAnimationFrame);
  });
  await page.getByRole("grid").press("End");
  await openTab(page, "Compare");
  await shows(page, "Layouts that differ");
});

flow(
  "running out of memory is explained, and the next file works",
  async ({ page, visit, pick, rank, failed }) => {
    await visit();
    await pick(file("huge.hlo", chain(100_000)));
    assert.equal((await failed()).code, "out-of-memory");
    await shows(page.getByRole("alert"), "ran out of memory");
    assert.ok((await rank(GOOD)).total > 1);
  },
  { needsChromium: "limit on memory", browserArgs: [`--js-flags=--wasm-max-mem-pages=${48 * PAGES_PER_MEGABYTE}`] },
);
