// Reading, comparing and editing the layouts of a config.
import {
  beyondPins,
  formatLayout,
  formatSizes,
  formatTile,
  settingsOf,
  TILE_PARTS,
} from "../../../wasm/src/configs.ts";
import type { Config, Explanation, GraphNode, InstructionLayouts, Layout } from "../../../wasm/src/types.ts";
import { formatCount } from "./format.ts";

/** An instruction's tensors by slot, in the order of `GraphNode.tensors`. */
export const SLOT_NAMES = ["output", "operand 0", "operand 1"] as const;
const MAX_LISTED_RANK = 5;

/** A layout may name only its most minor dimensions; the rest follow in descending order. */
export function completeLayout(layout: number[], rank: number): number[] {
  const descending = Array.from({ length: rank }, (_, place) => rank - 1 - place);
  return [...layout, ...descending.filter((dimension) => !layout.includes(dimension))];
}

/** The sizes as they lie in memory, outermost first. */
export const memoryOrder = (layout: number[], dims: number[]): string =>
  completeLayout(layout, dims.length)
    .map((dimension) => dims[dimension])
    .reverse()
    .join("×");

/** Every order of a tensor's dimensions; where those are too many to list, every choice of the two most minor. */
export function layoutChoices(rank: number): number[][] {
  const dimensions = completeLayout([], rank);
  let choices: number[][] = [[]];
  for (let place = 0; place < (rank > MAX_LISTED_RANK ? 2 : rank); place++) {
    choices = choices.flatMap((start) => dimensions.filter((d) => !start.includes(d)).map((d) => [...start, d]));
  }
  return choices.map((choice) => completeLayout(choice, rank));
}

const slots = (pins: InstructionLayouts | undefined): Layout[] => [pins?.output ?? null, ...(pins?.operands ?? [])];

export function withLayout(config: Config, instruction: string, slot: number, layout: Layout): Config {
  const layouts = new Map(Object.entries(config.layouts ?? {}));
  const pins = slots(layouts.get(instruction));
  pins[slot] = layout;
  const [output, ...operands] = Array.from(pins, (pin) => pin ?? null);
  if (pins.some(Boolean)) layouts.set(instruction, { output, operands });
  else layouts.delete(instruction);
  return { ...config, layouts: Object.fromEntries(layouts) };
}

/** A part of a config that maps keys to values. */
export const entriesOf = (config: Config, field: string): Record<string, unknown> =>
  (config as Record<string, Record<string, unknown> | undefined>)[field] ?? {};

/** One line for a row of the ranking. */
export function summarise(config: Config): string {
  if (config.tile) return formatTile(config.tile);
  const pins = Object.entries(config.layouts ?? {}).flatMap(([instruction, layouts]) =>
    slots(layouts).flatMap((layout, slot) => (layout?.length ? [{ instruction, slot, layout }] : [])),
  );
  const entries = beyondPins(config);
  const count = pins.length + entries.length;
  if (count === 0) return "the compiler chooses every layout";
  const first = pins.slice(0, 4).map((pin) => `${pin.instruction} ${SLOT_NAMES[pin.slot]} ${formatLayout(pin.layout)}`);
  const listed = [...entries, ...first].slice(0, 4).join(", ");
  if (count === 1) return listed;
  return `${formatCount(count)} ${entries.length > 0 ? "changes" : "pins"}: ${listed}${count > 4 ? ", …" : ""}`;
}

export interface Difference {
  /** Absent for all but a pin. */
  instruction?: string;
  tensor: string;
  ours: string;
  theirs: string;
}

/** `nodes` give the tensors their ranks, so that a short layout equals its full form. */
export function differences(ours: Config, theirs: Config, nodes: Map<string, GraphNode>): Difference[] {
  const rows: Difference[] = TILE_PARTS.map((part) => ({
    tensor: `${part} tile`,
    ours: formatSizes(ours.tile?.[part]),
    theirs: formatSizes(theirs.tile?.[part]),
  }));
  const byName = (config: Config) => new Map(settingsOf(config).map(({ name, value }) => [name, value]));
  const [own, others] = [byName(ours), byName(theirs)];
  for (const tensor of new Set([...own.keys(), ...others.keys()])) {
    rows.push({ tensor, ours: own.get(tensor) ?? "auto", theirs: others.get(tensor) ?? "auto" });
  }
  for (const instruction of Object.keys({ ...ours.layouts, ...theirs.layouts })) {
    const [left, right] = [slots(ours.layouts?.[instruction]), slots(theirs.layouts?.[instruction])];
    for (const [slot, tensor] of SLOT_NAMES.entries()) {
      if (!left[slot]?.length && !right[slot]?.length) continue;
      const rank = nodes.get(instruction)?.tensors[slot]?.dims.length ?? 0;
      const [layout, other] = [left[slot], right[slot]].map((pin) => (pin?.length ? completeLayout(pin, rank) : null));
      rows.push({ instruction, tensor, ours: formatLayout(layout), theirs: formatLayout(other) });
    }
  }
  return rows.filter((row) => row.ours !== row.theirs);
}

/** Those whose instruction's cost changes most come first. */
export function byImportance(rows: Difference[], { instructions }: Explanation): Difference[] {
  const order = new Map(instructions.map((change, at) => [change.instruction, at]));
  const place = ({ instruction }: Difference): number => (instruction ? (order.get(instruction) ?? order.size) : -1);
  return rows.toSorted((a, b) => place(a) - place(b));
}
