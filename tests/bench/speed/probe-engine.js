// Probes that drive the shipped WebAssembly module and ONNX Runtime Web directly, on one thread.

import { relaxedSimd } from "wasm-feature-detect";
import { Core } from "../../../wasm/src/engine/core.ts";
import { feedsFor, loadRuntime } from "../../../wasm/src/engine/onnx.ts";
import { openProgram } from "../../../wasm/src/engine/program.ts";
import { clock, load, timed, urlOf } from "./probe-support.js";

const REPEATS = 3;
const BATCH_SIZES = [1, 2, 4, 8, 16, 32, 64, 128];
/** Config by config, every config costs the same, so a sample of about this many nodes is timed and scaled up. */
const SAMPLE_NODES = 40_000;
const WHOLE_GRAPH = 2 ** 30;
const SESSION_SETTINGS = [{ enableMemPattern: true }, { enableMemPattern: false }];

async function open(program) {
  const relaxed = await relaxedSimd();
  const module = await WebAssembly.compile(
    await load(urlOf(relaxed ? "dist/hlorank-relaxed.wasm" : "dist/hlorank.wasm")),
  );
  const core = await Core.instantiate(module);
  const files = [{ name: program, data: new Blob([await load(urlOf(program))]) }];
  const { handle, inspection } = await openProgram(core, files, undefined, async () => {});
  return { core, program: handle, inspection, relaxed };
}

export async function randomConfigs({ program: path, target, count }) {
  const { core, program } = await open(path);
  const made = core.call("configs_random", { program, target, count, density: 0.1 });
  if (made !== count) throw new Error(`${path} has only ${made} distinct candidates`);
  return core.output();
}

class Workload {
  static async of({ program, configs, target }) {
    const workload = Object.assign(new Workload(), await open(program));
    workload.configs = configs && (await load(urlOf(configs)));
    workload.model = workload.core.call("model_read", {}, await load(urlOf(`dist/${target}-layout.hlorank`))).handle;
    return workload;
  }

  /** Reads the configs, and returns the step after that: building the model's graph. */
  starter(options = {}) {
    const { core, program, model } = this;
    const configs = this.configs && core.call("configs_read", { program }, this.configs).handle;
    return () => core.call("ranking_start", { program, model, configs, ...options });
  }

  /** Runs a job in the core, and calls `beside` with each plan. */
  async score(ranking, range, beside) {
    const { core } = this;
    const job = core.call("job_start", { ranking, range });
    let networkMs = 0;
    while (core.call("job_plan", { job })) {
      await beside?.(job);
      const start = clock();
      const outputs = core.call("job_run", { job });
      networkMs += clock() - start;
      core.call("job_submit", { job, outputs });
      core.release(outputs);
    }
    const counts = core.call("job_finish", { job });
    const logCosts = new Float64Array(core.output().buffer);
    core.release(job);
    return { ...counts, networkMs, logCosts };
  }

  /** The engine as shipped: the graph, the plans, the network, the sums and the order. */
  async timeEngine() {
    const start = this.starter();
    const { ms, value } = await timed(async () => {
      const prepared = start();
      return { ...prepared, ...(await this.score(prepared.handle)) };
    });
    this.core.release(value.handle);
    return { ...value, ms };
  }
}

async function startPeer({ core, model }) {
  const wasm = { script: urlOf("dist/ort-wasm.js"), wasm: urlOf("dist/ort-wasm.wasm") };
  const runtime = await loadRuntime({ assets: { onnxRuntime: { wasm } }, executionProviders: ["wasm"] }, load);
  core.call("model_onnx", { model });
  const onnx = core.output();
  const sessions = [];
  for (const settings of SESSION_SETTINGS) {
    sessions.push(await runtime.ort.InferenceSession.create(onnx, { graphOptimizationLevel: "all", ...settings }));
  }
  /** Only `session.run` is timed: the peer is given its features and index arrays for nothing. */
  return (msBySetting) => async (job) => {
    const feeds = feedsFor(core, runtime, sessions[0], job);
    for (const [setting, session] of sessions.entries()) {
      msBySetting[setting] += (await timed(() => session.run(feeds))).ms;
    }
  };
}

const zeros = () => SESSION_SETTINGS.map(() => 0);
const fastest = (runs) => runs.reduce((best, run) => (run.ms < best.ms ? run : best));

/** The conventional evaluation, by the peer and by the core, each in its best batch size. */
async function configByConfig(workload, peer, { nodes, total }) {
  const peerRuns = [];
  const ownRuns = [];
  let sample;
  for (const batch of BATCH_SIZES.filter((size) => size === 1 || size * nodes <= 2 * SAMPLE_NODES)) {
    const count = Math.min(total, batch * Math.ceil(SAMPLE_NODES / nodes / batch));
    const { handle } = workload.starter({ share: false, batch, segment: WHOLE_GRAPH })();
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      const msBySetting = zeros();
      await workload.score(handle, [0, count], peer(msBySetting));
      peerRuns.push({ batch, ms: (Math.min(...msBySetting) * total) / count });
      const { ms, value } = await timed(() => workload.score(handle, [0, count]));
      ownRuns.push({ batch, ms: (ms * total) / count });
      sample = { ...value, rowsPerConfig: value.rows / count };
    }
    workload.core.release(handle);
  }
  return { peer: fastest(peerRuns), own: fastest(ownRuns), sample };
}

export async function compare(files) {
  const workload = await Workload.of(files);
  const peer = await startPeer(workload);
  const engineRuns = [await workload.timeEngine(), await workload.timeEngine()];
  const { nodes, total } = engineRuns[0];
  const conventional = await configByConfig(workload, peer, { nodes, total });

  const { handle } = workload.starter()();
  const samePlan = { ownMs: [], peerMs: [] };
  let shared;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const msBySetting = zeros();
    shared = await workload.score(handle, [0, total], peer(msBySetting));
    samePlan.ownMs.push(shared.networkMs);
    samePlan.peerMs.push(...msBySetting);
    engineRuns.push(await workload.timeEngine());
  }

  const differences = conventional.sample.logCosts.map((cost, config) => Math.abs(cost - shared.logCosts[config]));
  return {
    instructions: workload.inspection.instructions,
    relaxed: workload.relaxed,
    nodes,
    total,
    engineMs: fastest(engineRuns).ms,
    peerByConfig: conventional.peer,
    ownByConfig: conventional.own,
    rowsSaved: (conventional.sample.rowsPerConfig * total) / shared.rows,
    largestDifference: Math.max(...differences),
    flops: 2 * shared.multiplyAdds,
    ownNetworkMs: Math.min(...samePlan.ownMs),
    peerNetworkMs: Math.min(...samePlan.peerMs),
  };
}
