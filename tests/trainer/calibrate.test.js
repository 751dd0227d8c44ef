// `calibrate`, on real profiles where they are at hand.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chromeTrace } from "../api/evidence.js";
import { fail, hloOf, root, succeed, write } from "./support.js";

const SHARED = join(root, "../shared/data/profiles/v4-matmul");
const FLAGS = "--init chips.hlorank -o mine.hlorank";
write("chips.hlorank", readFileSync(join(root, "models/tpu-compiler.hlorank")));
write("cpu.hlorank", readFileSync(join(root, "models/cpu-layout.hlorank")));

test("real matmuls bring the error below that of one factor", { skip: !existsSync(SHARED) }, () => {
  const names = readdirSync(SHARED).filter((name) => name.endsWith(".xplane.pb"));
  for (const name of names) write(name, readFileSync(join(SHARED, name)));
  const { error_before, error_if_scaled, error_after } = succeed(`calibrate ${names.join(" ")} ${FLAGS} --json`);
  assert.ok(error_after < error_if_scaled && error_if_scaled < error_before);
  fail(`calibrate ${names[0]} ${FLAGS}`, 1, /time 1 distinct kernel.*Give more profiles/);
  fail(`calibrate ${names[0]} ${FLAGS} --target tpu-v6e`, 2, /is from tpu-v4, not tpu-v6e/);
});

test("what cannot teach is refused with a way out", () => {
  write("plain.hlo", hloOf(8));
  write("trace.json", JSON.stringify(chromeTrace()));
  fail(`calibrate plain.hlo ${FLAGS}`, 1, /plain\.hlo has no measured times/);
  fail(`calibrate trace.json ${FLAGS}`, 1, /trace\.json has times but not their module/);
  fail("calibrate trace.json --init cpu.hlorank -o mine.hlorank", 1, /cpu\.hlorank predicts no times/);
});
