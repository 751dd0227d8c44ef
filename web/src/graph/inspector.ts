// One instruction's facts, and the controls that change its layouts.
import { css, html, nothing, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { formatLayout } from "../../../wasm/src/configs.ts";
import type { GraphNode, GraphTensor, GraphView, Layout } from "../../../wasm/src/types.ts";
import type { Edit, LayoutEdit } from "../state/request.ts";
import { formatBytes, formatSource, plural } from "../text/format.ts";
import { memoryOrder, SLOT_NAMES } from "../text/layouts.ts";
import { layoutMenu } from "../views/layout-menu.ts";
import { type Costs, shareOf } from "./drawing.ts";

const MAX_LINKS = 12;

interface Editing {
  edits: Edit[];
  onEdit(edit: Edit): void;
}

function layoutControl(node: GraphNode, tensor: GraphTensor, slot: number, { edits, onEdit }: Editing): TemplateResult {
  const { shape, dims, expected } = tensor;
  const isOfIt = (edit: Edit): edit is LayoutEdit =>
    "slot" in edit && edit.instruction === node.id && edit.slot === slot;
  const { layout } = edits.findLast(isOfIt) ?? tensor;
  const label = html`<b>${SLOT_NAMES[slot]}</b> <code class="muted">${shape}</code>`;
  if (dims.length < 2) return html`<p class="tensor">${label} <span class="muted">has one layout</span></p>`;
  const edit = (chosen: Layout): void => onEdit({ instruction: node.id, slot, layout: chosen });
  return html`<label class="tensor">
    <span>${label}</span>
    ${layoutMenu(`Layout of ${SLOT_NAMES[slot]}`, dims, layout, edit)}
    ${
      !layout && !tensor.layout && expected
        ? html`<span class="muted expected">Expected: <code>${formatLayout(expected)}</code> stored ${memoryOrder(expected, dims)}</span>`
        : nothing
    }
  </label>`;
}

function links(view: GraphView, index: number, end: "from" | "to", select: (index: number) => void): unknown {
  const edges = view.edges.filter((edge) => edge[end === "from" ? "to" : "from"] === index && edge.from !== edge.to);
  if (edges.length === 0) return nothing;
  edges.sort((a, b) => b.copy_bytes - a.copy_bytes);
  return html`<dt>${end === "from" ? "Reads" : "Feeds"}</dt>
    <dd>
      ${edges.slice(0, MAX_LINKS).map(
        (edge) => html`<p>
          <button class="link" @click=${() => select(edge[end])}>${view.nodes[edge[end]]?.id}</button>
          ${edge.copy_bytes > 0 ? html`<span class="bad clip">copy ${formatBytes(edge.copy_bytes)}</span>` : nothing}
        </p>`,
      )}
      ${edges.length > MAX_LINKS ? `and ${plural(edges.length - MAX_LINKS, "other")}` : nothing}
    </dd>`;
}

export function inspector(
  view: GraphView,
  index: number,
  costs: Costs,
  editing: Editing,
  select: (index: number) => void,
): unknown {
  const node = view.nodes[index];
  if (!node) return nothing;
  const controls = node.configurable
    ? html`<p class="muted">Change a layout to see the rank move.</p>
        ${node.tensors.map((tensor, slot) => layoutControl(node, tensor, slot, editing))}`
    : html`<p class="muted">Its layout follows from its neighbours. Those with a bold name can be changed.</p>`;
  const loop = view.edges.find(({ from, to }) => from === index && to === index);
  const noSource = view.nodes.some(({ source }) => source)
    ? nothing
    : html`<dt>Source</dt><dd class="muted">None in this file. In JAX, lower it with <code>as_text(dialect="hlo", debug_info=True)</code>.</dd>`;
  return html`
    <h3>${node.id}</h3>
    <dl>
      <dt>Opcode</dt><dd>${node.opcode}</dd>
      <dt>Shape</dt><dd><code>${node.shape}</code></dd>
      <dt>Cost</dt><dd>${shareOf(node, costs)} of the score</dd>
      ${node.source ? html`<dt>Source</dt><dd><code>${formatSource(node.source)}</code></dd>` : noSource}
      ${node.op_name ? html`<dt>Scope</dt><dd>${node.op_name}</dd>` : nothing}
      ${loop ? html`<dt>Copies</dt><dd class="bad">${formatBytes(loop.copy_bytes)} within it</dd>` : nothing}
    </dl>
    <div class="controls">${keyed(index, controls)}</div>
    <dl>${links(view, index, "from", select)}${links(view, index, "to", select)}</dl>
  `;
}

export const inspectorStyles = css`
  .inspector dl { display: grid; grid-template-columns: 48px minmax(0, 1fr); gap: 2px 10px; align-items: baseline; margin: 0; }
  .inspector dt { color: var(--_muted); }
  .inspector dd { margin: 0; }
  .inspector code { font-size: 12px; }
  .controls { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; padding: 10px 0; border-block: 1px solid var(--_border); }
  label.tensor { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; }
`;
