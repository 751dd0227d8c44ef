// Results go to stdout; progress and warnings go to stderr.

import { once } from "node:events";
import type { Progress } from "../types.ts";

const CLEAR_LINE = "\r\x1b[K";
let statusShown = false;

/** Names come from the user's file, and must not be able to command the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
}

/** Shows one passing line on a terminal; an empty text clears it. */
export function status(text: string): void {
  if (!process.stderr.isTTY || (!text && !statusShown)) return;
  process.stderr.write(CLEAR_LINE + printable(text).slice(0, (process.stderr.columns || 80) - 1));
  statusShown = text !== "";
}

export function showProgress({ stage, done, total }: Progress): void {
  status(`${stage}… ${total > 0 ? `${Math.floor((100 * done) / total)}%` : ""}`);
}

export function print(...lines: string[]): void {
  status("");
  process.stdout.write(`${printable(lines.join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  status("");
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Writes the data as it is, and waits while the reader lags. */
export async function printRaw(data: string | Uint8Array): Promise<void> {
  status("");
  if (!process.stdout.write(data)) await once(process.stdout, "drain");
}

export function printError(label: string, message: string): void {
  status("");
  process.stderr.write(`${label}: ${printable(message)}\n`);
}

export function warn(...messages: string[]): void {
  for (const message of messages) printError("warning", message);
}

/** Lines up the rows under the header. Columns of numbers are aligned to the right. */
export function table(header: string[], rows: string[][]): string {
  const isNumber = (cell = "") => /^([-+]?[\d.,]+ ?[%×\p{L}]{0,3}|…|-|)$/u.test(cell);
  const columns = header.map((title, column) => ({
    width: rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), title.length),
    right: rows.every((row) => isNumber(row[column])),
  }));
  const line = (cells: string[]) =>
    columns.map(({ width, right }, column) => (cells[column] ?? "")[right ? "padStart" : "padEnd"](width)).join("  ");
  return [header, ...rows].map((cells) => line(cells).trimEnd()).join("\n");
}
