// Prints a ranking as JSON, a row to a line. The configs can come to gigabytes, so they never become objects.

import type { RankingClient } from "../client/ranking.ts";
import type { Palette } from "../engine/engine.ts";
import type { Ranking } from "../types.ts";
import { printableJson, printRaw } from "./output.ts";

const PIECE_CHARACTERS = 1 << 18;

/** Returns the function that gives a row's config as JSON. */
function speller({ kinds, places }: Palette, rowCount: number): (row: number) => string {
  const printable = kinds.map((kind) => ({ ...kind, columns: kind.columns.map((texts) => texts.map(printableJson)) }));
  return (row) => {
    const fields: string[] = [];
    let at = row;
    for (const { field, keyed, always, columns } of printable) {
      const choices: string[] = [];
      for (const texts of columns) {
        const text = texts[places[at] ?? 0];
        if (text) choices.push(text);
        at += rowCount;
      }
      if (always || choices.length > 0) fields.push(`"${field}":${keyed ? `{${choices}}` : choices}`);
    }
    return `{${fields}}`;
  };
}

export async function printResultJson(ranking: Ranking): Promise<void> {
  const { ranking: rows, ...rest } = ranking.result;
  const configOf =
    rest.source === "supplied" ? undefined : speller(await (ranking as RankingClient).palette(), rows.length);
  let piece = `${printableJson(JSON.stringify(rest, null, 2)).slice(0, -"\n}".length)},\n  "ranking": [\n`;
  for (const [place, row] of rows.entries()) {
    const fields = printableJson(JSON.stringify(row)).slice(0, -1);
    piece += `    ${fields}${configOf ? `,"config":${configOf(place)}` : ""}}${place + 1 < rows.length ? "," : ""}\n`;
    if (piece.length < PIECE_CHARACTERS) continue;
    await printRaw(piece);
    piece = "";
  }
  await printRaw(`${piece}  ]\n}\n`);
}
