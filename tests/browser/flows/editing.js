// Arguments, options and tiles are edited and applied as layouts are.
import assert from "node:assert/strict";
import { command, onDisk } from "../command.js";
import { button, downloaded, enter, file, flow, openTab, rows, sample, shows, withConfigs } from "../harness.js";
import { chain, chainConfigs } from "../programs.js";

const LIMIT = "xla_tpu_scoped_vmem_limit_kib";

async function applied(page, format) {
  await openTab(page, "Apply");
  await button(page, format).click();
  return (await downloaded(page, "Download")).text;
}

flow("an argument, an option and a tile are added to a search's config, and applied as by the command", async (tab) => {
  const { page, rank } = tab;
  const name = onDisk("edited.hlo", chain(2));
  await rank(file(name, chain(2)));
  await openTab(page, "Edit");
  await page.getByLabel("Layout of argument 0").selectOption({ label: "{0,1,2} stored 200×64×8" });
  await shows(page, "try 65536 or 98304");
  await enter(page, LIMIT, "98304");
  await enter(page, "The kernel tile of dot.1", "25, 2");
  await enter(page, "The output tile of dot.1", "8×2");
  await openTab(page, "Compare");
  for (const row of ["argument 0 {0,1,2} auto", `${LIMIT} 98304 auto`, "dot.1 tiled kernel 25×2, output 8×2 auto"]) {
    await page.getByRole("row", { name: row }).waitFor();
  }

  const saved = await applied(page, "Config JSON");
  const [config] = JSON.parse(saved).configs;
  assert.deepEqual(
    [config.arguments[0], config.options, config.tiles],
    [[0, 1, 2], { [LIMIT]: 98304 }, { "dot.1": { kernel: [25, 2], output: [8, 2] } }],
  );
  const flags = [name, "--configs", onDisk("edited.json", saved)];
  const [{ score }] = JSON.parse(command("rank", ...flags, "--json")).ranking;
  await shows(page, new RegExp(`score [\\d.]+ → ${score.toFixed(3)}`));
  assert.equal(await applied(page, "JAX lines"), command("apply", ...flags, "--format", "jax"));
  assert.match(await applied(page, "Pinned HLO"), /kernel_window_bounds="25,2"/);
  await shows(page, "HLO text holds no compiler options");

  await openTab(page, "Edit");
  await enter(page, "The output tile of dot.1", "0");
  await shows(page.getByRole("alert"), "positive whole numbers");
  await button(page, "Undo").click();
  await shows(page, "Your edit of");
  assert.equal(await page.getByLabel("The output tile of dot.1").inputValue(), "8, 2");
});

flow("a cache's order can be edited whichever config is selected", async ({ page, rank }) => {
  await rank(file("decode.hlo", sample("decode.hlo")));
  await openTab(page, "Edit");
  const table = page.getByRole("table", { name: "Arguments" });
  await table.waitFor();
  assert.deepEqual(await table.locator("code").allInnerTexts(), ["keys", "values", "query"]);
});

flow("what a supplied config sets can be changed and taken out", async ({ page, rank }) => {
  const mine = { name: "mine", arguments: { 0: [1, 2, 0] }, options: { [LIMIT]: 65536 } };
  const configs = [{ ...mine, tiles: { "dot.0": { output: [8, 2] } } }];
  await rank(file("a.hlo", chain(2)), file("c.json", JSON.stringify({ version: 2, target: "tpu-v6e", configs })));
  await shows(page.getByRole("grid"), "argument 0 {1,2,0}");
  await openTab(page, "Edit");
  await page.getByLabel("Layout of argument 1").selectOption({ label: "{0,1} stored 200×200" });
  await enter(page, LIMIT, "98304");
  await enter(page, "The output tile of dot.0", "");
  const [saved] = JSON.parse(await applied(page, "Config JSON")).configs;
  assert.deepEqual(
    [saved.arguments, saved.options, saved.tiles],
    [{ 0: [1, 2, 0], 1: [0, 1] }, { [LIMIT]: 98304 }, undefined],
  );
});

flow("a CPU has its own options, and no tiles or arguments", async ({ page, rank }) => {
  await rank(...withConfigs(chain(1), chainConfigs(2)));
  await openTab(page, "Edit");
  await page.getByLabel("xla_cpu_experimental_ynn_fusion_type").selectOption({ label: "none" });
  assert.deepEqual(await page.locator("hlo-rank-editor caption").allInnerTexts(), ["Compiler options"]);
  assert.match(await applied(page, "JAX lines"), /compiler_options = \{"xla_cpu_experimental_ynn_fusion_type": ""\}/);
});

flow("a kernel's tiles are ranked, compared and edited", async ({ page, rank }) => {
  const tiles = [8, 32, 64].map((size) => ({ name: `rows${size}`, tile: { output: [1, size, 128] } }));
  const result = await rank(...withConfigs(chain(1), tiles, "tpu"));
  assert.equal(result.problem, "tile");
  await shows(rows(page), "output 1×32×128");
  await openTab(page, "Compare");
  await enter(page, "Against rank", "2");
  await shows(page.getByRole("table", { name: "Tiles that differ" }), result.ranking[1].name);

  await openTab(page, "Edit");
  const [first, second] = result.ranking;
  await enter(page, "The output tile", tiles[second.index].tile.output.join(" "));
  await shows(page, new RegExp(`score ${first.score.toFixed(3)}\\d* → ${second.score.toFixed(3)}`));
});
