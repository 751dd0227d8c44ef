import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assign, embed } from "../embed.js";
import { button, flow, openTab, rows, shows } from "../harness.js";
import { chain } from "../programs.js";
import { root } from "../site.js";

const POLICIES = readFileSync(`${root}docs/embedding.md`, "utf8").match(/^default-src .*$/gm);

test("importing the element on a server does no harm", async () => {
  const globals = Object.keys(globalThis);
  await import("../../../dist/element.js");
  assert.deepEqual(Object.keys(globalThis), globals);
});

flow("attributes and `open` choose what is ranked", async (tab) => {
  const { page, ranked, failed } = tab;
  const set = (properties) => assign(page, properties);
  await embed(tab, '<hlo-rank src="a.hlo" configs="a.configs.json"></hlo-rank>');
  const first = await ranked();
  assert.deepEqual([first.target, first.total], ["cpu", 9]);

  await set({ src: "b.hlo", configs: "", model: "mine.hlorank" });
  const second = await ranked();
  assert.deepEqual([second.target, second.source], ["cpu", "search"]);
  await shows(page, "second · 8 instructions");

  await set({ src: "missing.hlo" });
  assert.match((await failed()).message, /missing\.hlo.*404/);

  await set({ model: "", target: "tpu", src: "" });
  await page.locator("hlo-rank").evaluate((element, text) => element.open(text), chain(1, "third"));
  assert.equal((await ranked()).target, "tpu");
  await shows(page, "third · 4 instructions");
});

flow("elements load once in view, share one engine, and free it on leaving", async (tab) => {
  const { page, site, outcome } = tab;
  const fetches = (pattern) => site.requests.filter(({ path }) => pattern.test(path)).length;
  const gap = '<div style="height: 3000px"></div>';
  await embed(
    tab,
    `${gap}<hlo-rank id="inline" compact><script type="text/plain">${chain(1)}</script></hlo-rank>
     ${gap}<hlo-rank id="fetched" src="b.hlo"></hlo-rank>`,
  );
  await page.locator("#fetched .notice").waitFor();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  assert.equal(fetches(/\.(wasm|hlo|hlorank)$|worker/), 0);

  for (const id of ["inline", "fetched"]) {
    assert.equal(fetches(/b\.hlo$/), 0);
    await page.locator(`#${id}`).scrollIntoViewIfNeeded();
    const event = await outcome();
    assert.deepEqual([event.id, event.error], [id, undefined]);
  }
  assert.deepEqual([tab.workers().length, fetches(/\.wasm$/), fetches(/\.hlorank$/)], [1, 1, 1]);

  const inline = page.locator("#inline");
  assert.equal(await inline.getByRole("tab").count(), 0);
  await button(inline, "Show details").click();
  await inline.locator(".node").first().waitFor();

  const closed = new Promise((resolve) => tab.workers()[0].once("close", resolve));
  await page.evaluate(() => {
    window.removed = document.querySelector("#inline");
    document.body.replaceChildren();
  });
  await closed;
  await page.evaluate(() => document.body.append(window.removed));
  assert.ok((await outcome()).result.total > 1);
});

flow("the page's styles stay out, but for the variables and the colour scheme", async (tab) => {
  const { page, ranked } = tab;
  await embed(
    tab,
    `<style>
      body { font: italic 40px serif; letter-spacing: 9px; color: lime } button, p { display: none }
      hlo-rank { --hlo-rank-accent: rgb(1, 2, 3) }
    </style><div class="card">Outside</div><hlo-rank src="a.hlo"></hlo-rank>`,
  );
  await ranked();
  const style = (locator, name) => locator.evaluate((element, key) => getComputedStyle(element)[key], name);
  assert.equal(await style(button(page, "TPU"), "backgroundColor"), "rgb(1, 2, 3)");
  assert.equal(await style(rows(page).first(), "letterSpacing"), "normal");
  assert.equal(await style(rows(page).first(), "fontStyle"), "normal");
  assert.equal(await style(page.getByText("Outside"), "borderTopWidth"), "0px");
  assert.equal(await style(page.locator(".verdict"), "backgroundColor"), "rgb(255, 255, 255)");
  await page.evaluate(() => document.documentElement.style.setProperty("color-scheme", "dark"));
  assert.equal(await style(page.locator(".verdict"), "backgroundColor"), "rgb(25, 28, 37)");
});

async function useEveryPart({ page, ranked }) {
  await ranked();
  await page.locator(".node").first().waitFor();
  await openTab(page, "Measured");
  await page.locator("circle").first().waitFor();
  await page.locator("hlo-rank").evaluate((element) => element.setAttribute("backend", "onnx"));
  assert.equal((await ranked()).total, 9);
}

const MEASURED = '<hlo-rank src="a.hlo" configs="a.configs.json"></hlo-rank>';

flow("it works under the documented policy", async (tab) => {
  await embed(tab, MEASURED, { policy: POLICIES[0] });
  await useEveryPart(tab);
});

flow("it works from another origin, with CORS alone, under the documented policy", async (tab) => {
  const other = await tab.addServer({ headers: { "access-control-allow-origin": "*" } });
  await embed(tab, MEASURED, { from: other.url, policy: POLICIES[1].replaceAll("https://cdn.example", other.origin) });
  await useEveryPart(tab);
  assert.ok(other.requests.some(({ path }) => path.endsWith(".wasm")));
});
