// Real dumps and profiles from ../shared/data, or from HLORANK_DATA, which take minutes: npm run test:large.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { assertAsCommand } from "./command.js";
import { button, drop, flow } from "./harness.js";
import { root } from "./site.js";

const DATA = process.env.HLORANK_DATA ?? join(root, "../shared/data");

function withFile(title, name, run) {
  const path = join(DATA, name);
  flow(`${title}: ${name}`, (tab) => run(tab, path), { skip: !existsSync(path) && `${path} is not there` });
}

for (const name of ["resnet50_keras_jax_f32.hlo", "hlo_mixtral_8x7b_bf16_1x8.hlo"]) {
  withFile("a dump is ranked for both targets", `hlo/ROCm+xla/benchmarks/${name}`, async (tab, path) => {
    const { page, visit, ranked } = tab;
    await visit();
    await page.getByLabel("Chip").selectOption("tpu");
    await drop(page, [path]);
    const tpu = await ranked();
    await button(page, "CPU").click();
    const cpu = await ranked();
    assert.deepEqual([tpu.target, cpu.target], ["tpu", "cpu"]);
    assert.ok(tpu.total >= 32 && cpu.total >= 32);
    await page.locator(".node").first().waitFor();
  });
}

for (const name of [
  "v6e-inference.xplane.pb",
  "v4-matmul/matmul_linear_1.xplane.pb",
  "vllm-qwen2.trace.json.gz",
  "maxtext.op_profile.json.gz",
]) {
  withFile("a profile gives the command's figures", `profiles/${name}`, async (tab, path) => {
    await tab.visit();
    await drop(tab.page, [path]);
    await assertAsCommand(tab, path);
  });
}
