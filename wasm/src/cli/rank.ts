import type { Command } from "commander";
import { DEFAULT_TARGET } from "../catalog.ts";
import { CHIPS, targetTitle } from "../chips.ts";
import { clearlyBelow, marginText, noGainText } from "../gain.ts";
import type { Metrics, Ranking, RankResult } from "../types.ts";
import { formatCount, formatDuration, formatPercent, formatScore, plural, summarise } from "./format.ts";
import { oneLine, print, table } from "./output.ts";
import { FILE_HELP, type RankFlags, rankFile, withRankOptions } from "./ranking.ts";
import { printResultJson } from "./result-json.ts";

const DEFAULT_ROWS = 10;
const SUMMARY_WIDTH = 48;
const CHIP_HINT = `For a chip of your own, give --target: ${CHIPS.map(({ name }) => name).join(", ")}.`;

async function rankingTable(ranking: Ranking, shown: number): Promise<string> {
  const { ranking: entries, default_rank, metrics, problem } = ranking.result;
  const timed = metrics !== undefined || entries.some((entry) => entry.runtime_ns);
  const rows: string[][] = [];
  for (const [index, { name, score, is_default, runtime_ns }] of entries.entries()) {
    const place = index + 1;
    if (place > shown && place !== default_rank) continue;
    if (place > shown + 1) rows.push(["…"]);
    rows.push([
      formatCount(place),
      is_default && name !== "default" ? `${name} (default)` : name,
      formatScore(score),
      ...(timed ? [runtime_ns ? formatDuration(runtime_ns) : "-"] : []),
      summarise(await ranking.config(place), SUMMARY_WIDTH),
    ]);
  }
  return table(
    ["Place", "Config", "Score", ...(timed ? ["Measured"] : []), problem === "tile" ? "Tile" : "Changes"],
    rows,
  );
}

function verdict({ ranking, default_rank, total, model, source }: RankResult, { vary }: RankFlags): string[] {
  const standard = default_rank === null ? undefined : ranking[default_rank - 1];
  if (!standard || total === 1) return [];
  if (default_rank === 1 && source === "search" && vary?.includes("tiles")) {
    return ["No gain is predicted. Time the best few on a TPU with verify, or choose one with --pick."];
  }
  if (default_rank === 1) return ["The compiler's default looks best: keep it."];
  const better = ranking.filter(({ score }) => clearlyBelow(score, standard.score, model)).length;
  return better === 0
    ? [`The compiler's default looks as good as any: ${noGainText(model)}.`]
    : [
        `The model puts ${plural(better, "config")} ${marginText(model)} or more below the default. Time one before you rely on it.`,
      ];
}

function agreement({ timed, kendall_tau, top1_slowdown, top5_slowdown }: Metrics): string {
  return (
    `Against ${formatCount(timed)} measured runtimes: Kendall τ ${kendall_tau?.toFixed(2) ?? "undefined"}; ` +
    `slowdown of the top 1 ${formatPercent(top1_slowdown)}, of the top 5 ${formatPercent(top5_slowdown)}.`
  );
}

async function printRanking(file: string, flags: RankFlags): Promise<void> {
  const { program, ranking } = await rankFile(file, { ...flags, top: undefined });
  const { model, total, source, problem, target, metrics } = ranking.result;
  const configs = plural(total, `${problem} ${source === "search" ? "candidate" : "config"}`);
  print(
    `${oneLine(program.inspection.name)}: ${configs} for the ${targetTitle(target)}, ranked by ${oneLine(model.name)}`,
    "",
    await rankingTable(ranking, flags.top ?? DEFAULT_ROWS),
    "",
    ...verdict(ranking.result, flags),
    ...(metrics ? [agreement(metrics)] : []),
    "A lower score is predicted to be faster; it is not a time.",
    ...(model.error === undefined ? [] : [`Read scores within ${marginText(model)} of each other as ties.`]),
    model.caveat,
    ...(flags.target === undefined && !flags.model && target === DEFAULT_TARGET && source === "search"
      ? [CHIP_HINT]
      : []),
  );
}

export function addRank(cli: Command): void {
  const command = cli.command("rank").description("rank configs, or search for some").argument("<file>", FILE_HELP);
  withRankOptions(command).action(async (file: string, flags: RankFlags) => {
    if (!flags.json) return printRanking(file, flags);
    await printResultJson((await rankFile(file, flags)).ranking);
  });
}
