import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { announce, root, run } from "./run.js";

/** @param {string} folder */
export function manifestOf(folder) {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

/** Installs the npm packages, unless they are there in the pinned versions. */
export async function installDependencies() {
  const pinned = Object.entries(manifestOf(root).devDependencies);
  if (pinned.every(([name, version]) => manifestOf(join(root, "node_modules", name)).version === version)) return;
  announce("Installing the npm packages");
  // The flags override what an outer npm command passes down.
  await run("npm", ["ci", "--ignore-scripts", "--include=dev", "--global=false", "--dry-run=false", "--prefix", root], {
    output: "on-failure",
    advice: "Could not install the npm packages. Check that the npm registry is reachable, and run the command again.",
  });
}
