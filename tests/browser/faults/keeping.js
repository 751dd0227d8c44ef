// No work is lost.
import assert from "node:assert/strict";
import { embed } from "../embed.js";
import { button, enter, file, find, flow, openTab, paste, rows, shows, withConfigs } from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";

flow("edits outlast idle clicks, and undo brings back whatever is replaced", async ({ page, rank, ranked }) => {
  await rank(...withConfigs(chain(2), chainConfigs(48), "tpu"));
  const banner = page.getByText("Your edit of");
  await find(page, "dot.0");
  await page.getByLabel("Layout of operand 0").selectOption({ index: 6 });
  await banner.waitFor();
  await rows(page).first().click();
  await page.keyboard.press("ArrowUp");
  await button(page, "TPU").click();
  await openTab(page, "Compare");
  await shows(page, "Layouts that differ");
  assert.ok(await banner.isVisible());

  await rows(page).nth(1).click();
  await banner.waitFor({ state: "hidden" });
  await page.keyboard.press("ControlOrMeta+Z");
  await banner.waitFor();
  await rank(file("b.hlo", chain(1, "other")), file("b.json", configsFile(chainConfigs(2))));
  await button(page, "Undo").click();
  assert.equal((await ranked()).total, 48);
  await banner.waitFor();
  await button(page, "Redo").click();
  assert.equal((await ranked()).total, 2);
});

flow("a stray paste replaces nothing, and text that fails stays to be mended", async (tab) => {
  const { page, ranked, failed } = tab;
  await embed(tab, '<hlo-rank src="a.hlo" fullpage></hlo-rank>');
  await ranked();
  await paste(page, "see you at five");
  await failed();
  assert.ok(await page.getByRole("grid").isVisible());
  await shows(page.getByRole("alert"), "That was not opened");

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
});

flow("Compare and Apply keep their settings", async ({ page, rank }) => {
  await rank(...withConfigs(chain(1), chainConfigs(4)));
  await openTab(page, "Compare");
  await enter(page, "Against rank", "3");
  await openTab(page, "Apply");
  await button(page, "Pinned HLO").click();
  await openTab(page, "Compare");
  assert.equal(await page.getByLabel("Against rank").inputValue(), "3");
  await openTab(page, "Apply");
  assert.equal(await button(page, "Pinned HLO").getAttribute("aria-pressed"), "true");
});
