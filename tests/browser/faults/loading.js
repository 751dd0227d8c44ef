// Servers that hang or fail, and inputs in unusual forms.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { assign, embed } from "../embed.js";
import { button, file, flow, shows } from "../harness.js";
import { chain, chainConfigs, configsFile } from "../programs.js";
import { root } from "../site.js";

/** Makes the server say nothing for `path`. The promise is kept once it has been asked. */
const hang = (site, path) => new Promise((respond) => site.pages.set(path, { respond }));

function cutShort(response) {
  response.writeHead(200, { "content-length": 100_000 });
  response.write("HloModule", () => response.destroy());
}

flow("a server that hangs, fails or breaks off is named as the cause", async (tab) => {
  const { page, site, ranked, failed } = tab;
  await page.clock.install();
  await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
  await ranked();
  for (const name of ["src", "model"]) {
    const asked = hang(site, `/docs/silent-${name}`);
    await assign(page, { src: "a.hlo", [name]: `silent-${name}` });
    await asked;
    await page.clock.fastForward(31_000);
    assert.match((await failed()).message, /silent.*sent nothing for 30 seconds/);
  }
  site.pages.set("/docs/cut.hlo", { respond: cutShort });
  site.pages.set("/docs/broken.hlo", { respond: (response) => response.writeHead(500).end() });
  for (const [src, cause] of Object.entries({ "cut.hlo": /cut short/, "broken.hlo": /500.*server's/ })) {
    await assign(page, { src, model: "" });
    const { message } = await failed();
    assert.match(message, cause);
    assert.doesNotMatch(message, /CORS|policy|Vite|address/);
  }
});

flow("an engine whose download hangs or is cut short starts afresh", async (tab) => {
  const { page, site, ranked, failed } = tab;
  const [wasm, worker] = ["hlorank.wasm", "worker.js"].map((name) => `/tools/hlorank/dist/${name}`);
  site.pages.set(wasm, { respond: cutShort });
  await embed(tab, '<hlo-rank src="a.hlo"></hlo-rank>');
  assert.match((await failed()).message, /hlorank\.wasm: the download was cut short/);
  site.pages.delete(wasm);
  for (const [path, again] of [
    [wasm, "Try again"],
    [worker, "Rank again"],
  ]) {
    const asked = hang(site, path);
    await button(page, again).click();
    await asked;
    await button(page, "Cancel").click();
    site.pages.delete(path);
  }
  await button(page, "Rank again").click();
  await ranked();
});

flow("a missing shipped model fails only the elements that use it", async (tab) => {
  const { page, site, outcome } = tab;
  site.pages.set("/tools/hlorank/dist/cpu-layout.hlorank", { respond: (response) => response.writeHead(404).end() });
  await embed(
    tab,
    '<hlo-rank id="cpu" src="a.hlo" target="cpu" compact></hlo-rank><hlo-rank id="tpu" src="b.hlo" compact></hlo-rank>',
  );
  const errors = Object.fromEntries([await outcome(), await outcome()].map(({ id, error }) => [id, error?.message]));
  assert.match(errors.cpu, /cpu-layout\.hlorank.*404/);
  assert.equal(errors.tpu, undefined);
  assert.equal(site.requests.filter(({ path }) => path.endsWith("worker.js")).length, 1);
  assert.equal(page.workers().length, 1);
});

flow("`open` takes a FileList, inline HLO may come late, and a removed element does nothing", async (tab) => {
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

  const started = await element.evaluate(async (own) => {
    own.remove();
    await new Promise((resolve) => setTimeout(resolve));
    let count = 0;
    window.Worker = new Proxy(Worker, { construct: (Own, options) => ++count && new Own(...options) });
    own.src = "b.hlo";
    await new Promise((resolve) => setTimeout(resolve, 300));
    return count;
  });
  assert.equal(started, 0);
});

flow("configs of any name keep their program, and a damaged model is refused at once", async (tab) => {
  const { page, pick, rank, failed, outcome } = tab;
  const configs = (count) => configsFile(chainConfigs(count));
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
