// The graph tab: the picture, its search box and the inspector.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import type { GraphView, Ranking } from "../../../wasm/src/types.ts";
import type { Wanted } from "../report/context.ts";
import { type Edit, editing } from "../state/request.ts";
import { graphOf, pickOf, type Selection, settle } from "../state/selection.ts";
import { formatCount } from "../text/format.ts";
import { base } from "../theme.ts";
import { failure, send } from "../views/parts.ts";
import { Camera } from "./camera.ts";
import { arrowheads, type Costs, costsOf, drawExcerpt, drawingStyles } from "./drawing.ts";
import { type Excerpt, excerptAround } from "./excerpt.ts";
import { inspector, inspectorStyles } from "./inspector.ts";
import { hasSameOutline, nodeFor } from "./lookup.ts";
import "./search.ts";

const ZOOM_STEP = 1.3;
/** Not in the styles, where Chromium would keep a copy of the query for every graph that it has shown. */
const TOUCH = matchMedia("(pointer: coarse)");

class GraphPanel extends LitElement {
  static override properties = {
    ranking: {},
    selection: {},
    reveal: {},
    selected: { state: true },
    excerpt: { state: true },
    edits: {},
    standIn: { state: true },
  };
  declare ranking: Ranking;
  declare selection: Selection;
  declare reveal?: Wanted;
  declare selected: number;
  declare excerpt?: Excerpt;
  /** They may not have reached `selection` yet. */
  declare edits: Edit[];
  /** What was asked for, where the graph does not have it. */
  declare standIn?: string;

  #camera?: Camera;
  #framed?: Excerpt;
  #revealed?: Wanted;
  #drawn?: GraphView;
  #mustBeReadable = false;
  // A hidden panel has no size to frame the graph in, so that waits until it is shown.
  readonly #resize = new ResizeObserver(() => this.#aim(true));

  readonly #graph = new Task(this, {
    args: () => [this.ranking, this.selection] as const,
    task: async ([ranking, selection], { signal }): Promise<{ view: GraphView; costs: Costs }> => {
      if (this.excerpt) await settle(signal);
      const view = await graphOf(ranking, pickOf(selection));
      const costs = costsOf(view);
      if (!this.excerpt && view.nodes.length > 0) {
        // Receiving a large graph, laying it out and drawing it each get a task of their own.
        await settle(signal);
        const excerpt = excerptAround(view, costs.costliest);
        await settle(signal);
        this.selected = costs.costliest;
        this.excerpt = excerpt;
        this.#drawn = view;
      }
      return { view, costs };
    },
  });

  override connectedCallback(): void {
    super.connectedCallback();
    this.#resize.observe(this);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#resize.disconnect();
  }

  /** Selects a node, and redraws around it if it or some of its neighbours are not in the picture. */
  #select(index: number): void {
    const view = this.#graph.value?.view;
    if (!view) return;
    if (this.excerpt?.nodes.get(index)?.hidden !== 0) this.excerpt = excerptAround(view, index);
    this.selected = index;
    this.standIn = undefined;
  }

  /** Selects a node from afar, and so also brings it to a size that can be read. */
  readonly #goTo = (index: number, focus = true): void => {
    this.#select(index);
    this.#mustBeReadable = true;
    this.requestUpdate();
    if (focus) void this.updateComplete.then(() => this.renderRoot.querySelector("svg")?.focus());
  };

  protected override willUpdate(): void {
    const view = this.#graph.value?.view;
    if (!view || !this.excerpt) return;
    this.#follow(view);
    const { reveal } = this;
    if (!reveal || reveal === this.#revealed) return;
    this.#revealed = reveal;
    const index = nodeFor(view, reveal);
    if (index >= 0) this.#goTo(index, Boolean(reveal.focus));
    const [name] = reveal.names;
    if (view.nodes[index]?.id === name) return;
    this.standIn = `${name} is not a node of the graph${index >= 0 ? ". This is the nearest that is." : ", as no layout of it can be chosen."}`;
  }

  /** Another config's copies may bring other nodes and edges. */
  #follow(view: GraphView): void {
    const before = this.#drawn;
    this.#drawn = view;
    if (!before || before === view || hasSameOutline(before, view)) return;
    const id = before.nodes[this.selected]?.id;
    this.selected = Math.max(
      0,
      view.nodes.findIndex((node) => node.id === id),
    );
    this.excerpt = excerptAround(view, this.selected);
  }

  protected override updated(changed: PropertyValues): void {
    this.#aim(changed.has("selected"));
  }

  #aim(followSelection: boolean): void {
    const svg = this.renderRoot.querySelector("svg");
    const scene = svg?.querySelector<SVGGElement>(".scene");
    const point = this.excerpt?.nodes.get(this.selected);
    if (!svg || !scene || !this.excerpt || !point || svg.clientWidth === 0) return;
    this.#camera ??= new Camera(svg, scene);
    if (this.#framed !== this.excerpt) this.#camera.frame(this.excerpt, point);
    else if (this.#mustBeReadable) this.#camera.makeReadable(this.excerpt, point);
    else if (followSelection) this.#camera.keepInView(point);
    this.#mustBeReadable = false;
    this.#framed = this.excerpt;
  }

  /** Arrow keys go to the nearest node in their direction. */
  #onKey(event: KeyboardEvent): void {
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
    if (factor && !event.ctrlKey && !event.metaKey) this.#camera?.zoomBy(factor);
    const from = this.excerpt?.nodes.get(this.selected);
    const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
    if (!from || dx === undefined || dy === undefined) return;
    event.preventDefault();
    const [nearest] = [...(this.excerpt?.nodes ?? [])]
      .filter(([, { x, y }]) => (x - from.x) * dx + (y - from.y) * dy > 1)
      .map(([index, { x, y }]) => ({
        index,
        away: Math.hypot((x - from.x) * (dx ? 1 : 2), (y - from.y) * (dy ? 1 : 4)),
      }))
      .sort((a, b) => a.away - b.away);
    if (nearest) this.#select(nearest.index);
  }

  protected override render(): TemplateResult {
    const { value, error } = this.#graph;
    const { excerpt, selected } = this;
    const select = (index: number): void => this.#select(index);
    const onEdit = (edit: Edit): void => send(this, "hlo-change", editing(edit));
    const shown = value && excerpt && { ...value, excerpt };
    const note = value ? "There is nothing to draw: no instruction has a layout to choose." : "Drawing the graph…";
    const total = shown?.view.nodes.length ?? 0;
    return html`${shown ? nothing : html`<div class="note">${error ? failure(error) : html`<p class="muted">${note}</p>`}</div>`}
      <div class="panel" ?hidden=${!shown}>
        <div class="canvas">
          <div class="tools">
            ${shown ? html`<hlo-rank-search .nodes=${shown.view.nodes} .choose=${this.#goTo}></hlo-rank-search>` : nothing}
            <button aria-label="Zoom in" @click=${() => this.#camera?.zoomBy(ZOOM_STEP)}>+</button>
            <button aria-label="Zoom out" @click=${() => this.#camera?.zoomBy(1 / ZOOM_STEP)}>−</button>
            <button @click=${() => excerpt && this.#camera?.fit(excerpt)}>Fit</button>
          </div>
          <svg
            role="listbox" tabindex="0" aria-label="Graph. Arrow keys move between instructions."
            aria-activedescendant=${shown ? `node-${selected}` : nothing} @keydown=${this.#onKey}
            @pointerdown=${(event: Event) => (event.currentTarget as SVGElement).focus({ preventScroll: true })}
          >
            ${arrowheads}
            <g class="scene">${shown ? drawExcerpt(shown.view, shown.excerpt, shown.costs, selected, select) : nothing}</g>
          </svg>
          <p class="legend muted">
            <span><i class="heat"></i>predicted cost</span><span><i class="copied"></i>layout copy</span>
            ${TOUCH.matches ? html`<span>Two fingers move the graph</span>` : nothing}
            ${
              excerpt && excerpt.nodes.size < total
                ? html`<span>${excerpt.nodes.size} of ${formatCount(total)} nodes: click one marked + for more</span>`
                : nothing
            }
          </p>
        </div>
        <div class="inspector stack small" role="group" aria-label="Selected instruction" tabindex="0">
          ${this.standIn ? html`<p class="muted" role="status">${this.standIn}</p>` : nothing}
          ${shown ? inspector(shown.view, selected, shown.costs, { edits: this.edits, onEdit }, select) : nothing}
        </div>
      </div>`;
  }

  static override styles = [
    base,
    drawingStyles,
    inspectorStyles,
    css`
      :host { height: 100%; container-type: inline-size; }
      .note { padding: 16px; }
      .panel { display: grid; grid-template: minmax(0, 1fr) / minmax(0, 1fr) 264px; height: 100%; }
      .canvas { position: relative; display: grid; grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr); background: var(--_sunken); }
      svg { width: 100%; height: 100%; cursor: grab; user-select: none; touch-action: pan-x pan-y; }
      svg:focus { outline: 0; }
      svg:focus-visible, .inspector:focus-visible { outline: 2px solid var(--_accent); outline-offset: -2px; }
      .inspector { gap: 10px; padding: 12px 14px; overflow: auto; border-left: 1px solid var(--_border); scrollbar-width: thin; }
      .tools { display: flex; gap: 4px; padding: 5px 8px; background: var(--_surface); border-bottom: 1px solid var(--_border); }
      .tools > button { flex: none; min-width: 30px; min-height: 28px; padding: 0 8px; }
      hlo-rank-search { flex: 0 1 240px; margin-right: auto; }
      .legend { display: flex; flex-wrap: wrap; gap: 0 14px; padding: 5px 12px; font-size: 12px; background: var(--_surface); border-top: 1px solid var(--_border); }
      .legend i { display: inline-block; width: 26px; margin-right: 5px; vertical-align: middle; }
      .heat { height: 9px; border: 1px solid var(--_border); border-radius: 3px; background: linear-gradient(90deg, var(--_surface), var(--_heat)); }
      .copied { height: 2px; background: var(--_bad); }
      @container (max-width: 600px) {
        .panel { grid-template: 440px auto / minmax(0, 1fr); height: auto; }
        .inspector { overflow: visible; border-left: 0; border-top: 1px solid var(--_border); }
      }
    `,
  ];
}

customElements.define("hlo-rank-graph", GraphPanel);
