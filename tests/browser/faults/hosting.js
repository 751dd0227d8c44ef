// The element in other people's pages.
import assert from "node:assert/strict";
import { nextDownload } from "../browsers.js";
import { embed } from "../embed.js";
import { button, flow, rows } from "../harness.js";

const style = (locator, name) => locator.evaluate((element, key) => getComputedStyle(element)[key], name);

flow("it has a width in a flex row, a centred grid and a table cell, and overflows none", async (tab) => {
  const { page } = tab;
  const element = "<hlo-rank></hlo-rank>";
  await embed(
    tab,
    `<div style="display: flex">${element}</div><div style="display: grid; place-items: center">${element}</div>
     <table><tr><td>${element}</td></tr></table>`,
  );
  await button(page, "Choose files…").last().waitFor();
  for (const width of [1280, 400]) {
    await page.setViewportSize({ width, height: 800 });
    const widths = await page.locator("hlo-rank").evaluateAll((all) => all.map((own) => own.offsetWidth));
    assert.ok(widths.length === 3 && widths.every((own) => own > 0.8 * width && own <= width), String(widths));
  }
});

flow("its height can be set when compact or narrow, and its background be transparent", async (tab) => {
  const { page, ranked } = tab;
  await embed(
    tab,
    `<style>hlo-rank { --hlo-rank-height: 222px; --hlo-rank-background: transparent }</style>
     <hlo-rank src="a.hlo" compact></hlo-rank>`,
  );
  await ranked();
  await rows(page).first().waitFor();
  assert.equal((await page.locator(".list").boundingBox()).height, 222);
  assert.match(await style(button(page, "TPU"), "color"), /^(oklch\(1 0 0\)|rgb\(255, 255, 255\))$/);
  await page.setViewportSize({ width: 700, height: 800 });
  await button(page, "Show details").click();
  assert.equal((await page.locator(".list").boundingBox()).height, 222);
});

flow("its keys do not reach the host", async (tab) => {
  const { page, ranked } = tab;
  await embed(
    tab,
    `<hlo-rank src="a.hlo"></hlo-rank>
     <script>window.keys = []; document.addEventListener("keydown", ({ key }) => keys.push(key));</script>`,
  );
  await ranked();
  await page.getByLabel("Find an instruction").press("/");
  await page.getByRole("tab", { name: "Graph" }).press("ArrowRight");
  await page.getByLabel("Against rank").waitFor();
  assert.deepEqual(await page.evaluate(() => window.keys), []);
});

flow("it passes under a sticky header, and a double click downloads nothing", async (tab) => {
  const { page, ranked } = tab;
  await embed(
    tab,
    `<header style="position: sticky; top: 0; z-index: 1; height: 80px; background: white"></header>
     <hlo-rank src="a.hlo" compact></hlo-rank><div style="height: 2000px"></div>`,
  );
  await ranked();
  const { x, width } = await button(page, "TPU").boundingBox();
  await page.evaluate(() => scrollTo(0, 70));
  assert.equal(await page.evaluate((at) => document.elementFromPoint(at, 36).tagName, x + width / 2), "HEADER");

  await button(page, "Show details").click();
  // The download that is asked for next must be the first.
  const first = nextDownload(page);
  await button(page, /as CSV/).dispatchEvent("click", { detail: 2 });
  await button(page, /as JSON/).click();
  assert.match((await first).name, /\.json$/);
});
