// Chooses the part of a graph to draw, and lays it out.
import { Graph, layout } from "@dagrejs/dagre";
import type { GraphView } from "../../../wasm/src/types.ts";

export const NODE_WIDTH = 188;
export const NODE_HEIGHT = 46;

// Layout runs on the main thread, so these bound how long it holds it.
const MAX_NODES = 48;
const MAX_EDGES = 96;
/** How many neighbours one node may bring in, so that a hub does not fill the picture. */
const MAX_FAN = 10;

export interface Point {
  x: number;
  y: number;
}
export interface Excerpt {
  /** The centre of each node drawn, by its index in the graph, with how many of its neighbours are not. */
  nodes: Map<number, Point & { hidden: number }>;
  /** By `edgeKey`. */
  edges: Map<string, { points: Point[]; label: Point }>;
  width: number;
  height: number;
}

export const edgeKey = (edge: { from: number; to: number }): string => `${edge.from} ${edge.to}`;

function neighbourLists({ nodes, edges }: GraphView): Set<number>[] {
  const lists = nodes.map(() => new Set<number>());
  for (const { from, to } of edges) {
    if (from === to) continue;
    lists[from]?.add(to);
    lists[to]?.add(from);
  }
  return lists;
}

/** Breadth first from `centre`, the costlier neighbours first. A small graph is taken whole. */
function nodesAround({ nodes }: GraphView, neighbours: Set<number>[], centre: number): Set<number> {
  if (nodes.length <= MAX_NODES) return new Set(nodes.keys());
  const chosen = new Set([centre]);
  for (const node of chosen) {
    const fresh = [...(neighbours[node] ?? [])].filter((next) => !chosen.has(next));
    fresh.sort((a, b) => (nodes[b]?.cost ?? 0) - (nodes[a]?.cost ?? 0));
    for (const next of fresh.slice(0, Math.min(MAX_FAN, MAX_NODES - chosen.size))) chosen.add(next);
  }
  return chosen;
}

export function excerptAround(view: GraphView, centre: number): Excerpt {
  const neighbours = neighbourLists(view);
  const chosen = nodesAround(view, neighbours, centre);
  const closeness = new Map([...chosen].map((node, order) => [node, order]));
  const distance = (edge: { from: number; to: number }): number =>
    Math.min(closeness.get(edge.from) ?? 0, closeness.get(edge.to) ?? 0);
  const inside = view.edges.filter(({ from, to }) => from !== to && chosen.has(from) && chosen.has(to));
  const edges = [...new Map(inside.map((edge) => [edgeKey(edge), edge])).values()]
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, MAX_EDGES);

  const graph = new Graph().setGraph({ nodesep: 22, edgesep: 14, ranksep: 46 });
  const drawn = new Map([...chosen].map((node) => [node, new Set<number>()]));
  for (const node of [...chosen].sort((a, b) => a - b)) {
    graph.setNode(String(node), { width: NODE_WIDTH, height: NODE_HEIGHT });
  }
  for (const { from, to } of edges) {
    // Every edge has room for a copy's label, so that another config needs no other layout.
    graph.setEdge(String(from), String(to), { width: 70, height: 1, labelpos: "c" });
    drawn.get(from)?.add(to);
    drawn.get(to)?.add(from);
  }
  layout(graph);

  const excerpt: Excerpt = {
    nodes: new Map(),
    edges: new Map(),
    width: graph.graph().width,
    height: graph.graph().height,
  };
  for (const [node, linked] of drawn) {
    const { x, y } = graph.node(String(node));
    excerpt.nodes.set(node, { x, y, hidden: (neighbours[node]?.size ?? 0) - linked.size });
  }
  for (const edge of edges) {
    const { points, x, y } = graph.edge(String(edge.from), String(edge.to));
    excerpt.edges.set(edgeKey(edge), { points, label: { x, y } });
  }
  return excerpt;
}
