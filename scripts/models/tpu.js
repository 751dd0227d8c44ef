import { existsSync } from "node:fs";
import { join } from "node:path";
import { announce, StepError } from "../lib/run.js";
import { cardFlags, evaluate, native, report, train } from "./trainer.js";

/** @typedef {import("./trainer.js").Folders} Folders */

// The data set and its repository, which has the sample kernels, are under different licences.
const DATA_SET = "TpuGraphs (Phothilimthana et al., NeurIPS 2023, CC-BY 4.0)";
const REPOSITORY = "TpuGraphs' repository (Phothilimthana et al., NeurIPS 2023, Apache-2.0)";

/** By program. */
export const TIMED_LAYOUTS = [
  ["default/train/unet3d.npz"],
  ["default/valid/unet_3d.4x4.bf16.npz", "random/valid/unet_3d.4x4.bf16.npz"],
].map((files) => files.map((file) => `npz/layout/xla/${file}`));

// Fine-tuning keeps drawing simulated graphs, so that a few real ones cannot wipe out the rest.
const FINE_TUNE = "--simulated --weight-decay 1 --learning-rate 0.001";

/**
 * @param {Folders} folders
 * @param {string} path
 */
function realFile({ tpugraphs }, path) {
  if (tpugraphs && existsSync(join(tpugraphs, path))) return join(tpugraphs, path);
  throw new StepError(`This model is fine-tuned on TpuGraphs' ${path}. Give the folder that has it with --tpugraphs.`);
}

/**
 * @param {Folders} folders
 * @param {"layout" | "tile"} problem
 * @param {string} options
 */
function pretrain({ scratch }, problem, options) {
  announce(`Pretraining tpu-${problem} on simulated runtimes`);
  native("hlorank-simulate", [scratch, "models/data/cpu/train", "models/data/starter/train"]);
  const model = join(scratch, "pretrained.hlorank");
  const [simulated, heldOut] = [join(scratch, problem, "train"), join(scratch, problem, "valid")];
  train(model, [simulated], `--simulated --weight-decay 1 ${options}`);
  report("Simulated runtimes, after pretraining", evaluate(model, [heldOut]));
  return { simulated, heldOut, pretrained: model, fold: join(scratch, "fold.hlorank") };
}

/** @param {Folders} folders */
export function tpuLayout(folders) {
  const programs = TIMED_LAYOUTS.map((files) => files.map((file) => realFile(folders, file)));
  const { simulated, heldOut, pretrained, fold } = pretrain(folders, "layout", "--steps 600");
  /** @type {(model: string, real: string[][], more: string[]) => void} */
  const fineTune = (model, real, more) => {
    const weighted = real.flatMap((files) => files.map((file) => `${file}@${40 / real.flat().length}`));
    train(model, [simulated, ...weighted], `${FINE_TUNE} --steps 150`, ["--init", pretrained, ...more]);
  };

  for (const program of programs) {
    fineTune(
      fold,
      programs.filter((other) => other !== program),
      [],
    );
    for (const graph of evaluate(fold, program)) report(`${graph.name}, its program left out`, [graph]);
  }
  const model = "models/tpu-layout.hlorank";
  const caveat =
    "Trained mostly on simulated TPU v3 runtimes and checked on only two real programs, both 3-D U-Nets; rankings of transformers and other models are not validated.";
  fineTune(
    model,
    programs,
    cardFlags("tpu-layout", caveat, {
      data: `Simulated runtimes, then two programs of ${DATA_SET}`,
      hardware: "TPU v3",
      not_validated: "Anything but 3-D U-Nets; unpinned layouts; newer TPUs",
    }),
  );
  report("Simulated runtimes, after fine-tuning", evaluate(model, [heldOut]));
}

/** @param {Folders} folders */
export function tpuTile(folders) {
  const kernels = realFile(folders, "pb/op_tuning_data.pb");
  const { simulated, heldOut, pretrained, fold } = pretrain(folders, "tile", "--steps 200 --width 32 --rounds 1");
  /** @type {(model: string, more: string[]) => void} */
  const fineTune = (model, more) =>
    train(model, [simulated, `${kernels}@20`], `${FINE_TUNE} --steps 300`, ["--init", pretrained, ...more]);

  const wellTimed = evaluate(pretrained, [kernels]).filter((graph) => graph.configs >= 10);
  const leftOut = wellTimed.flatMap(({ name }) => {
    fineTune(fold, ["--except", name]);
    return evaluate(fold, [kernels, "--only", name]);
  });
  report("Real kernels with ten or more timings, each left out", leftOut);
  const model = "models/tpu-tile.hlorank";
  const caveat =
    "Trained mostly on simulated TPU v3 runtimes and checked on only eight real kernels of one program; to set the tiles of your own program, search it with --vary tiles.";
  fineTune(
    model,
    cardFlags("tpu-tile", caveat, {
      data: `Simulated runtimes, then the 15 sample kernels of ${REPOSITORY}`,
      hardware: "TPU v3",
      not_validated: "Kernels of other programs; tiles near the limit of fast memory; newer TPUs",
    }),
  );
  report("Simulated runtimes, after fine-tuning", evaluate(model, [heldOut]));
}
