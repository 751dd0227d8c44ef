// Each kind of input other than plain HLO, from a drop to the command's figures.
import assert from "node:assert/strict";
import { join } from "node:path";
import { chromeTrace, DUMP, OOM, xplane } from "../../api/evidence.js";
import { assertAsCommand, folder, onDisk } from "../command.js";
import { assign } from "../embed.js";
import { drop, flow, paste, shows } from "../harness.js";

const STABLEHLO = `module @jit_f {
  func.func public @main(%arg0: tensor<512x300xbf16>, %arg1: tensor<300x256xbf16>) -> tensor<512x256xbf16> {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<512x300xbf16>, tensor<300x256xbf16>) -> tensor<512x256xbf16>
    return %0 : tensor<512x256xbf16>
  }
}
`;

async function assertDropped(tab, name, ...flags) {
  await drop(tab.page, [join(folder, name)]);
  await assertAsCommand(tab, name, ...flags);
  await tab.page.locator(".working").waitFor({ state: "detached" });
  assert.equal(await tab.page.getByRole("alert").count(), 0, name);
}

flow("StableHLO, an optimised module, profiles and a pasted message give the command's figures", async (tab) => {
  const { page, visit, ranked } = tab;
  await visit();
  await assertDropped(tab, onDisk("f.mlir", STABLEHLO), "--target", "tpu-v6e");
  assert.ok((await ranked()).total > 1);
  const optimised = "module_0005.jit_step.after_codegen.txt";
  await assertDropped(tab, onDisk(optimised, DUMP[optimised]), "--target", "tpu-v6e");
  await shows(page.locator(".figure.time"), "compiled");
  for (const [name, content] of Object.entries({
    "run.xplane.pb": xplane(),
    "run.trace.json": JSON.stringify(chromeTrace()),
  })) {
    await assertDropped(tab, onDisk(name, content));
    await shows(page.locator(".figure.time"), "measured");
    assert.equal(await page.getByRole("grid").count(), 0);
  }

  await paste(page, OOM);
  await assertAsCommand(tab, onDisk("message.txt", OOM));
  await shows(page.locator(".figure.memory"), "It does not fit");
  await page.locator(".memory .tiles").waitFor();
});

flow(
  "a dump's chip sets the menu, and the element's target wins over it",
  async (tab) => {
    const { page, visit, answered } = tab;
    for (const [name, content] of Object.entries(DUMP)) onDisk(`dump/${name}`, content);
    await visit();
    await assertDropped(tab, "dump");
    assert.equal(await page.getByLabel("Chip").inputValue(), "tpu-v5e");
    await assign(page, { target: "tpu-v4" });
    assert.equal((await answered("reported")).target, "tpu-v4");
    await drop(page, [join(folder, "dump")]);
    assert.equal((await answered("reported")).target, "tpu-v4");
  },
  { needsChromium: "way to hand over a folder" },
);
