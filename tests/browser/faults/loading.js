// Servers that hang or fail, and inputs in unusual forms.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { assign, embed } from "../embed.js";
import { button, file, flow, shows } from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";
import { ENGINE, root } from "../site.js";

/** Makes the server say nothing for `path`. The promise is kept once it has been asked. */
const hang = (site, path) => new Promise((respond) => site.pages.set(path, { respond }));

function cutShort(response) {
  response.writeHead(200, { "content-length": 100_000 });
  response.write("HloModule", () => response.destroy());
}

flow(
  "a server that hangs on a program or a model is given up",
  async (tab) => {
    const { page, site, ranked, failed } = tab;
    await page.clock.install();
    await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
    await ranked();
    for (const name of ["src", "model"]) {
      const asked = hang(site, `/docs/silent-${name}`);
      // The program loads beside the model, and must not run out of time with it.
      const loaded = name === "model" && page.waitForEvent("requestfinished", (got) => got.url().endsWith("/a.hlo"));
      await assign(page, { src: "a.hlo", [name]: `silent-${name}` });
      await Promise.all([asked, loaded]);
      await page.clock.fastForward(31_000);
      assert.match((await failed()).message, /silent.*sent nothing for 30 seconds/);
    }
  },
  { ownTab: {} },
);

flow("a server that fails or breaks off is named as the cause", async (tab) => {
  const { page, site, failed } = tab;
  site.pages.set(`/tools/hlorank/dist/${ENGINE}`, { respond: cutShort });
  await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
  assert.match((await failed()).message, /hlorank\.wasm: the download was cut short/);
  site.pages.delete(`/tools/hlorank/dist/${ENGINE}`);
  site.pages.set("/docs/cut.hlo", { respond: cutShort });
  site.pages.set("/docs/broken.hlo", { respond: (response) => response.writeHead(500).end() });
  for (const [src, cause] of Object.entries({ "cut.hlo": /cut short/, "broken.hlo": /500.*server's/ })) {
    await assign(page, { src });
    const { message } = await failed();
    assert.match(message, cause);
    assert.doesNotMatch(message, /CORS|policy|Vite|address/);
  }
});

flow("an engine whose download hangs starts afresh", async (tab) => {
  const { page, site, ranked } = tab;
  const [wasm, worker] = [ENGINE, "worker.js"].map((name) => `/tools/hlorank/dist/${name}`);
  for (const path of [wasm, worker]) {
    const asked = hang(site, path);
    await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
    await asked;
    await button(page, "Cancel").click();
    site.pages.delete(path);
    await button(page, "Rank again").click();
    assert.ok((await ranked()).total > 1, path);
  }
});

flow("a missing shipped model fails only the elements that use it", async (tab) => {
  const { site, outcome } = tab;
  site.pages.set("/tools/hlorank/dist/cpu-compiler.hlorank", { respond: (response) => response.writeHead(404).end() });
  await embed(
    tab,
    '<hlo-rank id="cpu" src="a.hlo" target="cpu" compact></hlo-rank><hlo-rank id="tpu" src="b.hlo" compact></hlo-rank>',
  );
  const errors = Object.fromEntries([await outcome(), await outcome()].map(({ id, error }) => [id, error?.message]));
  assert.match(errors.cpu, /cpu-compiler\.hlorank.*404/);
  assert.equal(errors.tpu, undefined);
  assert.equal(site.requests.filter(({ path }) => path.endsWith("worker.js")).length, 1);
  assert.equal(tab.workers().length, 1);
});

flow("inline HLO may come late, and `open` takes a FileList and explains a null", async (tab) => {
  const { page, ranked, failed } = tab;
  const element = page.locator("hlo-rank");
  await embed(tab, '<input type="file" id="theirs"><hlo-rank></hlo-rank>');
  await button(page, "Choose files…").waitFor();
  await element.evaluate(
    (own, text) => {
      own.append(Object.assign(document.createElement("script"), { type: "text/plain", text }));
    },
    chain(1, "late"),
  );
  await ranked();
  await shows(page, "late · 4");

  await page.locator("#theirs").setInputFiles(file("listed.hlo", chain(1)));
  await element.evaluate((own) => own.open(document.querySelector("#theirs").files));
  await ranked();
  await element.evaluate((own) => own.open(null));
  assert.deepEqual(await failed(), { code: "usage", message: "The input must be text, bytes or a Blob, not null." });
  await shows(page, "listed.hlo");
});

flow("a removed element starts no worker", async (tab) => {
  await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
  await tab.ranked();
  const started = await tab.page.locator("hlo-rank").evaluate(async (own) => {
    own.remove();
    await new Promise((resolve) => setTimeout(resolve));
    let count = 0;
    window.Worker = new Proxy(Worker, { construct: (Own, options) => ++count && new Own(...options) });
    own.src = "b.hlo";
    // A worker that is on its way would be made within these round trips.
    for (let trips = 0; trips < 10; trips++) await (await fetch("b.hlo")).text();
    return count;
  });
  assert.equal(started, 0);
});

flow("configs of any name keep their program, and a damaged model is refused at once", async (tab) => {
  const { page, pick, rank, failed, outcome } = tab;
  const configs = (count) => configsFile(chainConfigs(count));
  await embed(tab, "<hlo-rank fullpage></hlo-rank>");
  await rank(file("a.hlo", chain(2)));
  assert.equal((await rank(file("my.json.gz", gzipSync(configs(5))))).total, 5);
  await pick(file("one.json", configs(3)), file("two.json", configs(4)));
  await outcome();
  await shows(page.getByRole("heading"), "a.hlo");

  await button(page, "Close").click();
  await pick(file("damaged.hlorank", readFileSync(`${root}models/cpu-layout.hlorank`).subarray(0, 2000)));
  assert.equal((await failed()).code, "invalid-model");
  assert.ok((await rank(file("a.hlo", chain(2)))).total > 1);
});

flow("it ranks in a sandboxed frame", async (tab) => {
  const { page, addServer } = tab;
  const other = await addServer({ headers: { "access-control-allow-origin": "*" } });
  other.pages.set("/frame.html", {
    body: `<!doctype html><script type="module" src="dist/element.js"></script>
      <hlo-rank compact default-target="tpu"><script type="text/plain">${chain(1)}</script></hlo-rank>`,
  });
  await embed(tab, `<iframe sandbox="allow-scripts" width="700" height="600" src="${other.url}frame.html"></iframe>`);
  await page.frameLocator("iframe").getByRole("grid").waitFor();
});
