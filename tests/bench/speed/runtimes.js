// Where a probe runs. Each run starts with nothing loaded, and gives `{ value, peakBytes }`.

import { fork } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../browser/chromium.js";
import { serve } from "../../browser/server.js";

export function nodeRuntime(folder) {
  return {
    name: `Node ${process.versions.node}`,
    run: (script, name, parameters) =>
      new Promise((resolve, reject) => {
        const args = [pathToFileURL(join(folder, script)).href, name, JSON.stringify(parameters)];
        fork(new URL("probe-child.js", import.meta.url), args, { serialization: "advanced" })
          .once("message", resolve)
          .once("close", (code) => reject(new Error(`The probe ${name} exited with ${code}`)));
      }),
    close() {},
  };
}

/** The peak resident memory of the largest tab, its workers included. Only Linux tells it. */
async function peakOfTab(browser) {
  if (process.platform !== "linux") return Number.NaN;
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const peakOf = ({ id }) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1] ?? 0) * 1024;
  return Math.max(...processInfo.filter(({ type }) => type === "renderer").map(peakOf));
}

export async function chromiumRuntime(folder) {
  const server = await serve(folder);
  server.pages.set("/", { body: "<!doctype html><title>hlorank benchmark</title>" });
  const browser = await launchChromium();
  return {
    name: `Chromium ${browser.version().split(".")[0]}`,
    async run(script, name, parameters) {
      const page = await browser.newPage();
      await page.goto(server.url);
      const value = await page.evaluate(
        async ([url, probe, argument]) => (await import(url))[probe](argument),
        [server.url + script, name, parameters],
      );
      const peakBytes = await peakOfTab(browser);
      await page.close();
      server.requests.length = 0;
      return { value, peakBytes };
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}
