import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root, StepError } from "../lib/run.js";

/** @typedef {{ scratch: string, tpugraphs: string | undefined }} Folders */
/** @typedef {{ kendall_tau: number | null, top1_slowdown: number, top5_slowdown: number }} Scores */
/** @typedef {Scores & { name: string, configs: number, retest_tau: number | null, baselines: Record<string, Scores> }} GraphScores */

/**
 * @param {string} program
 * @param {string[]} args
 */
export function native(program, args) {
  const result = spawnSync(join(root, "build/native/trainer", program), args, {
    cwd: root,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (result.status !== 0) throw new StepError(`${program} failed. Fix the error above, and run the command again.`);
  return result.stdout;
}

/**
 * Trains for a fixed number of steps on all the data, so that the result repeats.
 * @param {string} model
 * @param {string[]} data
 * @param {string} options Separated by spaces.
 * @param {string[]} [more]
 */
export function train(model, data, options, more = []) {
  const fixed = ["--valid-share", "0", "--no-curve", "--restart", "--quiet", "--8-bit"];
  native("hlorank-train", ["train", ...data, "-o", model, ...fixed, ...options.split(" "), ...more]);
}

/**
 * @param {string} model
 * @param {string[]} data With any flags that narrow it.
 * @returns {GraphScores[]}
 */
export function evaluate(model, data) {
  return JSON.parse(native("hlorank-train", ["eval", ...data, "--model", model, "--json", "--quiet"])).graphs;
}

/**
 * @param {string} name
 * @param {string} caveat
 * @param {Record<string, string>} details
 */
export function cardFlags(name, caveat, details) {
  const entries = Object.entries({ ...details, scores: `In the package's models/${name}.md` });
  return ["--name", name, "--caveat", caveat, ...entries.flatMap((entry) => ["--detail", entry.join("=")])];
}

/**
 * Prints the means of the model and of each baseline.
 * @param {string} title
 * @param {GraphScores[]} graphs
 */
export function report(title, graphs) {
  /** @param {(graph: GraphScores) => number | null | undefined} of */
  const mean = (of) => graphs.reduce((sum, graph) => sum + (of(graph) ?? 0), 0) / graphs.length;
  /** @param {(graph: GraphScores) => Scores | undefined} of */
  const row = (of) => ({
    tau: mean((graph) => of(graph)?.kendall_tau).toFixed(3),
    "top 1": `${(100 * mean((graph) => of(graph)?.top1_slowdown)).toFixed(1)}%`,
    "top 5": `${(100 * mean((graph) => of(graph)?.top5_slowdown)).toFixed(1)}%`,
  });
  const baselines = Object.keys(graphs[0]?.baselines ?? {}).map((name) => [
    name,
    row((graph) => graph.baselines[name]),
  ]);
  const retest = mean((graph) => graph.retest_tau);
  console.log(
    `\n${title}: ${graphs.length} graphs${retest > 0 ? `; timings repeat with tau ${retest.toFixed(3)}` : ""}`,
  );
  console.table({ model: row((graph) => graph), ...Object.fromEntries(baselines) });
}
