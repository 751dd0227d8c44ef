// The browser that the flows run in: Chromium, or with HLORANK_BROWSER=firefox a stock Firefox over WebDriver BiDi.
import { firefox } from "playwright-core";
import { findOnPath } from "../../scripts/lib/run.js";
import { launchChromium } from "./chromium.js";

export const isFirefox = process.env.HLORANK_BROWSER === "firefox";

function launchFirefox() {
  const executablePath = process.env.FIREFOX ?? findOnPath(["firefox-esr", "firefox"]);
  if (!executablePath) throw new Error("Firefox is needed. Install it, and put it on PATH or set FIREFOX to its path.");
  return firefox.launch({ channel: "moz-firefox", executablePath });
}

export const launch = (args) => (isFirefox ? launchFirefox() : launchChromium(args));

/** Firefox cannot emulate media features, which Playwright does unless each is turned off. */
const NO_EMULATION = { colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null };

export const newContext = (browser, options) => browser.newContext({ ...options, ...(isFirefox && NO_EMULATION) });
