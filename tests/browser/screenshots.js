// Pictures of every view, light and dark, on a desktop and a phone, to be looked at. It also renews the README's.
// node tests/browser/screenshots.js [LOOK...], after npm run build, writes build/screenshots/LOOK-VIEW.png.
import { join } from "node:path";
import { chromeTrace, OOM } from "../api/evidence.js";
import { launchChromium } from "./chromium.js";
import { serve } from "./server.js";
import { root, writeSite } from "./site.js";
import { watch } from "./watch.js";

const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 320, height: 640 }, hasTouch: true };
const LOOKS = {
  "desktop-light": { ...DESKTOP, colorScheme: "light" },
  "desktop-dark": { ...DESKTOP, colorScheme: "dark" },
  "phone-light": { ...PHONE, colorScheme: "light" },
  "phone-dark": { ...PHONE, colorScheme: "dark" },
};

async function photograph(page, look) {
  const { ranked, failed, answered } = await watch(page);
  const press = (name) => page.getByRole("button", { name }).first().click();
  const open = (text) => page.locator("hlo-rank").evaluate((element, own) => element.open(own), text);
  const path = (view) => join(root, `build/screenshots/${look}-${view}.png`);
  async function whole(view) {
    await page.locator(".working").waitFor({ state: "detached" });
    for (const chart of await page.locator(".chart[data-chart]").all()) {
      await chart.scrollIntoViewIfNeeded();
      await chart.locator("svg").waitFor();
    }
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: path(view), fullPage: true });
  }
  async function sample(title) {
    await page.goto(site.url);
    await press(title);
    await ranked();
    await page.locator(".node").first().waitFor();
  }
  async function tab(name, content) {
    await page.getByRole("tab", { name }).click();
    await page.locator(content).first().waitFor();
    await page.locator(".details").screenshot({ path: path(name.toLowerCase()) });
  }

  await page.goto(site.url);
  await page.locator(".sample").first().waitFor();
  await whole("welcome");
  await sample("Padding that");
  await whole("overview");

  await sample("A KV cache");
  await page.locator(".figure.best .badge").waitFor();
  await page.mouse.move(0, 0);
  await whole("cache");
  if (look === "desktop-light") {
    const { y } = await page.locator("hlo-rank-results").boundingBox();
    const clip = { x: 0, y: 0, width: DESKTOP.viewport.width, height: y };
    await page.screenshot({ path: join(root, "docs/screenshot.png"), clip });
  }
  await tab("Compare", "hlo-rank-compare caption");
  await page.getByRole("tab", { name: "Graph" }).click();
  await page.locator(".inspector select").first().selectOption({ index: 2 });
  await page.getByText("Your edit of").waitFor();
  await tab("Graph", ".node");
  await tab("Edit", "hlo-rank-editor caption");
  await tab("Apply", "pre[aria-busy=false]");
  await sample("ResNet");
  await press("Fit");
  await page.locator(".details").screenshot({ path: path("network") });
  await sample("Two versions");
  await whole("diff");
  await sample("With measured");
  await tab("Measured", "circle");
  await whole("ranking");

  await page.goto(site.url);
  for (const [view, text] of Object.entries({ profile: JSON.stringify(chromeTrace()), message: OOM })) {
    await open(text);
    await answered("reported");
    await whole(view);
  }
  await open("HloModule cut\nENTRY main {\n  x = f32[8,64 parameter(0)");
  await failed();
  await page.getByText("Options").click();
  await whole("error");

  const views = ["overview", "ranking", "memory", "diff"];
  const elements = views.map(
    (view) =>
      `<h2>${view}</h2><hlo-rank view="${view}" target="tpu-v6e" src="samples/repeated_heads.hlo" compare="samples/grouped_heads.hlo"></hlo-rank>`,
  );
  site.pages.set("/host.html", {
    body: `<!doctype html><meta name="color-scheme" content="light dark"><script type="module" src="dist/element.js"></script>
      <body style="max-width: 720px">${elements.join("")}`,
  });
  await page.goto(`${site.url}host.html`);
  for (const element of await page.locator("hlo-rank").all()) {
    await element.scrollIntoViewIfNeeded();
    await element.locator(".panel, .verdict").first().waitFor();
    await element.locator(".working").waitFor({ state: "detached" });
  }
  await whole("embedded");
}

const site = await serve(writeSite());
const browser = await launchChromium();
try {
  for (const look of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(LOOKS)) {
    const page = await browser.newPage(LOOKS[look]);
    await photograph(page, look);
    await page.close();
  }
} finally {
  await browser.close();
  site.close();
}
