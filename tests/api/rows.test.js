// A row of `rank --json`, its score and `apply --pick` all stand for one config.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { createRanker } from "hlorank";
import { chainOfDots, cli, outputOf, run, sharedFile, TWO_DOTS, temporaryFolder } from "./support.js";

const ranker = await createRanker({ workers: 1 });
after(() => ranker.dispose());
const folder = temporaryFolder();

/** Enough for one round of trials and a full set of candidates. */
const BUDGET = 56;
const hlorank = (...args) => outputOf(process.execPath, [cli, ...args]);
const configIn = (file) => {
  const { name: _, ...config } = JSON.parse(file).configs[0];
  return config;
};

/** Returns the number of rows; 0 for a file that is refused. */
async function checkRows(path) {
  const program = await ranker.open({ name: basename(path), data: readFileSync(path) }).catch((error) => {
    assert.match(error.code, /invalid-input|unsupported-format/, path);
  });
  if (!program) return 0;
  // The CPU's model searches a large program many times as fast.
  const target = statSync(path).size > 60_000 ? "cpu" : "tpu";
  const { ranking: rows } = JSON.parse(hlorank("rank", path, "--json", "--budget", BUDGET, "--target", target));
  const again = await program.rank({ target, configs: rows.map(({ config }) => config) });
  for (const { index, score } of again.result.ranking)
    assert.equal(score, rows[index].score, `${path}: row ${index + 1}`);

  const searched = await program.rank({ target, budget: BUDGET });
  for (const [at, { config }] of rows.entries()) {
    assert.deepEqual(configIn((await searched.apply(at + 1, "json")).text), config, `${path}: row ${at + 1}`);
  }
  program.dispose();
  return rows.length;
}

test("the rows of a result too large to spell out at once have their own configs", async () => {
  const path = join(folder, "chain.hlo");
  writeFileSync(path, chainOfDots(1600));
  assert.ok((await checkRows(path)) * 1600 > 50_000);

  const { ranking: rows } = await ranker.rank(chainOfDots(1600), { budget: BUDGET });
  const last = rows.pop();
  const applied = hlorank("apply", path, "--json", "--budget", BUDGET, "--pick", rows.length + 1);
  assert.deepEqual(last.config, configIn(applied));
});

const corpus = sharedFile("hlo");
test("so have the rows of every real program", corpus.options, async (context) => {
  const counts = [];
  for (const entry of readdirSync(corpus.path, { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) counts.push(await checkRows(join(entry.parentPath, entry.name)));
  }
  const ranked = counts.filter(Boolean);
  context.diagnostic(`${ranked.length} of ${counts.length} files rank, with ${ranked.reduce((a, b) => a + b)} rows`);
  assert.ok(ranked.length > counts.length / 2);
});

test("apply and explain say so when they take a place from the TPU's ranking unasked", () => {
  for (const command of ["apply", "explain"]) {
    const noted = (...flags) =>
      run(process.execPath, [cli, command, "-", "--pick", "5", "--budget", BUDGET, ...flags], { input: TWO_DOTS })
        .stderr;
    assert.match(noted(), /place 5 of the ranking for the TPU.*--target cpu/);
    assert.doesNotMatch(noted("--target", "cpu"), /--target/);
  }
});
