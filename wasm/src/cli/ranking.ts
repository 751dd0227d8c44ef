// What the commands that rank have in common.

import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_TARGET, TARGET_NAMES } from "../catalog.ts";
import { targetTitle } from "../chips.ts";
import { createRanker } from "../index.ts";
import type { Backend, Pick, Program, Ranking, RankOptions, Target, Varied } from "../types.ts";
import { readBytes, readInput } from "./files.ts";
import { oneLine, printError, showProgress, warn } from "./output.ts";

export const FILE_HELP = "HLO, StableHLO, a TpuGraphs file, a dump folder, a zip or gzip of those, or - for stdin";

export interface RankFlags {
  module?: string;
  target?: Target;
  configs?: string;
  model?: string;
  backend: Backend;
  vary?: Varied[];
  budget?: number;
  seed?: number;
  top?: number;
  json?: boolean;
}

export interface PickFlags extends RankFlags {
  pick: number | "default";
}

export function integerFrom(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

export const moduleOption = () => new Option("--module <name>", "which module to take from an input with several");
export const targetOption = (help: string) => new Option("--target <target>", help).choices(TARGET_NAMES);
export const jsonOption = () => new Option("--json", "print JSON");
export const pickOption = () =>
  new Option("--pick <n>", 'the config at this place in the ranking, or "default"')
    .argParser((text) => (text === "default" ? text : integerFrom(1)(text)))
    .default(1);

export function withRankOptions(command: Command): Command {
  return command
    .addOption(moduleOption())
    .addOption(targetOption(`the hardware; that of the configs or the model by default, else ${DEFAULT_TARGET}`))
    .option("--configs <file>", "configs to rank, in place of the file's own or a search")
    .option("--model <file>", "a model of your own")
    .addOption(new Option("--backend <backend>", "what runs the network").choices(["native", "onnx"]).default("native"))
    .option(
      "--vary <kinds>",
      "what a search may change, of layouts,arguments,tiles,options; layouts by default, and arguments too for a named chip",
      (text) => text.split(",").map((kind) => kind.trim()),
    )
    .option("--budget <n>", "how many candidates a search may score", integerFrom(1))
    .option("--seed <n>", "the seed of the search", integerFrom(0))
    .option("--top <n>", "keep only the best n", integerFrom(1))
    .addOption(jsonOption());
}

export async function rankOptionsOf(flags: RankFlags): Promise<RankOptions> {
  const { module, target, vary, budget, seed, top } = flags;
  const configs = flags.configs === undefined ? undefined : await readBytes(flags.configs);
  const model = flags.model === undefined ? undefined : await readBytes(flags.model);
  return { module, target, vary, budget, seed, top, configs, model, onProgress: showProgress };
}

/** Ranks the file, and prints the warnings. */
export async function rankFile(file: string, flags: RankFlags): Promise<{ program: Program; ranking: Ranking }> {
  const [ranker, input, options] = await Promise.all([
    createRanker({ backend: flags.backend }),
    readInput(file),
    rankOptionsOf(flags),
  ]);
  const { module, ...rankOptions } = options;
  const program = await ranker.open(input, { module, onProgress: showProgress });
  const ranking = await program.rank(rankOptions);
  warn(...ranking.result.warnings);
  return { program, ranking };
}

/** Ranks the file for --pick, and says which ranking that is a place in: another target has other configs there. */
export async function rankForPick(file: string, flags: PickFlags): Promise<{ ranking: Ranking; pick: Pick }> {
  const { ranking } = await rankFile(file, { ...flags, top: undefined });
  const { target, problem, ranking: rows } = ranking.result;
  if (flags.pick === "default") {
    const blank = problem === "tile" ? { tile: {} } : { layouts: {} };
    return { ranking, pick: ranking.result.default_rank ?? { name: "default", ...blank } };
  }
  const row = rows[flags.pick - 1];
  if (
    row &&
    target === DEFAULT_TARGET &&
    problem === "layout" &&
    flags.target === undefined &&
    flags.model === undefined
  ) {
    printError(
      "note",
      `Without --target, this is place ${flags.pick} of the ranking for the ${targetTitle(target)}: ${oneLine(row.name)}. ` +
        "For a place that another command showed, give the same options, such as --target cpu.",
    );
  }
  return { ranking, pick: flags.pick };
}
