// The page's longest main-thread task while a large dump is ranked and explored, and its memory over 200 files.
// npm run bench:page -- [dump] [table] [files] [--dump FILE] [--target tpu] [--files N]
import { parseArgs } from "node:util";
import { launchChromium } from "../browser/chromium.js";
import { chain, chainConfigs, configsFile } from "../browser/programs.js";
import { serve } from "../browser/server.js";
import { root, writeSite } from "../browser/site.js";
import { watch } from "../browser/watch.js";

const MIXTRAL = `${root}../shared/data/hlo/ROCm+xla/benchmarks/hlo_mixtral_8x7b_bf16_1x8.hlo`;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dump: { type: "string", default: MIXTRAL },
    target: { type: "string" },
    files: { type: "string", default: "200" },
  },
});
/** More than the steps of undo, which keep their files. */
const WARM_UP_FILES = 50;

// Isolation is only for the reading of JavaScript's memory, in the page and its workers.
const isolation = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
const site = await serve(writeSite(), { headers: isolation });
const browser = await launchChromium(["--enable-blink-features=ForceEagerMeasureMemory"]);

/** Runs in a worker. The browser's own reading leaves WebAssembly's memory out, so its size is noted at each use. */
function watchWasmMemory() {
  const { get } = Object.getOwnPropertyDescriptor(WebAssembly.Memory.prototype, "buffer");
  Object.defineProperty(WebAssembly.Memory.prototype, "buffer", {
    get() {
      const buffer = get.call(this);
      self.wasmBytes = buffer.byteLength;
      return buffer;
    },
  });
}

/** What the page's heap holds but for compiled code, which grows for as long as V8 finds more to optimise. */
async function dataBytes(page) {
  const session = await page.context().newCDPSession(page);
  const chunks = [];
  session.on("HeapProfiler.addHeapSnapshotChunk", ({ chunk }) => chunks.push(chunk));
  await session.send("HeapProfiler.takeHeapSnapshot");
  await session.detach();
  const { snapshot, nodes, strings } = JSON.parse(chunks.join(""));
  const { node_fields: fields, node_types: types } = snapshot.meta;
  const [type, name, size] = ["type", "name", "self_size"].map((field) => fields.indexOf(field));
  let bytes = 0;
  for (let at = 0; at < nodes.length; at += fields.length) {
    const isCode = types[type][nodes[at + type]] === "code" || strings[nodes[at + name]].includes("WasmNativeModule");
    if (!isCode) bytes += nodes[at + size];
  }
  return bytes;
}

async function memoryOf(page) {
  const script = await page.evaluate(async () => (await performance.measureUserAgentSpecificMemory()).bytes);
  const wasm = await page.workers()[0].evaluate(() => self.wasmBytes);
  const mb = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
  return `JavaScript ${mb(script)} with the worker and compiled code; the page's data ${mb(await dataBytes(page))}; WebAssembly ${mb(wasm)}`;
}

async function openPage() {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  const { ranked } = await watch(page, 300_000);
  page.once("worker", (worker) => worker.evaluate(watchWasmMemory));
  await page.goto(site.url);
  if (options.target) await page.getByLabel("Chip").selectOption(options.target);
  return { page, ranked };
}

/** On a busy machine the clock also counts time spent waiting for a core, so the thread's CPU time is given too. */
async function reportLongestTask(name, page, act) {
  await browser.startTracing(page, { categories: ["toplevel", "__metadata"] });
  await act();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const threadOf = ({ pid, tid }) => `${pid} ${tid}`;
  const mainThreads = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf));
  const tasks = traceEvents.filter((event) => event.name.endsWith("RunTask") && mainThreads.has(threadOf(event)));
  if (tasks.length === 0) throw new Error("The trace holds no main-thread task.");
  const longest = (field) => Math.round(tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000);
  console.log(`${name}: longest main-thread task ${longest("dur")} ms by the clock, ${longest("tdur")} ms of CPU`);
}

/** Playwright's search by role or text is a long task of its own on a large page, so these steps go by CSS. */
async function largeDump() {
  const { page, ranked } = await openPage();
  const step = (name, act) => reportLongestTask(`Large dump, ${name}`, page, act);
  const showAll = async (within) => {
    const table = page.locator(`${within} .long:has(> button)`).first();
    const count = Number((await table.locator("> button").innerText()).replace(/\D/g, ""));
    await table.locator("> button").click();
    await table
      .locator("tbody tr")
      .nth(count - 1)
      .waitFor({ state: "attached" });
    await table.locator("> button").click();
  };
  await step("opening and ranking", async () => {
    await page.locator("#files").setInputFiles(options.dump);
    await ranked();
    await page.locator(".inspector h3").waitFor();
  });
  if (await page.locator(".figures").count()) {
    await step("the pictures", async () => {
      await page.locator(".figure.best .badge").waitFor();
      await page.locator(".icicle button").first().click();
      for (const chart of ["roofline", "memory"]) {
        await page.locator(`[data-chart=${chart}]`).scrollIntoViewIfNeeded();
        await page.locator(`[data-chart=${chart}] .pick > *`).first().dispatchEvent("click");
      }
    });
    await step("every instruction and buffer", async () => {
      for (const panel of [".kernels", ".panel.memory"]) await showAll(panel);
    });
  }
  await step("a search and an edit in the graph", async () => {
    await page.locator("hlo-rank-search input").fill("dot");
    await page.locator(".matches button").last().click();
    await page.locator(".inspector select").first().selectOption({ index: 2 });
    await page.locator(".banner .edit").waitFor();
  });
  await step("Compare", async () => {
    await page.locator("#compare-tab").click();
    await showAll("hlo-rank-compare");
  });
  await step("Edit", async () => {
    await page.locator("#edit-tab").click();
    await showAll("hlo-rank-editor");
  });
  await step("Apply and saving", async () => {
    await page.locator("#apply-tab").click();
    await page.locator("hlo-rank-apply .segments button:nth-child(2)").click();
    await page.locator("hlo-rank-apply pre", { hasText: "HloModule" }).waitFor();
    const saved = page.waitForEvent("download");
    await page.locator("hlo-rank-toolbar button", { hasText: "Save as HTML" }).click();
    await saved;
  });
  console.log(`Large dump: ${await memoryOf(page)}`);
  await page.close();
}

async function longTable() {
  const { page, ranked } = await openPage();
  await page.locator("#files").setInputFiles([
    { name: "a.hlo", mimeType: "text/plain", buffer: Buffer.from(chain(6)) },
    { name: "a.configs.json", mimeType: "text/plain", buffer: Buffer.from(configsFile(chainConfigs(100_000))) },
  ]);
  await ranked();
  await page.locator(".inspector h3").waitFor();
  await reportLongestTask("Scrolling 100,000 rows", page, () =>
    page.getByRole("grid").evaluate(async (grid) => {
      for (let frame = 1; frame <= 100; frame++) {
        grid.scrollTop = (grid.scrollHeight * frame) / 100;
        await new Promise(requestAnimationFrame);
      }
    }),
  );
  await reportLongestTask("Sorting them by name", page, async () => {
    await page.getByRole("button", { name: "Config", exact: true }).click();
    await page.getByRole("grid").getByText("c1", { exact: true }).waitFor();
  });
  await page.close();
}

async function manyFiles() {
  const { page, ranked } = await openPage();
  for (let count = 1; count <= WARM_UP_FILES + Number(options.files); count++) {
    // The page's own calls, since an automation handle to an element would keep it alive.
    await page.evaluate((text) => document.querySelector("hlo-rank").open(text), chain(2 + (count % 10), `p${count}`));
    await ranked();
    await page.evaluate(async () => {
      const within = (parent, tag) => parent?.querySelector(tag)?.shadowRoot;
      const graph = () => within(within(within(document, "hlo-rank"), "hlo-rank-results"), "hlo-rank-graph");
      while (!graph()?.querySelector(".node")) await new Promise(requestAnimationFrame);
      // The watcher's record is no part of the page.
      window.answers.reported.length = 0;
    });
    if (count % WARM_UP_FILES === 0) console.log(`After ${count} files: ${await memoryOf(page)}`);
  }
  await page.close();
}

const PARTS = { dump: largeDump, table: longTable, files: manyFiles };
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
    if (!PARTS[name]) throw new Error(`There is no part ${name}. Choose from ${Object.keys(PARTS).join(", ")}.`);
    await PARTS[name]();
  }
} finally {
  await browser.close();
  site.close();
}
