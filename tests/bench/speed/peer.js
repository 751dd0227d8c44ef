// ONNX Runtime Web, on each form of the network and with each of its settings.

import { feedsFor, loadRuntime } from "../../../wasm/src/engine/onnx.ts";
import { FORMS } from "./onnx-forms.js";
import { load, timed, urlOf } from "./probe-support.js";

const TOLERANCE = 1e-3;

function checkAgreement(name, expected, { data, dims: [, columns] }, places) {
  expected.forEach((value, at) => {
    const own = places ? data[places[Math.floor(at / columns)] * columns + (at % columns)] : data[at];
    if (!(Math.abs(own / value - 1) < TOLERANCE)) throw new Error(`The ${name} form gives ${own} for ${value}`);
  });
}

/** Returns a function that gives, for each form, its least time on a job's plan. */
export async function startPeer(core, model) {
  const wasm = { script: urlOf("dist/ort-wasm.js"), wasm: urlOf("dist/ort-wasm.wasm") };
  const runtime = await loadRuntime({ assets: { onnxRuntime: { wasm } }, executionProviders: ["wasm"] }, load);
  core.call("model_onnx", { model });
  const exported = core.output();
  const sessions = new Map();
  async function sessionOf(name, form, enableMemPattern) {
    const key = [name, form.key, enableMemPattern].join();
    const settings = { graphOptimizationLevel: "all", enableMemPattern };
    if (!sessions.has(key)) sessions.set(key, await runtime.ort.InferenceSession.create(form.model(), settings));
    return sessions.get(key);
  }

  // Only `run` is timed: the peer is given its features and index arrays for nothing. A memory pattern serves from the
  // second run on.
  return async (job, memoryPatterns) => {
    const plain = await sessionOf("exported", FORMS.exported(exported), false);
    const feeds = feedsFor(core, runtime, plain, job);
    const times = {};
    let expected;
    for (const [name, make] of Object.entries(FORMS)) {
      const form = make(exported, feeds, runtime.ort.Tensor);
      let outputs;
      for (const enableMemPattern of memoryPatterns) {
        const session = await sessionOf(name, form, enableMemPattern);
        const { ms, value } = await timed(() => session.run(form.feeds));
        times[name] = Math.min(ms, times[name] ?? ms);
        outputs = value.outputs;
      }
      expected ??= outputs.data;
      checkAgreement(name, expected, outputs, form.places);
    }
    return times;
  };
}
