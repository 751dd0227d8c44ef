import { join } from "node:path";
import { announce } from "../lib/run.js";
import { TIMED_LAYOUTS } from "./tpu.js";
import { cardFlags, native } from "./trainer.js";

const CORPUS = "models/data/tpu";
const MODEL = "models/tpu-compiler.hlorank";

const CARD = cardFlags(
  "tpu-compiler",
  "Trained on the TPU compiler's estimates, not on timings, and on unseen programs only about half of the gains that it predicts hold; compile or time one before you rely on it.",
  {
    data: "Compiles of the project's own JAX programs by Google's TPU compiler, libtpu 0.0.55",
    hardware: "TPU v3, v4, v5e, v5p, v6e and v7, by the compiler's estimates",
    not_validated: "Real timings, the test families, custom kernels, collectives, other versions of the compiler",
  },
);

const ABLATIONS = {
  "The hand-written part, with fitted constants": "--without layouts --without fusion --without kernels",
  "One member, not three": "--members 1",
  "No messages": "--rounds 0",
  "Whole graphs, not segments": "--segment-nodes 1000000",
  "Three times the passes": "--passes 3",
};

/**
 * @param {string} title
 * @param {string} model
 * @param {string[]} more
 */
function check(title, model, more = []) {
  const args = ["check", CORPUS, "--model", model, ...more];
  console.log(`\n${title}, against the compiler's estimates\n${native("hlorank-train", args)}`);
  console.log(`${title}, with model-labelled times too\n${native("hlorank-train", [...args, "--labeller", MODEL])}`);
}

/** @param {import("./trainer.js").Folders} folders */
export function tpuCompiler({ scratch, tpugraphs }) {
  announce("Training tpu-compiler");
  native("hlorank-train", ["learn", CORPUS, "-o", MODEL, "--8-bit", "--quiet", ...CARD]);
  check("Validation families", MODEL, ["--against", "models/tpu-layout.hlorank"]);
  const files = tpugraphs ? TIMED_LAYOUTS.flat().map((file) => join(tpugraphs, file)) : [];
  /** @param {string} model */
  const checkTimings = (model) => {
    if (tpugraphs)
      console.log(`Real timings\n${native("hlorank-train", ["eval", ...files, "--model", model, "--quiet"])}`);
  };
  checkTimings(MODEL);
  for (const [title, options] of Object.entries(ABLATIONS)) {
    const model = join(scratch, "ablation.hlorank");
    native("hlorank-train", ["learn", CORPUS, "-o", model, "--8-bit", "--quiet", ...options.split(" ")]);
    check(title, model);
    checkTimings(model);
  }
}
