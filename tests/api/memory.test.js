import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { createRanker } from "hlorank";
import { syntheticHlo } from "../bench/speed/synthetic.js";
import { TWO_DOTS, TWO_DOTS_CONFIGS } from "./support.js";

const LIMIT_MEGABYTES = 24;
setFlagsFromString(`--wasm-max-mem-pages=${LIMIT_MEGABYTES * 16}`);

test("running out of memory is reported, and an open ranking still answers", async () => {
  const ranker = await createRanker();
  const ranking = await (await ranker.open(TWO_DOTS)).rank({ configs: TWO_DOTS_CONFIGS });
  const before = await ranking.explain(2);
  await assert.rejects(ranker.rank(syntheticHlo(100_000)), { code: "out-of-memory" });
  assert.deepEqual(await ranking.explain(2), before);
  ranker.dispose();
});

test("calls that succeed or fail leave nothing behind", async (t) => {
  const instantiate = t.mock.method(WebAssembly, "instantiate");
  const ranker = await createRanker();
  const text = TWO_DOTS.replace("two_dots", "x".repeat(2 ** 19));
  const padded = JSON.stringify({ configs: [{ name: "x".repeat(2 ** 19), layouts: {} }] });
  for (let call = 0; call < 3 * LIMIT_MEGABYTES; call++) {
    await ranker.rank(text, { configs: padded });
    await assert.rejects(ranker.rank(text, { configs: padded, model: new Uint8Array(8) }), { code: "invalid-model" });
  }
  assert.equal(instantiate.mock.callCount(), 1);
  ranker.dispose();
});
