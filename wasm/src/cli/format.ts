import { beyondPins, formatLayout, formatTile } from "../configs.ts";
import type { Config, SourceLocation } from "../types.ts";

export const formatCount = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
export const formatScore = (score: number) => score.toFixed(4);
export const formatPercent = (fraction: number) => `${(100 * fraction).toFixed(1)}%`;
export const formatSource = (source?: SourceLocation) => (source ? `${source.file}:${source.line}` : "");

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function scaled(value: number, step: number, units: string[]): string {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(value) / Math.log(step))));
  const amount = value / step ** power;
  return `${power === 0 || amount >= 1000 ? Math.round(amount) : amount.toPrecision(4)} ${units[power]}`;
}

export const formatBytes = (bytes: number) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const formatMagnitude = (count: number) => scaled(count, 1000, ["", "k", "M", "G", "T", "P"]).trimEnd();
export const formatDuration = (nanoseconds: number) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

/** A config in about `width` characters. */
export function summarise(config: Config, width: number): string {
  const { layouts = {}, tile } = config;
  if (tile) return formatTile(tile);
  const pins = Object.entries(layouts).flatMap(([name, { output, operands = [] }]) => [
    ...(output ? [`${name} ${formatLayout(output)}`] : []),
    ...operands.flatMap((layout, operand) => (layout ? [`${name} operand ${operand} ${formatLayout(layout)}`] : [])),
  ]);
  pins.unshift(...beyondPins(config));
  let shown = 1;
  while (shown < pins.length && pins.slice(0, shown + 1).join(", ").length <= width) shown++;
  const rest = pins.length > shown ? ` and ${formatCount(pins.length - shown)} more` : "";
  return pins.length === 0 ? "none" : pins.slice(0, shown).join(", ") + rest;
}
