import { readFileSync } from "node:fs";
import { chain, configsFile, timedConfigs } from "./programs.js";
import { root } from "./site.js";

/** Visits a page of this markup, which loads the element from `from`. */
export function embed({ page, site }, markup, { from = site.url, policy } = {}) {
  const body = `<!doctype html><html lang="en"><title>Host</title>
    <script type="module" src="${from}dist/element.js"></script>${markup}`;
  site.pages.set("/docs/host.html", { body, headers: policy && { "content-security-policy": policy } });
  site.pages.set("/docs/a.hlo", { body: chain(2, "first") });
  site.pages.set("/docs/b.hlo", { body: chain(3, "second") });
  site.pages.set("/docs/a.configs.json", { body: configsFile(timedConfigs(9)) });
  site.pages.set("/docs/mine.hlorank", { body: readFileSync(`${root}models/cpu-layout.hlorank`) });
  return page.goto(`${site.origin}/docs/host.html`);
}

export const assign = (page, properties) =>
  page.locator("hlo-rank").evaluate((element, all) => void Object.assign(element, all), properties);

export const open = (page, text) => page.locator("hlo-rank").evaluate((element, own) => element.open(own), text);

export const property = (page, name) => page.locator("hlo-rank").evaluate((element, key) => element[key], name);
