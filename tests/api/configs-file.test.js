// Plain JSON is read by a quicker way than JSON with a comment. Both must say the same of any configs file.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createRanker } from "hlorank";
import { fanOut } from "../bench/speed/synthetic.js";

const ranker = await createRanker({ workers: 1 });
const program = await ranker.open(fanOut(4));
after(() => ranker.dispose());

async function outcomeOf(configs) {
  try {
    const ranking = await program.rank({ configs });
    return {
      ...ranking.result,
      configs: await Promise.all(ranking.result.ranking.map((_, at) => ranking.config(at + 1))),
    };
  } catch ({ code, message }) {
    return { code, message: message.replace(/olumn \d+/, "").split("\n")[0] };
  }
}

const PIN = '"d0": {"output": [0, 1]}';
const listOf = (...layouts) => `[${layouts.map((members) => `{"layouts": {${members}}}`)}]`;

for (const [what, text, expected] of [
  ["repeated choices", listOf(PIN, "", `"%d1" : {"operands":[null,[0]]} , ${PIN}`, '"d0": null'), /"d1"/],
  [
    "fields round the list",
    `{"version": 1, "configs": ${listOf(PIN)}, "target": "cpu", "note": "]}"}`,
    /"target":"cpu"/,
  ],
  ["two lists", `{"configs": ${listOf(PIN)}, "configs": ${listOf("")}}`, /"total":2/],
  ["a name with brackets", `[{"name": "a\\"}]", "layouts": {${PIN}}, "runtime_ns": 5}]`, /"runtime_ns":5/],
  ["an escaped key", listOf('"\\u00640": {"output": [0, 1]}'), /"d0"/],
  ["a repeated instruction", listOf(PIN, `${PIN}, "d0": null`), /a later field has the same name/],
  ["two spellings of one", listOf(PIN, '"%d0": {"output": [1]}', `${PIN}, "%d0": {"output": [1]}`), /names d0 twice/],
  ["repeated layouts", `[{"layouts": {${PIN}}, "layouts": {}}]`, /a later field has the same name/],
  ["a misspelt field, again and again", listOf(...Array(3).fill('"d0": {"outptu": [0]}')), /and 2 more like it/],
  ["a stray comma", listOf(PIN, `${PIN},`), /comma before this bracket/],
  ["a missing comma", listOf(PIN, `${PIN} "d1": {}`), /not valid JSON/],
  ["a cut", listOf(PIN, PIN).slice(0, -4), /cut short/],
]) {
  test(`a configs file with ${what}`, async () => {
    const outcome = await outcomeOf(`    ${text}`);
    assert.match(JSON.stringify(outcome), expected);
    assert.deepEqual(outcome, await outcomeOf(`/**/${text}`));
  });
}
