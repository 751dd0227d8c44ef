// Probes that use the package as a user does.

import { clock, load, urlOf } from "./probe-support.js";

export async function firstRanking({ program, configs, backend }) {
  const [input, supplied] = await Promise.all([load(urlOf(program)), configs && load(urlOf(configs))]);
  const start = performance.now();
  const { createRanker } = await import(urlOf("dist/index.js"));
  const ranker = await createRanker({ backend });
  await ranker.rank(input, { configs: supplied });
  return performance.now() - start;
}

/** The least time of `repeats` whole calls, from the files' bytes to the result. */
export async function rank({ program, configs, target, workers, repeats = 1, wall = false }) {
  const blobOf = async (path) => path && new Blob([await load(urlOf(path))]);
  const [input, supplied] = [await blobOf(program), await blobOf(configs)];
  const { createRanker } = await import(urlOf("dist/index.js"));
  const ranker = await createRanker({ workers });
  const now = wall ? () => performance.now() : clock;
  let best = { ms: Number.POSITIVE_INFINITY };
  for (let repeat = 0; repeat < repeats; repeat++) {
    const start = now();
    const { total } = await ranker.rank(input, { configs: supplied, target });
    best = { ms: Math.min(best.ms, now() - start), total };
  }
  ranker.dispose();
  return best;
}
