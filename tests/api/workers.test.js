import assert from "node:assert/strict";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import timers from "node:timers/promises";
import { createRanker } from "hlorank";
import { syntheticHlo } from "../bench/speed/synthetic.js";
import { assertAgree, scoresByIndex, variedConfigs } from "./support.js";

const text = syntheticHlo(12_000);
const alone = await createRanker({ workers: 1 });
const configs = JSON.stringify({ configs: await variedConfigs(alone, text, 4000) });
const expected = scoresByIndex(await alone.rank(text, { configs }));
alone.dispose();

/** Ranks with two engines. The caller's engine is held at a pause in its first range until the helper has begun. */
async function rankWithHelper(t, onHelperScoring) {
  const replies = [];
  let helperScoring;
  process.once("worker", (worker) => {
    helperScoring = new Promise((resolve) =>
      worker.on("message", (reply) => {
        replies.push(reply);
        if (reply.progress?.stage !== "scoring") return;
        onHelperScoring?.(worker);
        resolve();
      }),
    );
  });
  t.mock.method(timers, "setImmediate", () => new Promise(setImmediate).then(() => helperScoring));
  syncBuiltinESMExports();
  const outlastPauseInterval = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);

  const ranker = await createRanker({ workers: 2 });
  const scores = scoresByIndex(await ranker.rank(text, { configs, onProgress: outlastPauseInterval }));
  ranker.dispose();
  return { scores, replies };
}

test("a helper scores part of a large ranking, and the scores are the same", async (t) => {
  const { scores, replies } = await rankWithHelper(t);
  assert.ok(replies.some(({ result }) => result instanceof Float64Array));
  assertAgree(scores, expected, 1e-9);
});

test("the range of a helper that dies is scored all the same", async (t) => {
  const { scores, replies } = await rankWithHelper(t, (worker) => worker.terminate());
  assert.ok(replies.some(({ progress }) => progress?.stage === "scoring"));
  assertAgree(scores, expected, 1e-9);
});
