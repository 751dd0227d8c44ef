// Places the nodes of each row, so that a network's spine stays in one column whatever skips it, and routes the edges.
import { type Link, rowsOf, untangled } from "./rows.ts";

export const NODE_HEIGHT = 46;
const ROW_GAP = 44;
/** The room on either side of a node, and of an edge that passes between nodes. */
const NODE_MARGIN = 9;
const EDGE_MARGIN = 4;
const SWEEPS = 40;
/** Each sweep draws everything this much towards the middle. */
const CENTRING = 0.03;
/** How much of a node's width its edges' ends spread over. */
const PORT_SPREAD = 0.6;

export interface Point {
  x: number;
  y: number;
}
/** By its centre. */
export interface Box extends Point {
  width: number;
}
export interface Arrangement {
  boxes: Map<number, Box>;
  /** For each edge, the points between which it curves, from its source's border to its target's. */
  routes: Point[][];
  width: number;
  height: number;
}

/** A node, or with no width the place where an edge crosses a row. */
interface Slot extends Box {
  linked: Slot[];
}

/** Moves a row's slots, in order and apart, as near to their neighbours as least squares allows. */
function settleRow(row: Slot[]): void {
  /** Runs of slots that touch, and so move as one. */
  const blocks: { size: number; sum: number }[] = [];
  let edge = 0;
  for (const slot of row) {
    const half = slot.width > 0 ? slot.width / 2 + NODE_MARGIN : EDGE_MARGIN;
    const mean = slot.linked.reduce((sum, other) => sum + other.x, 0) / Math.max(1, slot.linked.length);
    slot.x = edge + half;
    edge += 2 * half;
    const block = { size: 1, sum: mean * (1 - CENTRING) - slot.x };
    for (let last = blocks.at(-1); last && last.sum / last.size > block.sum / block.size; last = blocks.at(-1)) {
      block.size += last.size;
      block.sum += last.sum;
      blocks.pop();
    }
    blocks.push(block);
  }
  let start = 0;
  for (const { size, sum } of blocks) {
    for (const slot of row.slice(start, start + size)) slot.x += sum / size;
    start += size;
  }
}

/** Where an edge meets `node`: beside the node's other edges on that side, in the order of where they lead. */
function port(node: Slot, towards: Slot): Point {
  const side = Math.sign(towards.y - node.y);
  const sharing = node.linked.filter((other) => Math.sign(other.y - node.y) === side).sort((a, b) => a.x - b.x);
  const along = (sharing.indexOf(towards) + 0.5) / sharing.length - 0.5;
  return { x: node.x + along * PORT_SPREAD * node.width, y: node.y + (side * NODE_HEIGHT) / 2 };
}

function route(path: Slot[]): Point[] {
  return path.flatMap((slot, at) =>
    [path[at - 1], path[at + 1]].flatMap((other) => (other ? [port(slot, other)] : [])),
  );
}

export function arrange(widths: Map<number, number>, edges: Link[]): Arrangement {
  const rowOf = rowsOf([...widths.keys()], edges);
  const rows: Slot[][] = Array.from(new Set(rowOf.values()), () => []);
  const addSlot = (row: number, width: number): Slot => {
    const slot = { x: 0, y: NODE_HEIGHT / 2 + row * (NODE_HEIGHT + ROW_GAP), width, linked: [] };
    rows[row]?.push(slot);
    return slot;
  };
  const slotOf = new Map([...rowOf].map(([node, row]) => [node, addSlot(row, widths.get(node) ?? 0)]));
  const paths = edges.map(({ from, to }) => {
    const [first, last] = [rowOf.get(from) ?? 0, rowOf.get(to) ?? 0];
    const crossings = Array.from({ length: Math.abs(last - first) - 1 }, (_, step) =>
      addSlot(first + (step + 1) * Math.sign(last - first), 0),
    );
    const path = [slotOf.get(from), ...crossings, slotOf.get(to)] as Slot[];
    for (const [at, slot] of path.entries())
      slot.linked.push(...[path[at - 1], path[at + 1]].flatMap((next) => next ?? []));
    return path;
  });

  const ordered = untangled(rows);
  const slots = ordered.flat();
  for (const slot of slots) slot.x = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) ordered.reverse().forEach(settleRow);
  // Nothing pulls a node that has no link, so it is put under the middle of the rest.
  const linked = slots.filter((slot) => slot.linked.length > 0);
  const middle = linked.reduce((sum, { x }) => sum + x, 0) / Math.max(1, linked.length);
  for (const slot of slots) if (slot.linked.length === 0) slot.x += middle;
  const left = Math.min(...slots.map((slot) => slot.x - slot.width / 2));
  for (const slot of slots) slot.x -= left;
  return {
    boxes: new Map([...widths.keys()].map((node) => [node, slotOf.get(node) as Box])),
    routes: paths.map(route),
    width: Math.max(...slots.map((slot) => slot.x + slot.width / 2)),
    height: rows.length * (NODE_HEIGHT + ROW_GAP) - ROW_GAP,
  };
}
