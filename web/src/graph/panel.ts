// The graph tab: the picture, its search box and the inspector.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import type { GraphView, Ranking } from "../../../wasm/src/types.ts";
import { pickOf, type Selection, settle } from "../state/selection.ts";
import { formatCount } from "../text/format.ts";
import { base } from "../theme.ts";
import { failure } from "../views/parts.ts";
import { Camera } from "./camera.ts";
import { arrowheads, type Costs, costsOf, drawExcerpt, drawingStyles } from "./drawing.ts";
import { type Excerpt, excerptAround } from "./excerpt.ts";
import { inspector, inspectorStyles } from "./inspector.ts";

const MAX_MATCHES = 8;
const ZOOM_STEP = 1.3;

class GraphPanel extends LitElement {
  static override properties = {
    ranking: {},
    selection: {},
    reveal: {},
    selected: { state: true },
    excerpt: { state: true },
    query: { state: true },
  };
  declare ranking: Ranking;
  declare selection: Selection;
  declare reveal?: { id: string };
  declare selected: number;
  declare excerpt?: Excerpt;
  declare query?: string;

  #camera?: Camera;
  #framed?: Excerpt;
  #revealed?: { id: string };
  // A hidden panel has no size to frame the graph in, so that waits until it is shown.
  readonly #resize = new ResizeObserver(() => this.#aim(true));

  readonly #graph = new Task(this, {
    args: () => [this.ranking, this.selection] as const,
    task: async ([ranking, selection], { signal }): Promise<{ view: GraphView; costs: Costs }> => {
      if (this.excerpt) await settle(signal);
      const view = await ranking.graph(pickOf(selection));
      const costs = costsOf(view);
      if (!this.excerpt && view.nodes.length > 0) {
        // Receiving a large graph, laying it out and drawing it each get a task of their own.
        await settle(signal);
        const excerpt = excerptAround(view, costs.costliest);
        await settle(signal);
        this.selected = costs.costliest;
        this.excerpt = excerpt;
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
    this.query = "";
  }

  protected override willUpdate(): void {
    const { reveal } = this;
    const view = this.#graph.value?.view;
    if (!view || !reveal || reveal === this.#revealed) return;
    this.#revealed = reveal;
    const index = view.nodes.findIndex((node) => node.id === reveal.id);
    if (index >= 0) this.#select(index);
    else this.query = reveal.id;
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
    else if (followSelection) this.#camera.keepInView(point);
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

  #search({ nodes }: GraphView): TemplateResult {
    const query = (this.query ?? "").trim().replace(/^%/, "").toLowerCase();
    const matches = query ? [...nodes.entries()].filter(([, node]) => node.id.toLowerCase().includes(query)) : [];
    const isExact = (id: string): number => Number(id.toLowerCase() === query);
    matches.sort(([, a], [, b]) => isExact(b.id) - isExact(a.id) || b.cost - a.cost);
    const choose = (index: number): void => {
      this.#select(index);
      this.renderRoot.querySelector("svg")?.focus();
    };
    const onInput = (event: Event): void => {
      this.query = (event.target as HTMLInputElement).value;
    };
    const onKey = ({ key }: KeyboardEvent): void => {
      if (key === "Enter" && matches[0]) choose(matches[0][0]);
    };
    const count = `${formatCount(matches.length)} found${matches.length > MAX_MATCHES ? ", the costliest first" : ""}`;
    const list = html`<div class="matches card">
      ${matches.slice(0, MAX_MATCHES).map(([index, node]) => html`<button class="clip" @click=${() => choose(index)}>${node.id}</button>`)}
      <p class="muted" role="status">
        ${matches.length > 0 ? count : "None found. Instructions that only pass a layout on are folded into the edges."}
      </p>
    </div>`;
    return html`<div class="search small">
      <input
        type="search" aria-label="Find an instruction" placeholder="Find an instruction" spellcheck="false"
        .value=${this.query ?? ""} @input=${onInput} @keydown=${onKey}
      />
      ${query ? list : nothing}
    </div>`;
  }

  protected override render(): TemplateResult {
    const { value, error } = this.#graph;
    const { excerpt, selected } = this;
    const select = (index: number): void => this.#select(index);
    const shown = value && excerpt && { ...value, excerpt };
    const note = value ? "There is nothing to draw: no instruction has a layout to choose." : "Drawing the graph…";
    const total = shown?.view.nodes.length ?? 0;
    return html`${shown ? nothing : html`<div class="note">${error ? failure(error) : html`<p class="muted">${note}</p>`}</div>`}
      <div class="panel" ?hidden=${!shown}>
        <div class="canvas">
          <div class="tools">
            ${shown ? this.#search(shown.view) : nothing}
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
            ${
              excerpt && excerpt.nodes.size < total
                ? html`<span>${excerpt.nodes.size} of ${formatCount(total)} nodes: click one marked + for more</span>`
                : nothing
            }
          </p>
        </div>
        <div class="inspector stack small" role="group" aria-label="Selected instruction" tabindex="0">
          ${shown ? inspector(shown.view, selected, shown.costs, select) : nothing}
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
      svg { width: 100%; height: 100%; cursor: grab; user-select: none; touch-action: none; }
      svg:focus { outline: 0; }
      svg:focus-visible, .inspector:focus-visible { outline: 2px solid var(--_accent); outline-offset: -2px; }
      .inspector { gap: 10px; padding: 12px 14px; overflow: auto; border-left: 1px solid var(--_border); scrollbar-width: thin; }
      .tools { display: flex; gap: 4px; padding: 5px 8px; background: var(--_surface); border-bottom: 1px solid var(--_border); }
      .tools > button { flex: none; min-width: 30px; min-height: 28px; padding: 0 8px; }
      .search { position: relative; flex: 0 1 240px; min-width: 0; margin-right: auto; }
      .search input { width: 100%; min-height: 28px; }
      .matches {
        position: absolute; top: calc(100% + 4px); inset-inline: 0; z-index: 1; padding: 4px;
        display: grid; grid-template-columns: minmax(0, 1fr); box-shadow: 0 6px 20px #0002;
      }
      .matches button { min-height: 28px; padding: 0 6px; border: 0; text-align: left; }
      .matches p { padding: 4px 6px; }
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
