import assert from "node:assert/strict";
import {
  button,
  downloaded,
  enter,
  file,
  find,
  flow,
  inNode,
  openTab,
  rows,
  sample,
  selectedNode,
  shows,
} from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";

flow("100,000 configs scroll and sort with few rows in the page", async ({ page, rank }) => {
  const result = await rank(file("a.hlo", chain(6)), file("a.configs.json", configsFile(chainConfigs(100_000))));
  assert.equal(result.total, 100_000);
  await page.getByRole("grid").press("End");
  await shows(page.locator("#place-100000[aria-selected=true]"), result.ranking.at(-1).name);
  await shows(page.locator("#place-100000"), /dot\.\d output \{\d,\d,\d\}/);
  assert.ok((await rows(page).count()) < 40);

  await button(page, "Config").click();
  await rows(page).first().getByText("c1", { exact: true }).waitFor();
  assert.deepEqual((await rows(page).locator("b").allInnerTexts()).slice(8, 11), ["c9", "c10", "c11"]);
  await button(page, "Config").click();
  await shows(rows(page).nth(1), "c99999");
});

flow("the graph starts at the costliest node, pans, zooms and finds by name", async ({ page, rank }) => {
  const [program, configs] = [sample("resnet.hlo"), [{ name: "default", layouts: {} }]];
  await rank(file("resnet.hlo", program), file("a.configs.json", configsFile(configs, "tpu")));
  const { nodes } = await inNode(async (ranker) => (await (await ranker.open(program)).rank({ configs })).graph(1));
  const start = await page.locator(".inspector h3").innerText();
  const highest = Math.max(...nodes.map((node) => node.cost));
  assert.ok(nodes.find(({ id }) => id === start).cost > 0.999 * highest);
  assert.ok((await page.locator(".node").count()) < nodes.length);

  const boxes = await page
    .locator(".node .box")
    .evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
  const overlaps = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.ok(boxes.length > 20 && !boxes.some((a) => boxes.some((b) => overlaps(a, b))), "two nodes overlap");

  const before = await selectedNode(page).boundingBox();
  await page.mouse.move(before.x + 20, before.y + 30);
  await page.mouse.down();
  await page.mouse.move(before.x + 60, before.y + 30, { steps: 2 });
  await page.mouse.up();
  assert.equal(Math.round((await selectedNode(page).boundingBox()).x - before.x), 40);
  await button(page, "Zoom in").click();
  assert.ok((await selectedNode(page).boundingBox()).width > 1.2 * before.width);

  const drawn = await page.locator(".node .name").allTextContents();
  const far = nodes.find((node) => node.configurable && node.source && !drawn.includes(node.id));
  await find(page, far.id);
  await shows(page.locator(".inspector"), `generate.py:${far.source.line}`);
  await shows(page.locator(".inspector"), far.shape);
  await page.keyboard.press("ArrowUp");
  assert.notEqual(await page.locator(".inspector h3").innerText(), far.id);
});

flow("a hand edit moves the rank, draws its copy and reaches the other tabs", async ({ page, rank }) => {
  const configs = chainConfigs(49);
  const result = await rank(file("a.hlo", chain(2)), file("a.configs.json", configsFile(configs)));
  await button(page, "Config").click();
  await button(page, "Config").click();
  await rows(page).filter({ hasText: "compiler's default" }).click();
  await find(page, "dot.0");
  await page.getByLabel("Layout of output").selectOption({ label: "{0,1,2} stored 200×64×8" });

  // The edit makes a config that is in the ranking already, so the score and the place are known.
  const twin = result.ranking.find((row) => row.name === "c6");
  const place = result.ranking.findIndex((row) => row.score === twin.score) + 1;
  assert.notEqual(place, result.default_rank);
  await shows(page, `rank ${result.default_rank} → ${place}, score 1.000 → ${twin.score.toFixed(3)}`);

  await find(page, "dot.1");
  await page.getByLabel("Layout of operand 0").selectOption({ label: "{2,1,0} stored 8×64×200" });
  await shows(page.locator(".copy-label"), "copy 400 KiB");

  await openTab(page, "Compare");
  const table = page.getByRole("table", { name: "Layouts that differ" });
  await table.getByRole("row", { name: "dot.0 output {0,1,2} auto" }).waitFor();
  await table.getByRole("row", { name: "dot.1 operand 0 {2,1,0} auto" }).waitFor();
  await button(table, "dot.0").click();
  await shows(selectedNode(page).locator(".name"), "dot.0");

  await openTab(page, "Apply");
  await button(page, "Config JSON").click();
  const [saved] = JSON.parse((await downloaded(page, "Download")).text).configs;
  assert.deepEqual(saved.layouts["dot.0"].output, [0, 1, 2]);

  await button(page, "Discard the edit").click();
  await shows(page, /Showing default$/);
});

flow("any two ranks stand side by side", async ({ page, rank }) => {
  const configs = configsFile(chainConfigs(7).slice(5));
  const { ranking } = await rank(file("a.hlo", chain(1)), file("a.configs.json", configs));
  await openTab(page, "Compare");
  await enter(page, "Against rank", "2");
  const layouts = ranking.map(({ name }) => ({ c5: "{0,2,1}", c6: "{0,1,2}" })[name]);
  await page.getByRole("row", { name: `dot.0 output ${layouts.join(" ")}` }).waitFor();
  for (const { score } of ranking) await shows(page.locator(".sides"), score.toFixed(3));
});

flow("measured runtimes are drawn, with τ and slowdowns", async ({ page, visit, ranked }) => {
  await visit();
  await button(page, /measured/i).click();
  const { metrics, ranking } = await ranked();
  await openTab(page, "Measured");
  await shows(page.locator("dd"), metrics.kendall_tau.toFixed(2));
  await shows(page, "Top-5 slowdown");
  await page.locator(".points circle").last().dispatchEvent("click");
  assert.equal(await page.locator(".points circle").count(), metrics.timed);
  await shows(page, `Showing ${ranking.at(-1).name}`);

  await button(page, "Measured").click();
  const fastest = ranking.reduce((best, row) => (row.runtime_ns < best.runtime_ns ? row : best));
  await rows(page)
    .first()
    .getByText(new RegExp(`(^| )${fastest.name}$`))
    .waitFor();
});

flow("downloads hold what the API gives", async ({ page, rank }) => {
  const [program, configs] = [chain(2), configsFile(chainConfigs(7).slice(1))];
  const result = await rank(file("a.hlo", program), file("a.configs.json", configs));
  assert.deepEqual(JSON.parse((await downloaded(page, /as JSON/)).text), result);
  const csv = await downloaded(page, /as CSV/);
  assert.equal(csv.name, "chain.ranking.csv");
  const names = csv.text
    .trim()
    .split("\r\n")
    .map((line) => line.split(",")[2]);
  assert.deepEqual(names, ["name", ...result.ranking.map((row) => row.name)]);

  await openTab(page, "Apply");
  const pick = JSON.parse(configs).configs[result.ranking[0].index];
  for (const [format, label, mark] of [
    ["hlo", "Pinned HLO", "LayoutConstraint"],
    ["jax", "JAX lines", "with_layout_constraint"],
  ]) {
    await button(page, label).click();
    const { text } = await downloaded(page, "Download");
    assert.ok(text.includes(mark), text);
    assert.equal(text, (await inNode((ranker) => ranker.apply(program, { configs, pick, format }))).text);
  }
});

flow("the keyboard alone reaches a sample, a scope, a row, an edit and a buffer", async ({ page, visit, ranked }) => {
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press("Tab");
      if (await target.evaluate((element) => element.matches(":focus"))) return;
    }
    assert.fail(`Tab never reached ${target}`);
  };
  await visit();
  await tabTo(button(page, /Attention block/));
  await page.keyboard.press("Enter");
  const { ranking } = await ranked();
  await tabTo(page.locator(".icicle button").nth(1));
  await page.keyboard.press("Enter");
  await page.locator(".scopes .detail").waitFor();
  await tabTo(page.getByRole("grid"));
  await page.keyboard.press("ArrowDown");
  await shows(page, `Showing ${ranking[1].name}`);
  await tabTo(page.getByRole("tab", { name: "Graph" }));
  await page.keyboard.press("ArrowRight");
  await page.getByLabel("Against rank").waitFor();
  await page.keyboard.press("ArrowRight");
  await tabTo(page.getByLabel(/Layout of argument/).first());
  await page.keyboard.press("End");
  await shows(page, "Your edit of");
  const buffer = page.getByRole("table", { name: "Buffers at the peak" }).getByRole("button").first();
  await tabTo(buffer);
  await page.keyboard.press("Enter");
  await shows(page.locator(".memory .detail h4"), await buffer.innerText());
});
