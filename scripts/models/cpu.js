import { announce } from "../lib/run.js";
import { cardFlags, evaluate, report, train } from "./trainer.js";

// Chosen on the validation families. The data is small and noisy, hence the narrow network and the heavy decay.
export const OPTIONS =
  "--target cpu --width 32 --rounds 1 --learning-rate 0.01 --weight-decay 1.5 --loss-scale 0.15 --regression 0.1 --steps 1000";

const CARD = cardFlags(
  "cpu-layout",
  "Trained on small programs timed on one XLA:CPU core (AMD EPYC, jaxlib 0.10.2); large and multi-core runs are not validated, so verify a gain.",
  {
    data: "Measured runtimes of the project's own JAX programs",
    hardware: "One core of an AMD EPYC (Zen 2 and Zen 3), jaxlib 0.10.2",
    not_validated: "Large programs, several cores, other CPUs, other versions of jaxlib, types other than f32",
  },
);

export function cpuLayout() {
  const model = "models/cpu-layout.hlorank";
  announce("Training cpu-layout");
  train(
    model,
    ["cpu/train", "cpu/valid", "starter/train"].map((part) => `models/data/${part}`),
    OPTIONS,
    CARD,
  );
  report("Final test families", evaluate(model, ["models/data/cpu/test"]));
  report("Starter programs left out", evaluate(model, ["models/data/starter/test"]));
}
