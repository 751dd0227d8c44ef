// Builds everything and runs the suites named as arguments, or all of them, one on each core.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { chromium } from "./lib/chromium.js";
import { compile, compileBinding } from "./lib/cmake.js";
import { buildPackage } from "./lib/package.js";
import { announce, exitCodeOf, main, root, StepError } from "./lib/run.js";
import { environment } from "./lib/toolchain.js";

const reports = join(root, "build/reports");
const jobs = availableParallelism();
// The longest go first, so that the cores end together.
const LONGEST = ["python", "api", "python-oldest", "browser", "native"];

/** @typedef {import("./lib/run.js").RunOptions} RunOptions */
/** @typedef {(report: string, options: RunOptions) => Promise<number>} Suite Writes a JUnit report, and returns the runner's exit code. */

/** @param {string} folder */
function nodeTestsIn(folder) {
  const path = join(root, "tests", folder);
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.name.endsWith(".test.js"))
    .map((entry) => join(path, entry.name));
}

/**
 * @param {import("./lib/toolchain.js").Environment} build
 * @returns {Record<string, Suite>}
 */
function suitesFor(build) {
  /** @type {(name: "python" | "jax", paths: string[]) => Suite} */
  const pytest =
    (name, paths) =>
    async (report, { env, output }) => {
      const python = (await environment(name)).tool("python");
      const args = ["-m", "pytest", "-q", "-p", "no:cacheprovider", `--junitxml=${report}`, ...paths];
      return exitCodeOf(python, args, { env: { ...env, HLORANK_PYTHON: python }, output });
    };
  /** @type {Record<string, Suite>} */
  const suites = {
    native: (report, { env, output }) =>
      exitCodeOf(build.tool("ctest"), ["--preset", "native", "-j", String(jobs), "--output-junit", report], {
        env: { ...env, ...build.env },
        output,
      }),
    python: pytest("python", ["tests"]),
    "python-oldest": pytest("jax", ["tests/python", "tests/formats/test_against_xla.py"]),
  };
  for (const folder of readdirSync(join(root, "tests"), { withFileTypes: true })) {
    const files = folder.isDirectory() ? nodeTestsIn(folder.name) : [];
    if (files.length === 0) continue;
    suites[folder.name] = (report, options) => {
      const spec = ["--test-reporter=spec", "--test-reporter-destination=stdout"];
      const junit = ["--test-reporter=junit", `--test-reporter-destination=${report}`];
      return exitCodeOf(process.execPath, ["--test", ...spec, ...junit, ...files], options);
    };
  }
  return suites;
}

/**
 * A runner that fails without reporting a failed test, as when it crashes, counts as one failure.
 * @param {string} report
 * @param {number} exitCode
 */
function tally(report, exitCode) {
  const cases = existsSync(report) ? readFileSync(report, "utf8").split("<testcase ").slice(1) : [];
  const failed = cases.filter((text) => /<(failure|error)\b/.test(text)).length;
  const skipped = cases.filter((text) => /<skipped\b/.test(text) && !/<(failure|error)\b/.test(text)).length;
  return { passed: cases.length - failed - skipped, failed: failed || Number(exitCode !== 0), skipped };
}

await main(async () => {
  await buildPackage();
  const build = await compile("native");
  await compileBinding();
  const env = { CHROMIUM: await chromium(), HLORANK_PYTHON: (await environment("python")).tool("python") };
  const suites = suitesFor(build);
  const names = process.argv.length > 2 ? process.argv.slice(2) : [...new Set([...LONGEST, ...Object.keys(suites)])];
  const queue = names.map((name) => {
    const suite = suites[name];
    if (!suite) throw new StepError(`There is no suite ${name}. Choose from ${Object.keys(suites).join(", ")}.`);
    return { name, suite };
  });

  rmSync(reports, { recursive: true, force: true });
  mkdirSync(reports);
  const total = { passed: 0, failed: 0, skipped: 0 };
  /** @type {string[]} */
  const failedSuites = [];
  const output = names.length === 1 ? "inherit" : "on-failure";
  const lanes = Array.from({ length: jobs }, async () => {
    for (let next = queue.shift(); next; next = queue.shift()) {
      const { name, suite } = next;
      announce(`Testing: ${name}`);
      const start = Date.now();
      const report = join(reports, `${name}.xml`);
      const own = { ...env, HLORANK_CACHE: join(reports, `${name}-cache`) };
      const { passed, failed, skipped } = tally(report, await suite(report, { env: own, output }));
      const seconds = Math.round((Date.now() - start) / 1000);
      announce(`${name}: ${passed} passed, ${failed} failed, ${skipped} skipped, in ${seconds} s`);
      total.passed += passed;
      total.failed += failed;
      total.skipped += skipped;
      if (failed) failedSuites.push(name);
    }
  });
  await Promise.all(lanes);
  if (total.failed) announce(`Run the failed suites again with: npm test -- ${failedSuites.join(" ")}`);
  console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
  return total.failed ? 1 : 0;
});
