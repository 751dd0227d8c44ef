// The packed package in a Vite app, a VitePress site and a Sphinx site, each set up as docs/embedding.md says.
// It downloads Vite and VitePress and needs sphinx-build on PATH, so it has its own command: npm run test:hosts.
// HLORANK_SPEC names something else to install, such as a git URL.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";
import { serve } from "./server.js";
import { root, scratchFolder } from "./site.js";
import { watch } from "./watch.js";

const TOOLS = ["vite@8.4.5", "vitepress@1.6.4"];
const GUIDE = readFileSync(join(root, "docs/embedding.md"), "utf8");
const PROGRAM = readFileSync(join(root, "web/samples/resnet.hlo"));

const project = scratchFolder();
// VitePress serves only the files of the project that it is run in.
process.chdir(project);
let browser;

const run = (command, ...args) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe" });

function write(files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), content);
  }
}

/** The code blocks under a heading of the guide. */
function snippets(heading) {
  const section = GUIDE.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```\w+\n(.*?)^```/gms)].map((match) => match[1]);
}

async function assertRanks(url) {
  const page = await browser.newPage();
  const { ranked, errors } = await watch(page);
  await page.goto(url);
  assert.ok((await ranked()).total >= 32);
  await page.getByRole("button", { name: "Show details" }).click();
  await page.locator(".node").first().waitFor();
  await page.locator("hlo-rank").evaluate((element) => element.setAttribute("backend", "onnx"));
  assert.ok((await ranked()).total >= 32);
  assert.deepEqual(errors, []);
  await page.close();
}

async function assertBuildRanks(t, folder) {
  const server = await serve(join(project, folder));
  t.after(server.close);
  await assertRanks(server.url);
}

const installed = (path) => import(pathToFileURL(join(project, "node_modules", path)));

before(async () => {
  write({ "package.json": '{ "private": true, "type": "module" }' });
  const pack = () => `./${JSON.parse(run("npm", "pack", root, "--ignore-scripts", "--json"))[0].filename}`;
  run("npm", "install", "--no-audit", "--no-fund", process.env.HLORANK_SPEC ?? pack(), ...TOOLS);
  browser = await launchChromium();
});
after(() => browser?.close());

test("Vite, built and in development", async (t) => {
  write({
    "app/index.html": `<!doctype html><title>App</title><script type="module" src="/main.js"></script>
      <hlo-rank src="/model.hlo" compact></hlo-rank>`,
    "app/main.js": snippets("Vite")[0],
    "app/public/model.hlo": PROGRAM,
  });
  run("npx", "vite", "build", "app");
  await assertBuildRanks(t, "app/dist");

  const { createServer } = await installed("vite/dist/node/index.js");
  const server = await createServer({ root: join(project, "app"), server: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  await assertRanks((await server.listen()).resolvedUrls.local[0]);
});

test("VitePress, built and in development", async (t) => {
  const [config, theme, markdown] = snippets("VitePress");
  write({
    "press/.vitepress/config.js": config,
    "press/.vitepress/theme/index.js": theme,
    "press/index.md": `# Layouts\n\n${markdown}`,
    "press/public/model.hlo": PROGRAM,
  });
  run("npx", "vitepress", "build", "press");
  await assertBuildRanks(t, "press/.vitepress/dist");

  const { createServer } = await installed("vitepress/dist/node/index.js");
  const server = await createServer(join(project, "press"), { host: "127.0.0.1", port: 0 });
  t.after(() => server.close());
  await assertRanks((await server.listen()).resolvedUrls.local[0]);
});

test("Sphinx", async (t) => {
  const [conf, page] = snippets("Sphinx");
  write({
    "sphinx/conf.py": conf,
    "sphinx/index.rst": `Layouts\n=======\n\n${page}`,
    "sphinx/_static/model.hlo": PROGRAM,
  });
  cpSync(join(project, "node_modules/hlorank/dist"), join(project, "sphinx/_static/hlorank"), { recursive: true });
  run("sphinx-build", "-W", "sphinx", "sphinx/_build");
  await assertBuildRanks(t, "sphinx/_build");
});
