// `learn --target cpu`, on a few of the profiled programs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fail, read, root, succeed, write, writeLayouts } from "./support.js";

const shipped = (path) => readFileSync(join(root, "models", path));
for (const name of ["graph_convolution_000", "covariance_000", "mode_chain_000", "mlp_001"]) {
  for (const ending of ["hlo.gz", "configs.json.gz", "kernels.json.gz"]) {
    write(`few/${name}.${ending}`, shipped(`data/cpu-profiled/train/${name}.${ending}`));
  }
}
write("cpu.hlorank", shipped("cpu-compiler.hlorank"));
write("tpu.hlorank", shipped("tpu-compiler.hlorank"));

const learn = (line) => succeed(`learn --target cpu --members 2 --name own -q ${line}`);
function tau(data, model) {
  const { graphs } = succeed(`eval ${data} --model ${model} --json -q`);
  return graphs.reduce((sum, graph) => sum + graph.kendall_tau, 0) / graphs.length;
}

test("the network orders its programs better than the rules with fitted constants", () => {
  learn("few --passes 10 --without kernels -o rules.hlorank");
  learn("few --passes 10 -o few.hlorank");
  assert.ok(tau("few", "few.hlorank") > tau("few", "rules.hlorank") + 0.05);
});

test("the number of threads changes no weight", () => {
  for (const threads of [1, 2]) learn(`few --passes 0.2 --threads ${threads} -o ${threads}.hlorank`);
  assert.deepEqual(read("1.hlorank"), read("2.hlorank"));
});

test("fine-tuning needs no profiles, and fits the user's own timings", () => {
  for (const ending of ["hlo.gz", "configs.json.gz"]) {
    write(`own/a.${ending}`, shipped(`data/cpu/valid/canonical_polyadic_000.${ending}`));
  }
  succeed("learn own --target cpu --init cpu.hlorank --passes 10 -q -o own.hlorank");
  assert.ok(tau("own", "own.hlorank") > tau("own", "cpu.hlorank"));
});

test("what cannot be learned from is refused, with the way out", () => {
  const refuse = (line, status, message) => fail(`learn --target cpu ${line}`, status, message);
  writeLayouts("chip/a", 64);
  write("cut/a.kernels.json.gz", read("few/mlp_001.kernels.json.gz").subarray(0, 200));
  write("empty/notes.md", "");
  refuse("chip -o no.hlorank", 1, /timed on a tpu, not on a CPU\. Leave it out/);
  refuse("cut -o no.hlorank", 1, /cut\/a\.kernels\.json\.gz.*profile the program again/);
  refuse("empty -o no.hlorank", 1, /no timed program in empty.*hlorank measure/);
  refuse("few --init tpu.hlorank -o no.hlorank", 1, /feature version 2.*cpu-compiler\.hlorank/);
  refuse("few --init cpu.hlorank -o cpu.hlorank", 2, /would replace the model/);
});
