// The command, which the page's figures are held to.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shows } from "./harness.js";
import { root, scratchFolder } from "./site.js";

export const folder = scratchFolder();

export function onDisk(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return name;
}

export const command = (...args) =>
  execFileSync(process.execPath, [`${root}dist/cli.js`, ...args], {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 26,
  });

/** The event has the command's JSON, and the overview the figures that the command prints. */
export async function assertAsCommand({ page, answered }, name, ...flags) {
  assert.deepEqual(
    await answered("reported"),
    JSON.parse(command("report", name, "--json", "--top", "1000", ...flags)),
    name,
  );
  const printed = command("report", name, ...flags);
  const figures = ["time", "memory"].flatMap((kind) => {
    const found = new RegExp(`^${kind}:? +([\\d.]+ \\S+?),?(?: of .*?,)? (predicted|compiled|measured)`, "im").exec(
      printed,
    );
    return found ? [[kind, ...found.slice(1)]] : [];
  });
  assert.ok(figures.length > 0, printed);
  for (const [kind, figure, evidence] of figures) {
    await shows(page.locator(`.figure.${kind} .value`), figure);
    await shows(page.locator(`.figure.${kind} .badge`), evidence);
  }
}
