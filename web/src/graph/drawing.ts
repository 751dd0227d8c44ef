// An excerpt as SVG.
import { css, nothing, type SVGTemplateResult, svg } from "lit";
import type { GraphNode, GraphView } from "../../../wasm/src/types.ts";
import { formatBytes, formatPercent, shorten } from "../text/format.ts";
import { type Excerpt, edgeKey, NODE_HEIGHT, NODE_WIDTH, type Point } from "./excerpt.ts";

export interface Costs {
  total: number;
  highest: number;
  /** The index of the node that has the highest. */
  costliest: number;
}

export function costsOf({ nodes }: GraphView): Costs {
  const costs = { total: 0, highest: 0, costliest: 0 };
  for (const [index, { cost }] of nodes.entries()) {
    costs.total += cost;
    if (cost > costs.highest) Object.assign(costs, { highest: cost, costliest: index });
  }
  return costs;
}

export const shareOf = (node: GraphNode, { total }: Costs): string => formatPercent(total > 0 ? node.cost / total : 0);

/** A curve that leaves each corner of the route halfway along its sides. */
function curve(points: Point[]): string {
  const steps = points.map((point, at) => {
    const next = points[at + 1];
    if (at === 0 || !next) return `${at === 0 ? "M" : "L"}${point.x},${point.y}`;
    return `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}`;
  });
  return steps.join("");
}

function drawEdges(view: GraphView, excerpt: Excerpt): SVGTemplateResult {
  const copied = new Map<string, number>();
  for (const edge of view.edges) {
    if (edge.copy_bytes > 0) copied.set(edgeKey(edge), (copied.get(edgeKey(edge)) ?? 0) + edge.copy_bytes);
  }
  const edges = [...excerpt.edges];
  const labels = edges.map(([key, { label }]) => {
    const bytes = copied.get(key);
    if (!bytes) return nothing;
    return svg`<g class="copy-label" transform="translate(${label.x} ${label.y})">
      <rect x="-42" y="-9" width="84" height="18" rx="9" /><text y="3.5">copy ${formatBytes(bytes)}</text>
    </g>`;
  });
  const lines = edges.map(
    ([key, { points }]) => svg`<path class="edge ${copied.has(key) ? "copy" : ""}" d=${curve(points)} />`,
  );
  return svg`<g aria-hidden="true">${lines}${labels}</g>`;
}

export function drawExcerpt(
  view: GraphView,
  excerpt: Excerpt,
  costs: Costs,
  selected: number | undefined,
  select: (index: number) => void,
): SVGTemplateResult {
  const nodes = [...excerpt.nodes].map(([index, { x, y, hidden }]) => {
    const node = view.nodes[index];
    if (!node) return nothing;
    // The square root keeps middling costs visible beside one that dominates.
    const heat = costs.highest > 0 ? Math.round(100 * Math.sqrt(Math.max(0, node.cost) / costs.highest)) : 0;
    const share = shareOf(node, costs);
    const pinned = node.tensors.some((tensor) => tensor.layout?.length);
    return svg`<g
      class="node ${node.configurable ? "configurable" : ""}" id="node-${index}" role="option"
      aria-selected=${index === selected} aria-label="${node.id}, ${node.opcode}, ${share} of the predicted cost"
      transform="translate(${x - NODE_WIDTH / 2} ${y - NODE_HEIGHT / 2})" .style=${`--_share:${heat}%`}
      @click=${() => select(index)}
    >
      <title>${node.id} = ${node.shape} ${node.opcode}</title>
      <rect class="box" width=${NODE_WIDTH} height=${NODE_HEIGHT} rx="8" />
      <text class="name" x="10" y="19">${shorten(node.id, 24)}</text>
      <text class="shape" x="10" y="36">${shorten(node.shape.replace(/\{[^{}]*\}/g, ""), 21)}</text>
      ${node.cost >= 0.0005 * costs.total ? svg`<text class="share" x=${NODE_WIDTH - 9} y="36">${share}</text>` : nothing}
      ${pinned ? svg`<g class="pin"><rect x="8" y="-8" width="44" height="14" rx="7" /><text x="30" y="2.5">pinned</text></g>` : nothing}
      ${hidden > 0 ? svg`<g class="more" transform="translate(${NODE_WIDTH - 22} 0)"><rect x="-15" y="-8" width="30" height="14" rx="7" /><text y="2.5">+${Math.min(hidden, 999)}</text></g>` : nothing}
    </g>`;
  });
  return svg`${drawEdges(view, excerpt)}${nodes}`;
}

const arrow = (id: string): SVGTemplateResult =>
  svg`<marker id=${id} viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 4 0 8z" /></marker>`;

export const arrowheads = svg`<defs>${arrow("arrow")}${arrow("copy-arrow")}</defs>`;

export const drawingStyles = css`
  svg text { fill: var(--_text); font-size: 11px; }
  .edge { fill: none; stroke: color-mix(in srgb, var(--_muted) 70%, var(--_surface)); stroke-width: 1.2; marker-end: url(#arrow); }
  #arrow { fill: color-mix(in srgb, var(--_muted) 70%, var(--_surface)); }
  .edge.copy { stroke: var(--_bad); stroke-width: 1.8; marker-end: url(#copy-arrow); }
  #copy-arrow { fill: var(--_bad); }
  .copy-label rect, .more rect { fill: var(--_surface); stroke: var(--_bad); }
  .copy-label text { fill: var(--_bad); font-size: 10.5px; font-weight: 600; text-anchor: middle; }
  .node { cursor: pointer; }
  .box { fill: color-mix(in srgb, var(--_heat) var(--_share), var(--_surface)); stroke: color-mix(in srgb, var(--_muted) 45%, var(--_surface)); }
  .configurable .box { stroke: var(--_text); stroke-width: 1.3; }
  .node:hover .box { stroke: var(--_accent); }
  .node[aria-selected="true"] .box { stroke: var(--_accent); stroke-width: 3; }
  svg .name { font-size: 12.5px; }
  .configurable .name { font-weight: 700; }
  svg .shape { font: 10.5px var(--_mono); }
  .share { text-anchor: end; }
  .pin rect { fill: var(--_accent); }
  .pin text, .more text { font-size: 10px; font-weight: 600; text-anchor: middle; }
  .pin text { fill: var(--_surface); }
  .more rect { stroke: var(--_muted); }
`;
