// The table, its downloads and the menus.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { embed } from "../embed.js";
import { button, downloaded, file, flow, withConfigs } from "../harness.js";
import { chain, timedConfigs } from "../programs.js";
import { ENGINE, product, root, scratchFolder } from "../site.js";

flow("downloads hold the configs, and one timed config has its column", async ({ page, rank }) => {
  const configs = timedConfigs(5, (index) => (index === 2 ? 1000 : undefined));
  await rank(...withConfigs(chain(1), configs));
  assert.match((await downloaded(page, /as CSV/)).text, /,config\r\n(.|\r\n)*""output"":\[2,0,1\]/);
  await page.getByRole("columnheader", { name: "Measured" }).waitFor();

  await rank(file("tile.npz", readFileSync(`${root}tests/compat/fixtures/programs/tile.npz`)));
  assert.ok(JSON.parse((await downloaded(page, /as JSON/)).text).ranking.every((row) => row.config));
  assert.match((await downloaded(page, /as CSV/)).text, /,config\r\n(.|\r\n)*""tile"":\{""/);
});

flow(
  "a folder has its name, and a sorted menu of its files",
  async (tab) => {
    const { page, ranked } = tab;
    const folder = join(scratchFolder(), "my_dump");
    mkdirSync(folder);
    for (const [at, name] of ["z", "y", "x"].entries())
      writeFileSync(join(folder, `${name}.hlo`), chain(3 - at, `m${at}`));
    await embed(tab, "<hlo-rank></hlo-rank>");
    await page.locator("#folder").setInputFiles(folder);
    await ranked();
    const labels = await page.getByLabel("Module").locator("option").allTextContents();
    assert.match(labels.join("\n"), /^x\.hlo.*\ny\.hlo.*\nz\.hlo/);
    await page.getByRole("heading", { name: "my_dump" }).waitFor();
    assert.equal(await page.getByText(/--module|`inspect`/).count(), 0);
  },
  { needsChromium: "way to hand over a folder" },
);

flow("a target is lit during a first ranking, and Options closes", async (tab) => {
  const { page, site, visit, pick, ranked } = tab;
  const asked = new Promise((respond) => site.pages.set(`/tools/hlorank/dist/${ENGINE}`, { respond }));
  await visit();
  await pick(file("a.hlo", chain(1)));
  const response = await asked;
  await page.getByRole("heading", { name: "a.hlo" }).waitFor();
  assert.equal(await button(page, "TPU").getAttribute("aria-pressed"), "true");
  response.end(readFileSync(join(product, "dist", ENGINE)));
  await ranked();
  await page.getByText("Options").click();
  await button(page, "Built-in").click();
  assert.ok(await page.locator(".menu").isHidden());
});
