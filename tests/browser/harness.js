import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { isFirefox, launch, nextDownload } from "./browsers.js";
import { configsFile } from "./programs.js";
import { serve } from "./server.js";
import { product, root, writeSite } from "./site.js";
import { TIMEOUT, watch } from "./watch.js";

export const sample = (name) => readFileSync(`${root}web/samples/${name}`, "utf8");
export const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
/** A program with its configs, which ranks sooner than a search. */
export const withConfigs = (program, configs, target) => [
  file("a.hlo", program),
  file("c.json", configsFile(configs, target)),
];

const VIEWPORT = { width: 1280, height: 800 };

let browser;
let siteFolder;
let ranker;
/** A new tab costs more than most flows, as it starts a process and compiles the engine. So flows pass one on. */
let spareTab;

before(async () => {
  siteFolder = writeSite();
  browser = await launch();
});

after(async () => {
  (await ranker)?.dispose();
  await browser?.close();
});

async function newTab(own, options) {
  const page = await (await own.newContext({ viewport: VIEWPORT, ...options })).newPage();
  return { page, watcher: await watch(page) };
}

async function passOn(tab) {
  for (const event of ["download", "worker"]) tab.page.removeAllListeners(event);
  if (tab.page.viewportSize().width !== VIEWPORT.width) await tab.page.setViewportSize(VIEWPORT);
  spareTab = tab;
}

/**
 * A test with a server, and so an origin, of its own, which has the site under a sub-path. Every flow also fails on an
 * uncaught error, on a breach of the content security policy, and on any request but a plain GET to its own servers.
 *
 * `ownTab` holds the options of a tab that no other flow may use, and `browserArgs` those of a whole Chromium.
 * `needsChromium` names what the flow uses that cannot be driven in Firefox.
 */
export function flow(name, run, { skip, needsChromium, browserArgs, ownTab = browserArgs && {} } = {}) {
  const reason = skip || (isFirefox && needsChromium && `it needs Chromium's ${needsChromium}`);
  test(name, { skip: reason, timeout: 5 * TIMEOUT }, async (t) => {
    const servers = [];
    const addServer = async (options) => {
      servers.push(await serve(siteFolder, options));
      return servers.at(-1);
    };
    const ownBrowser = browserArgs && (await launch(browserArgs));
    const tab = (!ownTab && spareTab) || (await newTab(ownBrowser ?? browser, ownTab));
    if (tab === spareTab) spareTab = undefined;
    const { page, watcher } = tab;
    await page.bringToFront();
    const addresses = [];
    const note = (request) => addresses.push(request.url());
    page.context().on("request", note);
    t.after(async () => {
      page.context().off("request", note);
      if (tab !== spareTab) await (ownBrowser ?? page.context()).close();
      for (const server of servers) server.close();
    });
    const site = await addServer({ prefix: "/tools/hlorank/" });

    const pick = (...files) => page.locator("#files").setInputFiles(files);
    const visit = () => page.goto(site.url);
    const rank = async (...files) => {
      if (page.url() === "about:blank") await visit();
      await pick(...files);
      return watcher.ranked();
    };
    // In Firefox the list of the page keeps those of earlier flows.
    const workers = () => page.workers().filter((worker) => worker.url().startsWith(site.origin));
    await run({ t, page, site, workers, addServer, visit, pick, rank, ...watcher });
    if (!ownTab) await page.goto("about:blank");

    assert.deepEqual(watcher.errors, []);
    const origins = servers.map((server) => server.origin);
    assert.deepEqual(
      addresses.filter((address) => !address.startsWith("blob:") && !origins.includes(new URL(address).origin)),
      [],
    );
    const hasQuery = (path) => path.replace(/worker\.js\?attempt=\d+$/, "").includes("?");
    const requests = servers.flatMap((server) => server.requests);
    assert.deepEqual(
      requests.filter(({ method, hasBody, path }) => method !== "GET" || hasBody || hasQuery(path)),
      [],
    );
    if (!ownTab) await passOn(tab);
  });
}

export const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
export const openTab = (page, name) => page.getByRole("tab", { name }).click();
export const rows = (page) => page.locator("[role=rowgroup] [role=row]");
export const shows = (scope, text) => scope.getByText(text).first().waitFor();

export const selectedNode = (page) => page.locator(".node[aria-selected=true]");

/** Types, since in Firefox a field that is filled sends no `change`. */
export async function enter(page, label, text) {
  await page.getByLabel(label).press("ControlOrMeta+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

export async function find(page, name) {
  await page.getByLabel("Find an instruction").fill(name);
  await page.keyboard.press("Enter");
  await page.locator(".inspector").getByRole("heading", { name, exact: true }).waitFor();
}

export const paste = (page, text, into = "hlo-rank") =>
  page.locator(into).evaluate((element, data) => {
    // Firefox ignores the data that it is given, and makes its own.
    const event = new ClipboardEvent("paste", { clipboardData: new DataTransfer(), bubbles: true });
    event.clipboardData.setData("text/plain", data);
    element.dispatchEvent(event);
  }, text);

export async function downloaded(page, buttonName) {
  const [download] = await Promise.all([nextDownload(page), button(page, buttonName).click()]);
  return download;
}

/** Runs `ask` on the package's Node API, which is what the page's answers are held to. */
export async function inNode(ask) {
  ranker ??= import(pathToFileURL(join(product, "dist/index.js"))).then(({ createRanker }) => createRanker());
  return ask(await ranker);
}

/** A real drop, of files or folders on the disk. Firefox cannot be given one, so there the files are chosen. */
export async function drop(page, files) {
  if (isFirefox) return page.locator("#files").setInputFiles(files);
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 30,
      y: 30,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}
