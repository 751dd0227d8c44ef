// A finished ranking: the verdict, the table, and tabs about the selected config.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { edited, type LayoutEdit, nameOf, type Selection } from "../state/selection.ts";
import type { Ranked } from "../state/session.ts";
import { download, rankingCsv } from "../text/downloads.ts";
import { formatCount, formatScorePair } from "../text/format.ts";
import { base } from "../theme.ts";
import { failure, receive } from "./parts.ts";
import { verdict, verdictStyles } from "./verdict.ts";
import "./table.ts";

const TABS = {
  graph: { label: "Graph", load: () => import("../graph/panel.ts") },
  compare: { label: "Compare", load: () => import("./compare.ts") },
  measured: { label: "Measured", load: () => import("./measured.ts") },
  apply: { label: "Apply", load: () => import("./apply.ts") },
};
type Tab = keyof typeof TABS;

class Results extends LitElement {
  static override properties = {
    ranked: {},
    compact: {},
    expanded: { state: true },
    selection: { state: true },
    tab: { state: true },
    reveal: { state: true },
    editError: { state: true },
  };
  declare ranked: Ranked;
  declare compact: boolean;
  declare expanded?: boolean;
  declare selection: Selection;
  declare tab: Tab;
  /** An instruction to show in the graph; an object, so that asking again counts as a change. */
  declare reveal?: { id: string };
  declare editError?: unknown;

  /** Edits run one after another, each on the result of the last. */
  #edits: Promise<void> = Promise.resolve();

  readonly #code = new Task(this, {
    args: () => [this.#brief ? undefined : this.tab] as const,
    task: async ([tab]) => {
      if (tab) await TABS[tab].load();
      return tab;
    },
  });

  get #brief(): boolean {
    return this.compact && !this.expanded;
  }

  get #tabs(): Tab[] {
    const { problem, metrics } = this.ranked.result;
    const tabs: Tab[] = problem === "layout" ? ["graph", "compare"] : ["compare"];
    return [...tabs, ...(metrics ? (["measured"] as const) : []), "apply"];
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (changed.has("ranked")) {
      this.selection = { place: 1 };
      this.tab = this.#tabs[0] ?? "compare";
    }
    if (changed.has("selection")) this.editError = undefined;
  }

  #select(place: number): void {
    this.selection = { place };
  }

  #edit(change: LayoutEdit): void {
    this.#edits = this.#edits.then(async () => {
      const before = this.selection;
      try {
        const after = await edited(this.ranked.ranking, before, change);
        if (this.selection === before) this.selection = after;
      } catch (error) {
        this.editError = error;
      }
    });
  }

  #show(id: string): void {
    this.reveal = { id };
    this.tab = "graph";
  }

  #editBanner(): TemplateResult | typeof nothing {
    const { place, edit } = this.selection;
    const original = this.ranked.result.ranking[place - 1];
    if (this.editError) return html`<div class="edit">${failure(this.editError)}</div>`;
    if (!edit || !original) return nothing;
    const [before, after] = formatScorePair(original.score, edit.score);
    const tone = before === after ? "" : edit.score < original.score ? "good" : "bad";
    return html`<div class="edit row">
      <p class="grow">
        Your edit of ${original.name}:
        rank ${formatCount(place)} → <b class=${tone}>${formatCount(edit.rank)}</b>,
        score ${before} → <b class=${tone}>${after}</b>
      </p>
      <button class="link" @click=${() => this.#select(place)}>Discard the edit</button>
    </div>`;
  }

  #tabList(): TemplateResult {
    const tabs = this.#tabs;
    const open = (tab: Tab): void => {
      this.tab = tab;
      this.renderRoot.querySelector<HTMLElement>(`#${tab}`)?.focus();
    };
    const onKey = ({ key }: KeyboardEvent): void => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) open(tabs.at((tabs.indexOf(this.tab) + step) % tabs.length) ?? this.tab);
    };
    return html`<div role="tablist" aria-label="About the selected config" @keydown=${onKey}>
      ${tabs.map(
        (tab) => html`<button
          id=${tab} role="tab" aria-selected=${tab === this.tab} tabindex=${tab === this.tab ? 0 : -1}
          @click=${() => open(tab)}
        >${TABS[tab].label}</button>`,
      )}
    </div>`;
  }

  #panel(): unknown {
    if (this.#code.error)
      return html`<p class="bad missing" role="alert">This view could not be fetched. Reload the page.</p>`;
    const { ranked, selection, tab } = this;
    const { ranking } = ranked;
    // The graph stays while another tab is open, and so keeps its place.
    const graph = customElements.get("hlo-rank-graph") && this.#tabs.includes("graph");
    const others = {
      graph: nothing,
      compare: html`<hlo-rank-compare .ranking=${ranking} .selection=${selection}></hlo-rank-compare>`,
      measured: html`<hlo-rank-measured .result=${ranked.result} .place=${selection.place}></hlo-rank-measured>`,
      apply: html`<hlo-rank-apply .ranked=${ranked} .selection=${selection}></hlo-rank-apply>`,
    };
    return html`${
      graph
        ? html`<hlo-rank-graph
            ?hidden=${tab !== "graph"} .ranking=${ranking} .selection=${selection} .reveal=${this.reveal}
          ></hlo-rank-graph>`
        : nothing
    }${this.#code.value === tab ? others[tab] : nothing}`;
  }

  #footer(): TemplateResult {
    const { result, inspection } = this.ranked;
    const json = (): void => download(inspection.name, "ranking.json", `${JSON.stringify(result)}\n`);
    const csv = (): void => download(inspection.name, "ranking.csv", rankingCsv(result));
    const expand = (): void => {
      this.expanded = true;
    };
    const scale = result.problem === "layout" ? " relative to the default" : "";
    return html`<div class="footer row small">
      <p class="muted grow">A score is a predicted cost${scale}, not a time. Lower is better.</p>
      ${
        this.#brief
          ? html`<button class="link" @click=${expand}>Show details</button>`
          : html`<button aria-label="Download the ranking as JSON" @click=${json}>JSON</button>
              <button aria-label="Download the ranking as CSV" @click=${csv}>CSV</button>`
      }
    </div>`;
  }

  protected override render(): unknown {
    const { ranked, selection } = this;
    const details = (): TemplateResult => html`<div class="card details">
      <div class="tabs">
        ${this.#tabList()}
        <p class="muted small clip">Showing <b>${nameOf(ranked.ranking, selection)}</b></p>
      </div>
      <div role="status">${this.#editBanner()}</div>
      <div role="tabpanel" aria-labelledby=${this.tab}>${this.#panel()}</div>
    </div>`;
    return keyed(
      ranked,
      html`<div
        class="stack"
        @hlo-select=${receive((place: number) => this.#select(place))}
        @hlo-edit=${receive((change: LayoutEdit) => this.#edit(change))}
        @hlo-reveal=${receive((id: string) => this.#show(id))}
      >
        ${verdict(ranked)}
        <div class="panes ${this.#brief ? "brief" : ""}">
          <div class="card list">
            <hlo-rank-table .ranking=${ranked.ranking} .place=${selection.place}></hlo-rank-table>
            ${this.#footer()}
          </div>
          ${this.#brief ? nothing : details()}
        </div>
      </div>`,
    );
  }

  static override styles = [
    base,
    verdictStyles,
    css`
      .panes { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; }
      .list, .details { display: flex; flex-direction: column; overflow: hidden; }
      .list { max-height: 340px; }
      .details { height: var(--_height); }
      @container (min-width: 900px) {
        .panes:not(.brief) { grid-template-columns: clamp(380px, 32%, 480px) minmax(0, 1fr); }
        .panes:not(.brief) .list { height: var(--_height); max-height: none; }
      }
      hlo-rank-table { flex: 1 1 auto; min-height: 0; }
      [role="tabpanel"] { flex: 1 1 0; min-height: 0; overflow: auto; }
      /* On a phone the page scrolls, not a panel within it. */
      @container (max-width: 602px) {
        .details { height: auto; min-height: 440px; }
        [role="tabpanel"] { flex: none; }
      }
      @container (max-width: 440px) { .tabs > p { display: none; } }
      .footer { flex-wrap: nowrap; padding: 8px 12px; border-top: 1px solid var(--_border); line-height: 1.3; }
      .footer button { flex: none; min-height: 28px; }
      .tabs { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 0 14px 0 4px; border-bottom: 1px solid var(--_border); }
      [role="tablist"] { display: flex; flex: none; }
      [role="tab"] { height: 38px; border: 0; border-radius: 0; background: none; color: var(--_muted); font-weight: 600; outline-offset: -3px; }
      [role="tab"][aria-selected="true"] { color: var(--_accent); box-shadow: inset 0 -2px var(--_accent); }
      .edit { padding: 6px 14px; background: var(--_tint); border-bottom: 1px solid var(--_border); }
      .edit .grow { flex-basis: 260px; }
      .missing { padding: 16px; }
    `,
  ];
}

customElements.define("hlo-rank-results", Results);
