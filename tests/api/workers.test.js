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
const expected = scoresByIndex(await alone.rank(text, { configs, target: "cpu" }));
const search = { input: syntheticHlo(2000), options: { target: "tpu-v5e", budget: 100 } };
const found = await alone.rank(search.input, search.options);
alone.dispose();

/** Ranks with two engines. The caller's engine is held at a pause in its first range until the helper has begun. */
async function rankWithHelper(t, { input = text, options = { configs, target: "cpu" }, onHelperScoring } = {}) {
  const replies = [];
  let helperScoring;
  process.once("worker", (worker) => {
    helperScoring = new Promise((resolve) =>
      worker.on("message", (reply) => {
        replies.push(reply);
        if (!["scoring", "searching"].includes(reply.progress?.stage)) return;
        onHelperScoring?.(worker);
        resolve();
      }),
    );
  });
  t.mock.method(timers, "setImmediate", () => new Promise(setImmediate).then(() => helperScoring));
  syncBuiltinESMExports();
  const outlastPauseInterval = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);

  const ranker = await createRanker({ workers: 2 });
  const result = await ranker.rank(input, { ...options, onProgress: outlastPauseInterval });
  ranker.dispose();
  return { result, scores: scoresByIndex(result), replies };
}

test("a helper scores part of a large ranking, and the scores are the same", async (t) => {
  const { scores, replies } = await rankWithHelper(t);
  assert.ok(replies.some(({ result }) => result instanceof Float64Array));
  assertAgree(scores, expected, 1e-9);
});

test("the range of a helper that dies is scored all the same", async (t) => {
  const { scores, replies } = await rankWithHelper(t, { onHelperScoring: (worker) => worker.terminate() });
  assert.ok(replies.some(({ progress }) => progress?.stage === "scoring"));
  assertAgree(scores, expected, 1e-9);
});

test("a search with a helper finds exactly what it finds alone", async (t) => {
  const { result, replies } = await rankWithHelper(t, search);
  assert.ok(replies.filter(({ result }) => result instanceof Float64Array).length > 1);
  assert.deepEqual(result, found);
});

test("a large program's helper starts before the ranking is set up, and changes nothing in it", async () => {
  const rank = async (workers, options) => {
    const ranker = await createRanker({ workers });
    const events = [];
    const onWorker = () => events.push("helper");
    process.on("worker", onWorker);
    const result = await ranker.rank(text, options).catch(({ code }) => code);
    await timers.setTimeout(0);
    process.off("worker", onWorker);
    ranker.dispose();
    return { result, helpers: events.length };
  };
  const options = { target: "tpu-v5e", budget: 32 };
  assert.deepEqual(await rank(2, options), { ...(await rank(1, options)), helpers: 1 });
  // Setting up fails, so only an early helper can have started. It must not keep the process alive.
  assert.deepEqual(await rank(2, { target: "cpu", vary: ["tiles"] }), { result: "usage", helpers: 1 });
});
