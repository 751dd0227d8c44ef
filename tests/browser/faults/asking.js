// What is on show is what was last asked for.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assign, embed, open, property } from "../embed.js";
import { button, file, find, flow, paste, shows, withConfigs } from "../harness.js";
import { chain, chainConfigs, configsFile, timedConfigs } from "../programs.js";
import { root } from "../site.js";

const TILES = [8, 32].map((size) => ({ name: `rows${size}`, tile: { output: [1, size, 128] } }));

flow("configs belong to their module", async (tab) => {
  const { page, rank, ranked } = tab;
  const choose = async (name) => {
    const menu = page.getByLabel("Module");
    await menu.selectOption(await menu.locator("option", { hasText: name }).getAttribute("value"));
    return ranked();
  };
  await embed(tab, "<hlo-rank></hlo-rank>");
  await rank(file("z.hlo", chain(3, "alpha")), file("y.hlo", chain(2, "beta")));
  await choose("beta");
  assert.ok((await rank(file("timed.json", configsFile(timedConfigs(7))))).metrics);
  const other = await choose("alpha");
  assert.deepEqual([other.source, other.metrics], ["search", undefined]);
  assert.equal((await choose("beta")).metrics.timed, 7);
});

flow("a file's target wins over an earlier press, and outlasts the file", async ({ page, visit, rank, ranked }) => {
  await visit();
  await button(page, "CPU").click();
  assert.equal((await rank(file("a.hlo", chain(2)))).target, "cpu");
  assert.equal((await rank(file("a.configs.json", configsFile(chainConfigs(3), "tpu")))).target, "tpu");
  assert.equal((await rank(file("a.configs.json", configsFile(chainConfigs(3), "tpu-v5e")))).target, "tpu-v5e");
  assert.equal(
    (await rank(file("a.hlo", chain(1)), file("t.json", JSON.stringify({ configs: TILES })))).problem,
    "tile",
  );
  for (const name of ["tile.npz", "layout.npz"]) {
    const graphs = readFileSync(`${root}tests/compat/fixtures/programs/${name}`);
    assert.equal((await rank(file(name, graphs))).target, "tpu");
  }

  await page.getByLabel("Chip").selectOption("tpu-v4");
  await ranked();
  assert.equal((await rank(...withConfigs(chain(2), chainConfigs(3)))).target, "cpu");
  await button(page, /Remove the configs/).click();
  assert.equal((await ranked()).target, "cpu");
});

flow("a model that does not suit the target is kept", async (tab) => {
  const { page, ranked, failed } = tab;
  await embed(tab, '<hlo-rank src="a.hlo" model="mine.hlorank" target="tpu"></hlo-rank>');
  assert.equal((await failed()).code, "invalid-model");
  await assign(page, { src: "b.hlo" });
  assert.equal((await failed()).code, "invalid-model");
  await button(page, "Use the shipped model").click();
  assert.equal((await ranked()).model.name, "tpu-compiler");
  assert.equal(await property(page, "model"), undefined);
});

flow("of two requests the later wins, however long the earlier takes to read", async (tab) => {
  const { page, ranked } = tab;
  const element = page.locator("hlo-rank");
  await embed(tab, "<hlo-rank></hlo-rank>");
  await element.evaluate(
    (own, [earlier, later]) => {
      own.open(new File([earlier], "earlier.hlo"));
      own.open(later);
    },
    [chain(1, "earlier"), chain(1, "later")],
  );
  await ranked();
  await shows(page, "later · 4");
  await element.evaluate((own, text) => {
    own.open(text);
    own.src = "b.hlo";
  }, chain(1));
  await ranked();
  await shows(page, "second · 8");

  await embed(tab, '<div style="height: 3000px"></div><hlo-rank src="a.hlo"></hlo-rank>');
  await open(page, configsFile(chainConfigs(5)));
  assert.equal((await ranked()).total, 5, "configs that are opened below the fold go with `src`");
});

flow("the properties follow the reader, and can then be set again", async (tab) => {
  const { page, ranked } = tab;
  await embed(tab, '<hlo-rank src="b.hlo" target="tpu"></hlo-rank>');
  await ranked();
  await button(page, "CPU").click();
  await ranked();
  assert.equal(await property(page, "target"), "cpu");
  await page.locator("hlo-rank").evaluate((element) => element.setAttribute("target", "tpu"));
  assert.equal((await ranked()).target, "tpu");

  await open(page, chain(1, "opened"));
  await ranked();
  assert.equal(await property(page, "src"), undefined);
  await assign(page, { src: "b.hlo", fullpage: true });
  await ranked();
  await shows(page, "second · 8");
  await paste(page, chain(1, "pasted"));
  await ranked();
  await paste(page, chain(1, "anywhere"), "body");
  await shows(page, "anywhere · 4");
});

flow("where the default beats every supplied config, the verdict says so", async ({ page, rank }) => {
  const { ranking } = await rank(...withConfigs(chain(1), chainConfigs(7).slice(5)));
  assert.ok(ranking.every(({ score }) => score > 1));
  await shows(page, "Keep the compiler's default");
  await shows(page, "predicted to beat them all");
});

flow("a row that is chosen before an edit has its score shows its own layouts", async ({ page, rank }) => {
  const { ranking } = await rank(...withConfigs(chain(2), chainConfigs(7), "tpu"));
  await find(page, "dot.1");
  const menu = page.getByLabel("Layout of operand 0");
  await menu.evaluate(async (select) => {
    Object.assign(select, { selectedIndex: 3 }).dispatchEvent(new Event("change"));
    // The edit is now with the engine, whose answer takes a task.
    await null;
    const table = select.getRootNode().host.getRootNode().querySelector("hlo-rank-table");
    table.shadowRoot.querySelector("#place-3").click();
  });
  await shows(page, new RegExp(`Showing ${ranking[2].name}$`));
  await menu.locator("option:checked", { hasText: "auto" }).waitFor({ state: "attached" });
  assert.equal(await page.getByText("Your edit of").count(), 0);
});
