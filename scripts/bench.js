// Builds the package and runs the speed benchmarks. Their arguments are in docs/speed.md.

import { join } from "node:path";
import { chromium } from "./lib/chromium.js";
import { buildPackage } from "./lib/package.js";
import { exitCodeOf, main, root } from "./lib/run.js";

await main(async () => {
  await buildPackage();
  const args = [join(root, "tests/bench/speed/main.js"), ...process.argv.slice(2)];
  return exitCodeOf(process.execPath, args, { env: { CHROMIUM: await chromium() }, output: "inherit" });
});
