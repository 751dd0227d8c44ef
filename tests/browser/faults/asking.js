// What is on show is what was last asked for, and no work is lost.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assign, embed, property } from "../embed.js";
import { button, file, find, flow, openTab, paste, rows, shows } from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";
import { root } from "../site.js";

const TILES = [8, 32].map((size) => ({ name: `rows${size}`, tile: { output: [1, size, 128] } }));
const timed = (count) => chainConfigs(count).map((config, index) => ({ ...config, runtime_ns: 1000 + index }));

flow("configs belong to their module", async ({ page, rank, ranked }) => {
  const choose = async (id) => {
    await page.getByLabel("Module").selectOption(id);
    return ranked();
  };
  await rank(file("z.hlo", chain(3, "alpha")), file("y.hlo", chain(2, "beta")));
  const labels = await page.getByLabel("Module").locator("option").allInnerTexts();
  assert.match(labels.join("\n"), /^y\.hlo.*\nz\.hlo/, "the menu is sorted, and names the files");
  assert.equal(await page.getByText(/--module|`inspect`/).count(), 0);
  const [beta, alpha] = await page
    .getByLabel("Module")
    .evaluate(({ options }) => [...options].map((each) => each.value));

  await choose(beta);
  assert.ok((await rank(file("timed.json", configsFile(timed(7))))).metrics);
  const other = await choose(alpha);
  assert.deepEqual([other.source, other.metrics], ["search", undefined]);
  assert.equal((await choose(beta)).metrics.timed, 7);
});

flow("a file's target wins over an earlier press, and outlasts the file", async ({ page, visit, rank, ranked }) => {
  await visit();
  await button(page, "CPU").click();
  assert.equal((await rank(file("a.hlo", chain(2)))).target, "cpu");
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
  assert.equal((await rank(file("a.hlo", chain(2)), file("c.json", configsFile(chainConfigs(3))))).target, "cpu");
  await button(page, /Remove the configs/).click();
  assert.equal((await ranked()).target, "cpu");
});

flow("a model that does not suit the target is kept, and the properties follow the reader", async (tab) => {
  const { page, ranked, failed } = tab;
  await embed(tab, '<hlo-rank src="a.hlo" model="mine.hlorank" target="tpu"></hlo-rank>');
  assert.equal((await failed()).code, "invalid-model");
  await assign(page, { src: "b.hlo" });
  assert.equal((await failed()).code, "invalid-model");
  await button(page, "Use the shipped model").click();
  assert.equal((await ranked()).model.name, "tpu-layout");
  assert.equal(await property(page, "model"), undefined);

  await button(page, "CPU").click();
  await ranked();
  assert.equal(await property(page, "target"), "cpu");
  await page.locator("hlo-rank").evaluate((element) => element.setAttribute("target", "tpu"));
  assert.equal((await ranked()).target, "tpu");

  await page.locator("hlo-rank").evaluate((element, text) => element.open(text), chain(1, "opened"));
  await ranked();
  assert.equal(await property(page, "src"), undefined);
  await assign(page, { src: "b.hlo", fullpage: true });
  await ranked();
  await shows(page, "second · 8");
  await paste(page, chain(1, "pasted"));
  await ranked();
  await page.evaluate(
    (text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    chain(1, "anywhere"),
  );
  await shows(page, "anywhere · 4");
});

flow("configs that are opened below the fold go with `src`", async (tab) => {
  await embed(tab, '<div style="height: 3000px"></div><hlo-rank src="a.hlo"></hlo-rank>');
  await tab.page.locator("hlo-rank").evaluate((element, text) => element.open(text), configsFile(chainConfigs(5)));
  assert.equal((await tab.ranked()).total, 5);
});

/** Runs in the page. Each round does a few things at random, and gives what is then on show beside what should be. */
async function randomRounds({ seed, rounds, programs, configs }) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % count;
  };
  const oneOf = (list) => list[below(list.length)];
  const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
  const element = document.querySelector("hlo-rank");
  const deep = (selector, within = element.shadowRoot) =>
    within.querySelector(selector) ??
    [...within.querySelectorAll("*")].map((each) => each.shadowRoot && deep(selector, each.shadowRoot)).find(Boolean);
  const wanted = { name: "first", target: "tpu", supplied: false };
  let address = "a.hlo";
  const open = (wrap) => () => {
    const name = oneOf(Object.keys(programs));
    element.open(wrap(programs[name]));
    Object.assign(wanted, { name, supplied: false });
    address = undefined;
  };
  const asks = [
    open((text) => text),
    open((text) => new File([text], "some.hlo")),
    () => {
      const src = oneOf(["a.hlo", "b.hlo"]);
      element.setAttribute("src", src);
      if (src !== address) Object.assign(wanted, { name: src === "a.hlo" ? "first" : "second", supplied: false });
      address = src;
    },
    () => {
      wanted.target = oneOf(["cpu", "tpu", "tpu-v5e"]);
      element.target = wanted.target;
    },
    () => {
      element.open(new Blob([configs]));
      wanted.supplied = true;
    },
  ];
  const meddlings = [
    () => deep(".working button")?.click(),
    () => deep("#place-2")?.click(),
    () => {
      const menu = deep(".inspector select");
      if (menu) Object.assign(menu, { selectedIndex: 2 }).dispatchEvent(new Event("change"));
    },
    () => document.body.append(element),
  ];
  const outcomes = [];
  for (let round = 0; round < rounds; round++) {
    for (let step = below(6); step > 0; step--) {
      oneOf([...asks, ...meddlings])();
      if (below(2)) await pause(below(40));
    }
    oneOf(asks)();
    const shown = () => ({
      name: deep(".title p")?.textContent.split(" ·")[0],
      target: element.result?.target,
      supplied: element.result?.source === "supplied",
    });
    const isDone = () => !deep(".working") && JSON.stringify(shown()) === JSON.stringify(wanted);
    for (let waits = 0; waits < 1000 && !isDone(); waits++) await pause(20);
    // Anything that was overtaken has its chance to come late.
    await pause(60);
    while (deep(".working")) await pause(20);
    outcomes.push({ round, shown: shown(), wanted: { ...wanted } });
    if (!isDone()) break;
  }
  return outcomes;
}

flow("a random run of opens, attributes, edits and cancels ends on what was last asked for", async (tab) => {
  await embed(tab, '<hlo-rank src="a.hlo" target="tpu"></hlo-rank>');
  await tab.ranked();
  const programs = { third: chain(2, "third"), fourth: chain(4, "fourth") };
  const [seed, rounds] = [Number(process.env.SEED ?? 1), Number(process.env.ROUNDS ?? 25)];
  const configs = JSON.stringify({ configs: chainConfigs(4) });
  const outcomes = await tab.page.evaluate(randomRounds, { seed, rounds, programs, configs });
  for (const { round, shown, wanted } of outcomes) assert.deepEqual(shown, wanted, `seed ${seed}, round ${round}`);
  assert.equal(outcomes.length, rounds);
});

flow("edits outlast idle clicks, and undo brings back whatever is replaced", async ({ page, rank, ranked }) => {
  const configs = configsFile(chainConfigs(48), "tpu");
  await rank(file("a.hlo", chain(2)), file("a.configs.json", configs));
  const banner = page.getByText("Your edit of");
  const menu = page.getByLabel("Layout of operand 0");
  await find(page, "dot.0");
  await menu.selectOption({ index: 6 });
  await banner.waitFor();
  await rows(page).first().click();
  await page.keyboard.press("ArrowUp");
  await button(page, "TPU").click();
  await openTab(page, "Compare");
  await shows(page, "Layouts that differ");
  assert.ok(await banner.isVisible());

  await page.getByLabel("Against rank").fill("3");
  await openTab(page, "Apply");
  await button(page, "Pinned HLO").click();
  await openTab(page, "Compare");
  assert.equal(await page.getByLabel("Against rank").inputValue(), "3");
  await openTab(page, "Apply");
  assert.equal(await button(page, "Pinned HLO").getAttribute("aria-pressed"), "true");

  await rows(page).nth(1).click();
  await banner.waitFor({ state: "hidden" });
  await page.keyboard.press("ControlOrMeta+Z");
  await banner.waitFor();
  await rank(file("b.hlo", chain(1, "other")));
  await button(page, "Undo").click();
  assert.equal((await ranked()).total, 48);
  await banner.waitFor();

  // The other row is chosen before the edit has its score.
  await openTab(page, "Graph");
  await find(page, "dot.1");
  await menu.evaluate((select) => {
    Object.assign(select, { selectedIndex: 3 }).dispatchEvent(new Event("change"));
    const table = select.getRootNode().host.getRootNode().querySelector("hlo-rank-table");
    table.shadowRoot.querySelector("#place-3").click();
  });
  await banner.waitFor({ state: "hidden" });
  assert.equal(await menu.evaluate((select) => select.selectedIndex), 0);
});

flow(
  "a stray paste replaces nothing, and text that fails stays to be mended",
  async ({ page, rank, ranked, failed }) => {
    await rank(file("a.hlo", chain(2)));
    await paste(page, "see you at five");
    await failed();
    await shows(page.getByRole("alert"), "That was not opened");
    assert.ok(await page.getByRole("grid").isVisible());

    await button(page, "Close").click();
    await button(page, "Paste text").click();
    const broken = chain(1).replace("(x, w.0)", "(x, w.9)");
    await page.getByLabel("HLO text").fill(broken);
    await button(page, "Rank this text").click();
    await failed();
    assert.equal(await page.getByLabel("HLO text").inputValue(), broken);
    await button(page, "Go back").click();
    await button(page, "Undo").click();
    await ranked();
    await shows(page, "a.hlo");
  },
);
