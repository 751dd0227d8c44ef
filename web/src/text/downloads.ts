import type { RankResult } from "../../../wasm/src/types.ts";

const REVOKE_AFTER_MS = 60_000;

/** Saves `text` as STEM.SUFFIX, where the stem comes from the user's file and so may hold anything. */
export function download(stem: string, suffix: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = `${stem.replace(/[^\p{L}\p{N}_.-]+/gu, "_").slice(0, 80) || "program"}.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), REVOKE_AFTER_MS);
}

function csvText(text: string): string {
  // A spreadsheet would run a cell that starts like a formula.
  const inert = /^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function rankingCsv({ ranking }: RankResult): string {
  const rows = ranking.map((row, at) =>
    [at + 1, row.index, csvText(row.name), row.score, row.is_default, row.runtime_ns ?? ""].join(","),
  );
  return `rank,index,name,score,is_default,runtime_ns\r\n${rows.join("\r\n")}\r\n`;
}
