// `hlorank-tiles`, and through it the shipped times of tiles, against the corpus.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { binary, root } from "./support.js";

const run = (...words) => spawnSync(join(binary, "../hlorank-tiles"), words, { cwd: root, encoding: "utf8" });
const answer = (...words) => JSON.parse(run(...words).stdout);
const VALID = "models/data/tpu/valid";

test("on families left out of the fit, the compiler's tile is in the best tenth, and is never called too large", () => {
  const { rules, order } = answer("check", VALID).all;
  assert.ok(order.kernels > 100 && order.model.in_tenth >= 0.8 * order.kernels, JSON.stringify(order));
  assert.ok(order.model.in_five > order.largest_first.in_five, JSON.stringify(order));
  assert.ok(rules.understood >= 0.95 * rules.tiles, JSON.stringify(rules));
  assert.equal(rules.possible, rules.understood);
});

test("most proposals suit the kernel that the compiler made", () => {
  const { matched } = answer("proposals", VALID, "models/tpu-compiler.hlorank");
  assert.ok(matched.tiles > 500 && matched.possible >= 0.85 * matched.tiles, JSON.stringify(matched));
});

test("a fit learns the compiler's choices better than the baseline guesses them", () => {
  const { weights, order } = answer("fit", VALID);
  assert.ok(weights.every((weight) => weight > 0));
  assert.ok(order.model.in_five > 1.3 * order.largest_first.in_five, JSON.stringify(order));
});

test("bad input is refused with a way out", () => {
  assert.match(run("check", "docs").stderr, /no \.jsonl\.xz file in docs/);
  assert.match(run("proposals", VALID, "models/cpu-layout.hlorank").stderr, /Give models\/tpu-compiler/);
  assert.match(run("dumps", "tpu-v4", "much", "a.hlo").stderr, /MIB must be a positive number/);
  assert.equal(run("check").status, 2);
});
