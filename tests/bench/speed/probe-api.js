// Probes that use the package as a user does.

import { load, timed, urlOf } from "./probe-support.js";

export async function firstRanking({ program, configs, backend }) {
  const [input, supplied] = await Promise.all([load(urlOf(program)), configs && load(urlOf(configs))]);
  const start = performance.now();
  const { createRanker } = await import(urlOf("dist/index.js"));
  const ranker = await createRanker({ backend });
  await ranker.rank(input, { configs: supplied });
  return performance.now() - start;
}

/** The least time of `repeats` whole calls, from the files' bytes to the result. */
export async function ask({ method = "rank", program, configs, target, workers, repeats = 1 }) {
  const blobOf = async (path) => path && new Blob([await load(urlOf(path))]);
  const [input, supplied] = [await blobOf(program), await blobOf(configs)];
  const { createRanker } = await import(urlOf("dist/index.js"));
  const ranker = await createRanker({ workers });
  const options = method === "report" ? { target, top: 100 } : { target, configs: supplied };
  const times = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    times.push((await timed(() => ranker[method](input, options))).ms);
  }
  ranker.dispose();
  return { ms: Math.min(...times) };
}
