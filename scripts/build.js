// Builds the package. With arguments, then runs the `hlorank` command with them.

import { join } from "node:path";
import { buildPackage } from "./lib/package.js";
import { exitCodeOf, main, root } from "./lib/run.js";

await main(async () => {
  await buildPackage();
  const args = process.argv.slice(2);
  return args.length ? exitCodeOf(process.execPath, [join(root, "dist/cli.js"), ...args], { output: "inherit" }) : 0;
});
