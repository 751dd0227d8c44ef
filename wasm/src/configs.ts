// What a config sets, for the command and the page.

import type { Config, Layout, Tile } from "./types.ts";

export const TILE_PARTS = ["kernel", "output", "input"] as const;

export const formatLayout = (layout: Layout | undefined): string => (layout?.length ? `{${layout.join(",")}}` : "auto");

export const formatSizes = (sizes: number[] | undefined): string => (sizes?.length ? sizes.join("×") : "auto");

export function formatTile(tile: Tile): string {
  const parts = TILE_PARTS.filter((part) => tile[part]?.length);
  return parts.map((part) => `${part} ${formatSizes(tile[part])}`).join(", ") || "the compiler's tile";
}

/** An argument's order, a forced tile or an option, in words. */
export interface Setting {
  name: string;
  value: string;
  /** Both together. */
  text: string;
}

export function settingsOf({ arguments: orders = {}, tiles = {}, options = {} }: Config): Setting[] {
  const set = <Value>(choices: Record<string, Value | null>) =>
    Object.entries(choices).filter((entry): entry is [string, Value] => entry[1] !== null);
  const setting = (name: string, between: string, value: string) => ({ name, value, text: name + between + value });
  return [
    ...set(orders).map(([key, order]) => setting(`argument ${key}`, " ", formatLayout(order))),
    ...set(tiles).map(([key, tile]) => setting(`${key} tiled`, " ", formatTile(tile))),
    ...set(options).map(([name, value]) => setting(name, "=", JSON.stringify(value))),
  ];
}

export const beyondPins = (config: Config): string[] => settingsOf(config).map(({ text }) => text);

/** All that it sets, with no name or time. */
export function choicesOf({ layouts = {}, arguments: orders, tiles, options }: Config): Config {
  return { layouts, ...(orders && { arguments: orders }), ...(tiles && { tiles }), ...(options && { options }) };
}

export const isBlank = (config: Config) => Object.keys(config.layouts ?? {}).length + settingsOf(config).length === 0;
