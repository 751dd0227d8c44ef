// Places nodes in rows. dagre chooses the rows and their order; but it lets every skip connection push what follows
// further sideways, so the positions within a row are chosen here, to keep a network's spine in one column.
import { Graph, layout } from "@dagrejs/dagre";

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
  const blocks: { members: { slot: Slot; offset: number }[]; sum: number }[] = [];
  const position = (at: number): number => {
    const block = blocks.at(at);
    return block ? block.sum / block.members.length : -Infinity;
  };
  let edge = 0;
  for (const slot of row) {
    const half = slot.width > 0 ? slot.width / 2 + NODE_MARGIN : EDGE_MARGIN;
    const offset = edge + half;
    edge = offset + half;
    const mean = slot.linked.reduce((sum, other) => sum + other.x, 0) / Math.max(1, slot.linked.length);
    blocks.push({ members: [{ slot, offset }], sum: mean * (1 - CENTRING) - offset });
    while (position(-2) > position(-1)) {
      const touching = blocks.splice(-2);
      const sum = touching.reduce((total, block) => total + block.sum, 0);
      blocks.push({ members: touching.flatMap((block) => block.members), sum });
    }
  }
  for (const [at, { members }] of blocks.entries()) {
    for (const { slot, offset } of members) slot.x = position(at) + offset;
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

export function arrange(widths: Map<number, number>, edges: { from: number; to: number }[]): Arrangement {
  const graph = new Graph().setGraph({ ranksep: ROW_GAP });
  for (const [node, width] of widths) graph.setNode(String(node), { width, height: NODE_HEIGHT });
  for (const { from, to } of edges) graph.setEdge(String(from), String(to), {});
  layout(graph);

  const rows = new Map<number, Slot[]>();
  const addSlot = ({ x, y }: Point, width: number): Slot => {
    const slot = { x, y, width, linked: [] };
    rows.set(y, [...(rows.get(y) ?? []), slot]);
    return slot;
  };
  const boxes = new Map([...widths].map(([node, width]) => [node, addSlot(graph.node(String(node)), width)]));
  const paths = edges.map(({ from, to }) => {
    const bends: Point[] = graph.edge(String(from), String(to)).points.slice(1, -1);
    const crossings = bends.filter(({ y }) => rows.has(y)).map((bend) => addSlot(bend, 0));
    const path = [boxes.get(from), ...crossings, boxes.get(to)] as Slot[];
    for (const [at, slot] of path.entries())
      slot.linked.push(...[path[at - 1], path[at + 1]].flatMap((next) => next ?? []));
    return path;
  });

  const ordered = [...rows].sort(([a], [b]) => a - b).map(([, row]) => row.sort((a, b) => a.x - b.x));
  const slots = ordered.flat();
  for (const slot of slots) slot.x = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) ordered.reverse().forEach(settleRow);
  const left = Math.min(...slots.map((slot) => slot.x - slot.width / 2));
  for (const slot of slots) slot.x -= left;
  const width = Math.max(...slots.map((slot) => slot.x + slot.width / 2));
  return { boxes, routes: paths.map(route), width, height: graph.graph().height };
}
