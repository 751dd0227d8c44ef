// The overview, the pictures, the diff and the saved page, held to the command's figures.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { assertAsCommand, command, folder, onDisk } from "../command.js";
import { assign, embed } from "../embed.js";
import { button, downloaded, drop, file, find, flow, inNode, sample, selectedNode, shows } from "../harness.js";
import { chain } from "../programs.js";

flow("the overview comes first, for a remembered chip, with the command's figures", async (tab) => {
  const { page, visit, rank, ranked } = tab;
  const name = onDisk("attention.hlo", sample("attention.hlo"));
  await rank(file(name, sample(name)));
  await assertAsCommand(tab, name, "--target", "tpu-v6e");
  await shows(page.locator(".figure.memory"), "It fits");
  await shows(page.locator(".figure.best .badge"), "predicted");
  assert.ok((await page.locator(".figures").boundingBox()).y < (await page.getByRole("grid").boundingBox()).y);

  await page.getByLabel("Chip").selectOption("tpu-v5p");
  await ranked();
  await assertAsCommand(tab, name, "--target", "tpu-v5p");
  await visit();
  assert.equal((await rank(file("a.hlo", chain(1)))).target, "tpu-v5p");

  await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
  assert.equal((await ranked()).target, "tpu");
  assert.equal(await page.locator(".figures").count(), 0);
});

flow("a click on any picture selects the instruction in the graph", async ({ page, rank, answered }) => {
  await rank(file("attention.hlo", sample("attention.hlo")));
  const { instructions, memory } = await answered("reported");
  const assertSelected = async (section, name) => {
    await page.locator(`.${section} .detail`).getByRole("heading", { name, exact: true }).waitFor();
    await page.locator(".inspector").getByText(name).first().waitFor();
  };

  const products = instructions.filter(({ opcode, time_us }) => opcode === "dot" && time_us);
  await page.locator(".chart[data-chart=roofline]").scrollIntoViewIfNeeded();
  const { name } = products.at(-1);
  await page.locator(".dots circle", { hasText: `${name}:` }).dispatchEvent("click");
  await assertSelected("kernels", name);
  await selectedNode(page).getByText(name, { exact: true }).waitFor();

  const scope = products[0].op_name.split("/")[1];
  await page.locator(".icicle button", { hasText: scope }).first().click();
  await assertSelected("scopes", instructions.find(({ op_name }) => op_name?.includes(scope)).name);

  await page.locator(".chart[data-chart=memory]").scrollIntoViewIfNeeded();
  await page.locator(".steps rect").last().click();
  await assertSelected("memory", memory.curve.at(-1).instruction);

  const argument = memory.buffers.find(({ kind, shape }) => kind === "argument" && shape === "f32[16,200,512]");
  await button(page.getByRole("table", { name: "Buffers at the peak" }), argument.name).click();
  await shows(page.locator(".memory .tiles"), `in tiles of ${argument.tile.join("×")}`);
  await find(page, name);
  await page.locator(".memory .tiles svg").click();
  await assertSelected("memory", argument.name);
  await button(page.locator(".memory .detail"), "Show in the graph").click();
  await page.locator("svg[role=listbox]:focus").waitFor();
});

flow("two files, or `Compare with`, give the command's diff", async ({ page, visit, rank, ranked, answered }) => {
  const [before, after] = [onDisk("before.hlo", chain(6)), onDisk("after.hlo", chain(2))];
  const expected = JSON.parse(command("diff", before, after, "--target", "tpu-v6e", "--json"));
  await visit();
  await drop(page, [join(folder, before), join(folder, after)]);
  await ranked();
  assert.deepEqual(await answered("compared"), expected);
  await shows(page.locator(".diff h3"), /after\.hlo is predicted to take \d+% less time than before\.hlo/);

  await rank(file(before, chain(6)));
  assert.equal(await page.locator(".diff").count(), 0);
  await page.locator("#compare").setInputFiles(file("notes.txt", "not a program"));
  await shows(page.getByRole("alert"), "notes.txt");
  assert.ok(await page.getByRole("grid").isVisible());
  await page.locator("#compare").setInputFiles(file(after, chain(2)));
  assert.deepEqual(await answered("compared"), expected);
});

flow("the best config is told in the words of `explain`", async ({ page, rank }) => {
  const program = sample("repeated_heads.hlo");
  await rank(file("a.hlo", program));
  const { changes, config } = await inNode((ranker) => ranker.explain(program, { target: "tpu-v6e" }));
  await shows(page.locator(".figure.best"), changes[0].text);
  await shows(page.locator(".figure.best .value"), `${Math.round(100 * (1 - config.score))}%`);
});

flow("`view` shows one part alone", async (tab) => {
  const { page, site } = tab;
  const parts = { overview: ".figures", ranking: "[role=grid]", memory: ".panel.memory", diff: ".panel.diff" };
  await embed(tab, '<hlo-rank src="a.hlo" compare="b.hlo" target="tpu-v5e" view="memory"></hlo-rank>');
  await page.locator(".steps").waitFor();
  assert.equal(await page.evaluate(() => window.outcomes.length), 0, "nothing is ranked");
  assert.ok(!site.requests.some(({ path }) => path.endsWith("b.hlo")));
  for (const [view, selector] of Object.entries(parts)) {
    await assign(page, { view });
    await page.locator(selector).waitFor();
    assert.equal(await page.locator(Object.values(parts).join()).count(), 1, view);
  }
});

flow("a saved page opens offline with the same answers, and names stay text", async ({ page, rank, answered }) => {
  const markup = "</script><img src=x onerror=alert(1)>";
  const program = chain(3).replaceAll("rhs_contracting_dims={0}", `$&, metadata={op_name="${markup}"}`);
  await rank(file(`${markup.slice(9)}.hlo`, program), file("b.hlo", chain(1, "other")));
  await answered("compared");
  await shows(page.locator(".figure.best .badge"), "predicted");
  const figures = (tab) => tab.locator(".figure .value, .diff h3").allInnerTexts();
  const { name, text } = await downloaded(page, "Save as HTML");
  assert.match(name, /\.html$/);

  const context = await page.context().browser().newContext({ offline: true });
  const saved = await context.newPage();
  const trouble = [];
  saved.on("request", (request) => /^(file|data):/.test(request.url()) || trouble.push(request.url()));
  saved.on("console", (message) => trouble.push(message.text()));
  saved.on("pageerror", (error) => trouble.push(error.message));
  await saved.goto(pathToFileURL(join(folder, onDisk("saved.html", text))).href);
  await saved.locator(".chart[data-chart=memory]").scrollIntoViewIfNeeded();
  await saved.locator(".steps rect").first().click();
  await saved.getByRole("table", { name: "The best configs" }).waitFor();
  assert.deepEqual(await figures(saved), await figures(page));
  await shows(saved.locator(".icicle"), "img src=x");
  assert.equal(await saved.locator("img").count(), 0);
  assert.deepEqual(trouble, []);
  await context.close();
});
