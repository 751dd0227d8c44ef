// Probes that drive the shipped WebAssembly module and ONNX Runtime Web directly, on one thread.

import { Core } from "../../../wasm/src/engine/core.ts";
import { openProgram } from "../../../wasm/src/engine/program.ts";
import { startPeer } from "./peer.js";
import { load, stopwatch, timed, urlOf } from "./probe-support.js";

const REPEATS = 2;
const LONG_RUN_MS = 400;
const BATCH_SIZES = [1, 2, 4, 16, 64];
/** Larger batches only fall further out of the cache. */
const MAX_BATCH_NODES = 32_768;
const WHOLE_GRAPH = 2 ** 30;

const least = (runs, key) => runs.reduce((best, run) => (run[key] < best[key] ? run : best));

async function open(program) {
  const module = await WebAssembly.compile(await load(urlOf("dist/hlorank-full.wasm")));
  const core = await Core.instantiate(module);
  const files = [{ name: program, data: new Blob([await load(urlOf(program))]) }];
  const { handle, inspection } = await openProgram(core, { files }, async () => {});
  return { core, program: handle, inspection };
}

export async function randomConfigs({ program: path, target, count }) {
  const { core, program } = await open(path);
  core.call("configs_random", { program, target, count, density: 0.1 });
  return core.output();
}

class Workload {
  static async of({ program, configs, target }) {
    const workload = Object.assign(new Workload(), await open(program));
    workload.configs = configs && (await load(urlOf(configs)));
    workload.model = workload.core.call("model_read", {}, await load(urlOf(`dist/${target}-layout.hlorank`)));
    return workload;
  }

  /** Reads the configs, and returns the step after that: building the model's graph. */
  starter(options = {}) {
    const { core, program, model } = this;
    const query = core.call("query_start", { program, configs: Boolean(this.configs), ...options }, this.configs);
    return () => core.call("ranking_start", { query, model });
  }

  /** Runs a job in the core, and calls `beside` with each plan. Its time is not counted. A plan counts its best run. */
  async score(ranking, range, beside, runs = 1) {
    const { core } = this;
    const job = core.call("job_start", { ranking, range });
    const stages = { job_plan: 0, job_run: 0, job_submit: 0 };
    const stage = (operation, args) => {
      const elapsed = stopwatch();
      const result = core.call(operation, { job, ...args });
      stages[operation] += elapsed();
      return result;
    };
    while (stage("job_plan")) {
      await beside?.(job);
      const tries = [];
      while (tries.length < runs) tries.push(await timed(() => core.call("job_run", { job })));
      stages.job_run += least(tries, "ms").ms;
      stage("job_submit", { outputs: tries[0].value });
      for (const { value } of tries) core.release(value);
    }
    const counts = core.call("job_finish", { job });
    const logCosts = new Float64Array(core.output().buffer);
    core.release(job);
    const { job_plan: planMs, job_run: networkMs, job_submit: sumsMs } = stages;
    return { ...counts, planMs, networkMs, sumsMs, ms: planMs + networkMs + sumsMs, logCosts };
  }

  /** The engine as shipped: the graph, the plans, the network, the sums and the order. */
  async timeEngine() {
    const start = this.starter();
    const { ms: graphMs, value: prepared } = await timed(start);
    const run = await this.score(prepared.handle);
    this.core.release(prepared.handle);
    return { ...prepared, ...run, ms: graphMs + run.ms };
  }
}

/** Scores a range in the core and on the peer, plan by plan in turn. The core runs as often as each form. */
async function sideBySide(workload, peer, ranking, range, memoryPatterns = [false, true, true]) {
  const byForm = {};
  const runPeer = async (job) => {
    for (const [form, ms] of Object.entries(await peer(job, memoryPatterns))) byForm[form] = (byForm[form] ?? 0) + ms;
  };
  const own = await workload.score(ranking, range, runPeer, memoryPatterns.length);
  const [[form, peerMs]] = Object.entries(byForm).sort(([, a], [, b]) => a - b);
  return { ...own, byForm, form, peerMs };
}

/** The conventional evaluation. Every batch costs the same, so the best time for one is scaled up to all the configs. */
async function configByConfig(workload, peer, { nodes, total }) {
  const { handle } = workload.starter({ share: false, segment: WHOLE_GRAPH })();
  const runs = [];
  for (const batch of BATCH_SIZES.filter((size) => size === 1 || size * nodes <= MAX_BATCH_NODES)) {
    const run = await sideBySide(workload, peer, handle, [0, batch]);
    const scale = total / batch;
    runs.push({ ...run, batch, ms: run.ms * scale, peerMs: run.peerMs * scale, rows: run.rows * scale });
  }
  workload.core.release(handle);
  return runs;
}

export async function compare(files) {
  const workload = await Workload.of(files);
  const peer = await startPeer(workload.core, workload.model);
  const engineRuns = [await workload.timeEngine(), await workload.timeEngine()];
  const { nodes, total } = engineRuns[0];
  const conventional = await configByConfig(workload, peer, { nodes, total });

  // Such plans stand alone, as another runtime needs. Short runs are noisier, and can afford more repeats.
  const { handle } = workload.starter({ rescore: true })();
  const isShort = engineRuns[1].ms < LONG_RUN_MS;
  const samePlans = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    samePlans.push(await sideBySide(workload, peer, handle, [0, total], isShort ? undefined : [false]));
    engineRuns.push(await workload.timeEngine());
  }

  const engine = least(engineRuns, "ms");
  const { logCosts } = await workload.score(workload.starter()().handle, [0, total]);
  const differences = conventional.at(-1).logCosts.map((cost, config) => Math.abs(cost - logCosts[config]));
  const [byConfig, own, onPlans] = [
    least(conventional, "peerMs"),
    least(conventional, "ms"),
    least(samePlans, "peerMs"),
  ];
  return {
    instructions: workload.inspection.instructions,
    nodes,
    total,
    engine: { ms: engine.ms, planMs: engine.planMs, networkMs: engine.networkMs },
    peerByConfig: { ms: byConfig.peerMs, batch: byConfig.batch, form: byConfig.form },
    ownByConfig: { ms: own.ms, batch: own.batch },
    rowsSaved: own.rows / engine.rows,
    largestDifference: Math.max(...differences),
    flops: 2 * onPlans.multiplyAdds,
    ownNetworkMs: least(samePlans, "networkMs").networkMs,
    peerNetworkMs: onPlans.peerMs,
    peerMsByForm: onPlans.byForm,
  };
}
