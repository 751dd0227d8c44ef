import type { Command } from "commander";
import { withWarnings } from "../client/result.ts";
import { formatLayout } from "../configs.ts";
import type { Explanation } from "../types.ts";
import { formatBytes, formatCount, formatPercent, formatScore, formatSource } from "./format.ts";
import { oneLine, print, printJson, table, warn } from "./output.ts";
import { FILE_HELP, type PickFlags, pickOption, rankForPick, withRankOptions } from "./ranking.ts";

const DEFAULT_ROWS = 10;

const copyCells = (copy: Explanation["copies"][number]): string[] => [
  copy.from === copy.to ? `at ${copy.to}` : `${copy.from} → ${copy.to}`,
  copy.shape,
  `${formatLayout(copy.from_layout)} → ${formatLayout(copy.to_layout)}`,
  formatBytes(copy.bytes),
  formatCount(Math.round(copy.executions)),
];

function printExplanation(explanation: Explanation, shown: number): void {
  const { config, against, instructions, copies, removed_copies, padding, model } = explanation;

  function section<Entry extends Pick<Explanation["copies"][number], "source">>(
    title: string,
    entries: Entry[],
    header: string[],
    cells: (entry: Entry) => string[],
  ): void {
    if (entries.length === 0) return;
    const top = entries.slice(0, shown);
    const rows = top.map((entry) => [...cells(entry), formatSource(entry.source)]);
    const part = entries.length > shown ? ` (the largest ${shown} of ${formatCount(entries.length)})` : "";
    print("", title + part, table([...header, top.some((entry) => entry.source) ? "Source" : ""], rows));
  }

  print(
    `${oneLine(config.name)} scores ${formatScore(config.score)}, against ${formatScore(against.score)} for ${oneLine(against.name)}. ` +
      "A lower score is predicted to be faster; it is not a time.",
  );
  section("What it changes", explanation.changes, ["Change", "Like it", "Gain", "Operation"], (change) => [
    change.text + (change.obstacle ? " *" : ""),
    change.keys.length > 1 ? `${formatCount(change.keys.length - 1)} more` : "",
    change.gain === null ? "-" : formatPercent(change.gain / (config.score + change.gain)),
    change.op_name ?? "",
  ]);
  if (explanation.changes.slice(0, shown).some(({ obstacle }) => obstacle)) {
    print("* Source code cannot express it. hlorank's Python module can apply it.");
  }
  if (instructions.length === 0) print("No instruction's predicted cost differs.");
  section("Where the score changes", instructions, ["Instruction", "Shape", "Before", "After", "Change"], (entry) => [
    entry.instruction,
    entry.shape,
    formatScore(entry.against_cost),
    formatScore(entry.cost),
    (entry.cost > entry.against_cost ? "+" : "") + formatScore(entry.cost - entry.against_cost),
  ]);
  const copyHeader = ["Between", "Shape", "Layouts", "Size", "Runs"];
  section("Copies that it removes", removed_copies, copyHeader, copyCells);
  section("Copies between layouts", copies, [...copyHeader, "New"], (copy) => [
    ...copyCells(copy),
    copy.added ? "yes" : "no",
  ]);
  section("Padding", padding, ["Instruction", "Tensor", "Shape", "Size", "Padded"], (entry) => [
    entry.instruction,
    entry.tensor,
    entry.shape + formatLayout(entry.layout),
    formatBytes(entry.bytes),
    formatBytes(entry.padded_bytes),
  ]);
  print("", model.caveat);
}

export function addExplain(cli: Command): void {
  const command = cli.command("explain").description("show why a config scores as it does, against the default");
  withRankOptions(command.argument("<file>", FILE_HELP))
    .addOption(pickOption())
    .action(async (file: string, flags: PickFlags) => {
      if (flags.json && flags.top !== undefined) warn("--top is ignored: with --json, explain lists everything.");
      const { ranking, pick } = await rankForPick(file, flags);
      const explanation = await ranking.explain(pick);
      warn(...explanation.warnings);
      if (flags.json) printJson(withWarnings(ranking.result.warnings, explanation));
      else printExplanation(explanation, flags.top ?? DEFAULT_ROWS);
    });
}
