// The browser that the flows run in: Chromium, or with HLORANK_BROWSER=firefox a stock Firefox over WebDriver BiDi.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { firefox } from "playwright-core";
import { findOnPath } from "../../scripts/lib/run.js";
import { launchChromium } from "./chromium.js";
import { scratchFolder } from "./site.js";
import { TIMEOUT } from "./watch.js";

export const isFirefox = process.env.HLORANK_BROWSER === "firefox";
const downloadsPath = scratchFolder();

/** From 1.65, playwright-core sends a command that Firefox ESR 153 does not know. */
function launchFirefox() {
  const executablePath = process.env.FIREFOX ?? findOnPath(["firefox-esr", "firefox"]);
  if (!executablePath) throw new Error("Firefox is needed. Install it, and put it on PATH or set FIREFOX to its path.");
  const firefoxUserPrefs = {
    // A host page's icon would count as a breach of its content security policy.
    "browser.chrome.site_icons": false,
    // The panel would take the focus from the page.
    "browser.download.alwaysOpenPanel": false,
  };
  return firefox.launch({ channel: "moz-firefox", executablePath, downloadsPath, firefoxUserPrefs });
}

export const launch = (args) => (isFirefox ? launchFirefox() : launchChromium(args));

/** The next file that the page saves. Playwright misses Firefox's event for it, so there the folder is watched. */
export async function nextDownload(page) {
  if (!isFirefox) {
    const download = await page.waitForEvent("download");
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
  }
  for (const start = Date.now(); Date.now() - start < TIMEOUT; await pause(20)) {
    // Until it is whole, an empty file stands beside a .part.
    const [name, ...others] = readdirSync(downloadsPath);
    const path = join(downloadsPath, name ?? "");
    if (!name || name.endsWith(".part") || others.length > 0 || statSync(path).size === 0) continue;
    const text = readFileSync(path, "utf8");
    rmSync(path);
    return { name, text };
  }
  throw new Error("Nothing was downloaded.");
}
