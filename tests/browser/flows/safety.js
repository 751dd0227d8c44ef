import assert from "node:assert/strict";
import axe from "axe-core";
import { isFirefox } from "../browsers.js";
import { button, downloaded, file, flow, openTab, shows } from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";

const MARKUP = "<img src=x onerror=alert(1)><b id=injected>";

flow("markup in a name, in metadata or in an error stays text", async ({ page, site, rank, pick, failed }) => {
  const assertInert = async () => assert.equal(await page.locator("hlo-rank img, #injected").count(), 0);
  const program = chain(2).replaceAll(
    "rhs_contracting_dims={0}",
    `$&, metadata={op_name="${MARKUP}" source_file="${MARKUP}.py" source_line=7}`,
  );
  const configs = chainConfigs(7).slice(5);
  configs[0].name = `${MARKUP}0`;
  configs[1].name = '=HYPERLINK("x"),1';
  const timed = configs.map((config, index) => ({ ...config, runtime_ns: 1000 + index }));
  await rank(file(`${MARKUP}.hlo`, program), file("private.configs.json", configsFile(timed)));
  await shows(page.getByRole("heading"), `${MARKUP}.hlo`);
  await shows(page.getByRole("grid"), `${MARKUP}0`);
  await page.locator(".node", { hasText: "dot.0" }).click();
  await shows(page.locator(".inspector"), `${MARKUP}.py:7`);
  await assertInert();
  for (const [tab, content] of [
    ["Compare", "caption"],
    ["Measured", "circle"],
    ["Apply", "pre[aria-busy=false]"],
  ]) {
    await openTab(page, tab);
    await page.locator(content).first().waitFor();
    await assertInert();
  }
  assert.ok((await downloaded(page, /as CSV/)).text.includes(`,"'=HYPERLINK(""x""),1",`));

  await pick(file("bad.configs.json", configsFile([{ layouts: { [MARKUP]: { output: [0, 1, 2] } } }])));
  await failed();
  await shows(page.getByRole("alert"), "<img src=x");
  await assertInert();

  // The page asks for its own files and nothing else, so no address can have carried anything of the user's.
  assert.deepEqual(
    site.requests.filter(({ body }) => body === undefined),
    [],
  );
});

async function assertAccessible(page, state) {
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const findings = serious.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(findings, [], state);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${state} overflows`);
  const widths = await page.locator(".long td").evaluateAll((cells) => cells.map((cell) => cell.offsetWidth));
  assert.ok(Math.min(...widths) >= 40, `${state} has a squeezed column`);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 320],
]) {
  flow(
    `axe-core finds nothing serious, and nothing overflows: ${colorScheme}, ${width} pixels`,
    async ({ page, visit, pick, ranked, failed }) => {
      await visit();
      // Firefox cannot be told to prefer a scheme.
      if (isFirefox)
        await page.evaluate((scheme) => (document.documentElement.style.colorScheme = scheme), colorScheme);
      await page.evaluate(axe.source);
      await button(page, /measured/i).waitFor();
      await assertAccessible(page, "the empty page");

      await button(page, /measured/i).click();
      await ranked();
      await page.locator(".node").first().waitFor();
      await assertAccessible(page, "the graph");
      await page.getByRole("grid").press("End");
      for (const [tab, content] of [
        ["Compare", "caption"],
        ["Edit", "hlo-rank-editor select"],
        ["Measured", "circle"],
        ["Apply", "pre[aria-busy=false]"],
      ]) {
        await openTab(page, tab);
        await page.locator(content).first().waitFor();
        await assertAccessible(page, tab);
      }
      const last = await page.getByRole("tab").last().boundingBox();
      assert.ok(last.x + last.width <= width, "a tab is cut off");

      await button(page, "Close").click();
      await button(page, /Padding that/).click();
      await ranked();
      await page.locator("#compare").setInputFiles(file("other.hlo", chain(2)));
      await page.locator(".icicle button").nth(1).click();
      for (const chart of ["roofline", "memory"]) {
        await page.locator(`[data-chart=${chart}]`).scrollIntoViewIfNeeded();
        await page.locator(`[data-chart=${chart}] svg`).waitFor();
      }
      await page.locator(".versions").waitFor();
      await openTab(page, "Edit");
      await page.getByRole("table", { name: "Forced tiles" }).waitFor();
      await assertAccessible(page, "the diff, the overview and the pictures");

      await pick(file("notes.txt", "not a program"));
      await failed();
      await page.getByText("Options").click();
      await assertAccessible(page, "an error, and the options");
    },
    { ownTab: { colorScheme, viewport: { width, height: 800 } } },
  );
}
