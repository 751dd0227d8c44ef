// What must hold of the package wherever it was installed from.

import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { outputOf, root, samplePath, temporaryFolder } from "../api/support.js";

const SCRIPT = `
import { readFile } from "node:fs/promises";
import { createRanker } from "hlorank";
import "hlorank/element";

const ranker = await createRanker({ backend: process.argv[2] });
console.log(JSON.stringify(await ranker.rank(await readFile("model.hlo"), { budget: 64 })));
`;

const TYPED = `
import { createRanker, HlorankError, type RankResult } from "hlorank";
import "hlorank/element";

const result: RankResult = await (await createRanker()).rank("", { target: "cpu" });
// @ts-expect-error
await (await createRanker()).rank("", { target: "gpu" });
const code: string = new HlorankError("usage", result.model.caveat).code;
document.createElement("hlo-rank").addEventListener("ranked", (event) => event.detail.ranking[0]?.name + code);
`;

/** Installs `spec` in an empty project outside the checkout, and tests it there. */
export function testInstalled(spec, npmOptions = []) {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "package.json"), '{"private": true, "type": "module"}');
  writeFileSync(join(cwd, "rank.js"), SCRIPT);
  writeFileSync(join(cwd, "typed.ts"), TYPED);
  copyFileSync(samplePath("resnet.hlo"), join(cwd, "model.hlo"));
  outputOf("npm", ["install", "--no-audit", "--prefix", cwd, ...npmOptions, spec], { cwd });

  test("a script and the command rank a file alike", () => {
    const result = JSON.parse(outputOf(process.execPath, ["rank.js", "native"], { cwd }));
    assert.ok(result.ranking[0].score < result.ranking.at(-1).score);
    const command = join(cwd, "node_modules/.bin/hlorank");
    assert.deepEqual(JSON.parse(outputOf(command, ["rank", "model.hlo", "--budget", "64", "--json"], { cwd })), result);
  });

  test("the ONNX back end runs", () => {
    const { ranking } = JSON.parse(outputOf(process.execPath, ["rank.js", "onnx"], { cwd }));
    assert.ok(ranking[0].score < ranking.at(-1).score);
  });

  test("the page is whole", () => {
    assert.match(outputOf(join(cwd, "node_modules/.bin/hlorank"), ["site", "public"], { cwd }), /public/);
  });

  test("its types check with nothing else installed", () => {
    const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "typed.ts"];
    outputOf(join(root, "node_modules/.bin/tsc"), options, { cwd });
  });
  return join(cwd, "node_modules/hlorank");
}
