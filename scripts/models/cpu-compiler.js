import { readdirSync } from "node:fs";
import { join } from "node:path";
import { announce, root } from "../lib/run.js";
import { OPTIONS as FIRST_DESIGN } from "./cpu.js";
import { cardFlags, evaluate, native, report, train } from "./trainer.js";

const DATA = "models/data/cpu-profiled";
const MODEL = "models/cpu-compiler.hlorank";

const CARD = cardFlags(
  "cpu-compiler",
  "Trained on small programs and networks timed on one XLA:CPU core (AMD EPYC, jaxlib 0.12.2); other processors and several cores are not validated, so verify a gain.",
  {
    data: "Measured runtimes and kernel profiles of the project's own JAX programs",
    hardware: "One core of an AMD EPYC (Zen 5 and Zen 3), jaxlib 0.12.2",
    not_validated: "Large programs, several cores, other CPUs, other versions of jaxlib, types other than f32 and bf16",
  },
);

/**
 * @param {string} model
 * @param {string[]} more
 */
const learn = (model, more) =>
  native("hlorank-train", ["learn", DATA, "--target", "cpu", "-o", model, "--width", "64", "--8-bit", "-q", ...more]);

/**
 * The blocks in f32, without the folders beside them. Feature version 1 cannot rank the arguments that those vary.
 * @param {string} split
 */
const blocks = (split) =>
  readdirSync(join(root, DATA, split))
    .filter((name) => name.endsWith(".hlo.gz"))
    .map((name) => `${DATA}/${split}/${name}`);

/** @param {import("./trainer.js").Folders} folders */
export function cpuCompiler({ scratch }) {
  announce("Training cpu-compiler");
  learn(MODEL, CARD);
  const [rules, first] = [join(scratch, "rules.hlorank"), join(scratch, "first.hlorank")];
  learn(rules, ["--without", "kernels"]);
  train(first, blocks("train"), FIRST_DESIGN);
  const models = {
    "cpu-compiler": MODEL,
    "The rules, with fitted constants": rules,
    "Feature version 1, on the same runtimes": first,
    "cpu-layout": "models/cpu-layout.hlorank",
  };
  for (const [title, model] of Object.entries(models)) report(`${title}: test`, evaluate(model, blocks("test")));
  for (const kind of ["networks", "bf16"]) {
    report(`cpu-compiler: test, ${kind}`, evaluate(MODEL, [`${DATA}/test/${kind}`]));
    report(`The rules: test, ${kind}`, evaluate(rules, [`${DATA}/test/${kind}`]));
  }
  report("cpu-compiler: validation", evaluate(MODEL, blocks("valid")));
  report("cpu-compiler: test, with jaxlib 0.10.2 on Zen 3", evaluate(MODEL, ["models/data/cpu/test"]));
}
