// The graph, Compare and Measured say what is so, on a phone too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  button,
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
  withConfigs,
} from "../harness.js";
import { chain, timedConfigs } from "../programs.js";
import { root } from "../site.js";

const hasFocus = (locator) => locator.evaluate((element) => element.matches(":focus"));
const DEFAULT = { name: "default", layouts: {} };

flow("the graph has the same copies as Compare", async ({ page, rank }) => {
  const pinned = { name: "pinned", layouts: { "dot_general.9": { output: [0, 1, 2, 3] } } };
  await inNode(async (ranker) => {
    const program = await ranker.open(sample("attention.hlo"));
    for (const target of ["cpu", "tpu", "tpu-v6e"]) {
      const ranking = await program.rank({ target, configs: [pinned] });
      const [{ edges }, { copies }] = [await ranking.graph(1), await ranking.explain(1)];
      const sum = (list, field) => list.reduce((total, each) => total + each[field], 0);
      assert.ok(copies.length > 0);
      assert.equal(sum(edges, "copy_bytes"), sum(copies, "bytes"), target);
    }
  });
  await rank(...withConfigs(sample("attention.hlo"), [pinned]));
  await find(page, "dot_general.9");
  await shows(page.locator(".copy-label"), /copy [\d.]+ MiB/);
});

flow("the graph has the expected layouts, and says how to get source lines", async ({ page, rank }) => {
  for (const target of ["cpu", "tpu-v6e"]) {
    await rank(...withConfigs(chain(2), [DEFAULT], target));
    await find(page, "dot.1");
    await shows(page.locator(".expected"), /Expected: \{\d,\d,\d\} stored \d+×\d+×\d+/);
  }
  await shows(page.locator(".inspector"), "debug_info=True");
});

flow("Compare reads short layouts in full, and shows a long list in one click", async ({ page, rank }) => {
  const pins = (output) => Object.fromEntries(Array.from({ length: 90 }, (_, step) => [`dot.${step}`, { output }]));
  const [short, whole] = [pins([0]), { ...pins([0, 2, 1]), "dot.0": { output: [1, 0, 2] } }];
  await rank(...withConfigs(chain(90), [{ layouts: short }, { layouts: whole }]));
  await openTab(page, "Compare");
  const table = page.getByRole("table", { name: "Layouts that differ" });
  await enter(page, "Against rank", "2");
  await table.getByText("{1,0,2}").first().waitFor();
  await table.locator("tbody tr").nth(1).waitFor({ state: "detached" });
  await shows(page, "the rest follow in descending order");

  await enter(page, "Against rank", "");
  await table.locator("tbody tr").nth(1).waitFor();
  await button(page, "Show all 90").first().click();
  await table.locator("tbody tr").nth(89).waitFor();
});

flow(
  "the focus outlasts a discarded edit and a link of Compare, and no rank is past the last",
  async ({ page, rank }) => {
    await rank(...withConfigs(chain(2), timedConfigs(2), "tpu"));
    await find(page, "dot.1");
    await page.getByLabel("Layout of output").selectOption({ label: "{0,1,2} stored 200×64×8" });
    await openTab(page, "Compare");
    await button(page.getByRole("table", { name: "Layouts that differ" }), "dot.1").click();
    await shows(selectedNode(page), "dot.1");
    await page.locator("svg[role=listbox]:focus").waitFor();
    await shows(page, /rank 1 → last/);
    await button(page, "Discard the edit").click();
    await page.getByText("Your edit of").waitFor({ state: "hidden" });
    assert.ok(await hasFocus(page.getByRole("tab", { name: "Graph" })));
  },
);

flow("search finds opcodes and scopes, reaches every match, and leaves it readable", async ({ page, rank }) => {
  await rank(...withConfigs(sample("resnet.hlo"), [DEFAULT], "tpu"));
  const search = page.getByLabel("Find an instruction");
  await search.fill("jit(resnet)/dot");
  await shows(page.locator(".matches"), "dot_general");
  await button(page, "Fit").click();
  await search.fill("convolution");
  await shows(page, "36 found");
  for (let presses = 0; presses < 12; presses++) await page.keyboard.press("ArrowDown");
  const [name] = (await page.locator(".matches button").nth(11).innerText()).split(" ");
  await page.keyboard.press("Enter");
  await shows(page.locator(".inspector h3"), name);
  assert.ok((await selectedNode(page).boundingBox()).height > 30);
});

flow(
  "on a phone the score of an edit stays in view, and a swipe scrolls",
  async ({ page, rank }) => {
    await rank(...withConfigs(chain(2), timedConfigs(2), "tpu"));
    const row = rows(page).filter({ has: page.locator(".badge") });
    const [badge, cell] = [await row.locator(".badge").boundingBox(), await row.locator(".name").boundingBox()];
    assert.ok(badge.x + badge.width <= cell.x + cell.width);

    await find(page, "dot.1");
    await page.getByLabel("Layout of operand 1").scrollIntoViewIfNeeded();
    await page.getByLabel("Layout of output").selectOption({ label: "{0,1,2} stored 200×64×8" });
    const { y } = await page.getByText("Your edit of").boundingBox();
    assert.ok(y >= 0 && y < 560, String(y));

    await page.getByRole("listbox").evaluate((graph) => graph.scrollIntoView());
    const before = await page.evaluate(() => scrollY);
    const session = await page.context().newCDPSession(page);
    for (const [step, type] of ["touchStart", "touchMove", "touchMove", "touchMove", "touchEnd"].entries()) {
      const touchPoints = type === "touchEnd" ? [] : [{ x: 30, y: 100 + 40 * step }];
      await session.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await page.waitForFunction((from) => scrollY < from, before);
  },
  { needsChromium: "touch events", ownTab: { viewport: { width: 320, height: 600 }, hasTouch: true } },
);

flow("Measured tells close runtimes apart, and explains its figures", async ({ page, rank }) => {
  const timed = (runtime) => timedConfigs(5, runtime);
  await rank(
    ...withConfigs(
      chain(1),
      timed((index) => 461_000_000 + 9000 * index),
    ),
  );
  await openTab(page, "Measured");
  await page.locator("circle").first().waitFor();
  const ticks = await page.locator("hlo-rank-measured text").filter({ hasText: / ms$/ }).allTextContents();
  assert.ok(ticks.length > 2 && new Set(ticks).size === ticks.length, String(ticks));

  await rank(
    ...withConfigs(
      chain(1),
      timed(() => 1000),
    ),
  );
  await shows(page, "Here there is no τ");

  await rank(file("tile.npz", readFileSync(`${root}tests/compat/fixtures/programs/tile.npz`)));
  await shows(page, "over that of the default tile");
});
