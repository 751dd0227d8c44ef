// Where a probe runs. Each run starts with nothing loaded, and gives `{ value, peakBytes }`.

import { fork } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../browser/chromium.js";
import { serve } from "../../browser/server.js";
import { peakBytesOf } from "./peak-memory.js";

export function nodeRuntime(folder) {
  return {
    name: `Node ${process.versions.node}`,
    run: (script, name, parameters) =>
      new Promise((resolve, reject) => {
        const args = [pathToFileURL(join(folder, script)).href, name, JSON.stringify(parameters)];
        const child = fork(new URL("probe-child.js", import.meta.url), args, { serialization: "advanced" });
        child
          .once("message", (result) => {
            child.kill("SIGKILL"); // Its own `process.exit` can deadlock.
            resolve(result);
          })
          .once("close", (code) => reject(new Error(`The probe ${name} exited with ${code}`)));
      }),
    close() {},
  };
}

/** A tab's workers run in its process. */
async function tabProcesses(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  return processInfo.filter(({ type }) => type === "renderer").map(({ id }) => id);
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
      const tabs = await tabProcesses(browser);
      const value = await page.evaluate(
        async ([url, probe, argument]) => (await import(url))[probe](argument),
        [server.url + script, name, parameters],
      );
      const peakBytes = Math.max(...tabs.map(peakBytesOf));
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
