import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { outputOf, root, temporaryFolder } from "../api/support.js";
import { testInstalled } from "./installed.js";

const folder = temporaryFolder();
outputOf("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: root });
const tarball = join(folder, readdirSync(folder)[0]);
const installed = testInstalled(tarball, ["--offline"]);

test("publint finds nothing", () => {
  outputOf(join(root, "node_modules/.bin/publint"), ["run", "--strict", tarball]);
});

test("are-the-types-wrong finds nothing for an ES module", () => {
  outputOf(join(root, "node_modules/.bin/attw"), ["--profile", "esm-only", tarball]);
});

test("the Python that times configs is inside", () => {
  assert.ok(existsSync(join(installed, "trainer/measure")));
});

test("the engine and the default model stay under 900 KB gzipped, which leaves the page room in 1 MB", () => {
  const files = ["worker.js", "hlorank.wasm", "tpu-compiler.hlorank"];
  const bytes = files.reduce((sum, name) => sum + gzipSync(readFileSync(join(installed, "dist", name))).length, 0);
  assert.ok(bytes < 900_000, `${bytes} bytes`);
});

test("the lock file holds no download addresses", () => {
  assert.doesNotMatch(readFileSync(join(root, "package-lock.json"), "utf8"), /"resolved"/);
});
