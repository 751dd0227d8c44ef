// A finished ranking: the verdict, the table, and tabs about the selected config.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { isChip } from "../../../wasm/src/chips.ts";
import type { Ranked } from "../state/answers.ts";
import { discardingEdits } from "../state/request.ts";
import { nameOf } from "../state/selection.ts";
import type { Session } from "../state/session.ts";
import { download, rankingCsv, rankingJson } from "../text/downloads.ts";
import { formatCount, formatScorePair } from "../text/format.ts";
import { base } from "../theme.ts";
import { ALWAYS, failure } from "./parts.ts";
import { verdict, verdictStyles } from "./verdict.ts";
import "./table.ts";

const TABS = {
  graph: { label: "Graph", load: () => import("../graph/panel.ts") },
  compare: { label: "Compare", load: () => import("./compare.ts") },
  edit: { label: "Edit", load: () => import("./editor.ts") },
  measured: { label: "Measured", load: () => import("./measured.ts") },
  apply: { label: "Apply", load: () => import("./apply.ts") },
};
type Tab = keyof typeof TABS;

class Results extends LitElement {
  static override properties = { session: ALWAYS, ranked: {}, compact: {}, said: {}, expanded: { state: true } };
  declare session: Session;
  declare ranked: Ranked;
  declare compact: boolean;
  /** The warnings that are on show elsewhere. */
  declare said: string[];
  declare expanded?: boolean;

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
    const { problem, metrics, target } = this.ranked.result;
    const tabs: Tab[] = problem === "layout" ? ["graph", "compare"] : ["compare"];
    // A TpuGraphs file of layouts has no source that a tile or an option could go into.
    if (problem === "tile" || isChip(target) || !this.ranked.inspection.format.startsWith("tpugraphs"))
      tabs.push("edit");
    return [...tabs, ...(metrics ? (["measured"] as const) : []), "apply"];
  }

  get tab(): Tab {
    const tabs = this.#tabs;
    return tabs.find((tab) => tab === this.session.settings.tab) ?? tabs[0] ?? "compare";
  }

  async #focusTab(): Promise<void> {
    await this.updateComplete;
    this.renderRoot.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus({ preventScroll: true });
  }

  #editBanner(): TemplateResult | typeof nothing {
    const { selection, editError, store } = this.session;
    const { place, edit } = selection;
    const { ranking, total } = this.ranked.result;
    const original = ranking[place - 1];
    const discard = (): void => {
      store.ask(discardingEdits);
      void this.#focusTab();
    };
    const banner = (content: TemplateResult): TemplateResult =>
      html`<div class="edit row"><div class="grow">${content}</div><button class="link" @click=${discard}>Discard the edit</button></div>`;
    if (editError) return banner(failure(editError));
    if (!edit || !original) return nothing;
    const [before, after] = formatScorePair(original.score, edit.score);
    const tone = before === after ? "" : edit.score < original.score ? "good" : "bad";
    return banner(html`<p>
      Your edit of ${original.name}:
      rank ${formatCount(place)} → <b class=${tone}>${edit.rank > total ? "last" : formatCount(edit.rank)}</b>,
      score ${before} → <b class=${tone}>${after}</b>
    </p>`);
  }

  #tabList(): TemplateResult {
    const tabs = this.#tabs;
    const open = (tab: Tab): void => {
      this.session.configure({ tab });
      this.renderRoot.querySelector<HTMLElement>(`#${tab}`)?.focus();
    };
    const onKey = ({ key }: KeyboardEvent): void => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) open(tabs.at((tabs.indexOf(this.tab) + step) % tabs.length) ?? this.tab);
    };
    return html`<div role="tablist" aria-label="About the selected config" @keydown=${onKey}>
      ${tabs.map(
        (tab) => html`<button
          id="${tab}-tab" role="tab" aria-selected=${tab === this.tab} tabindex=${tab === this.tab ? 0 : -1}
          @click=${() => open(tab)}
        >${TABS[tab].label}</button>`,
      )}
    </div>`;
  }

  #panel(): unknown {
    if (this.#code.error)
      return html`<p class="bad missing" role="alert">This view could not be fetched. Reload the page.</p>`;
    const { ranked, session, tab } = this;
    const { selection, settings } = session;
    const { ranking } = ranked;
    // The graph stays while another tab is open, and so keeps its place.
    const graph = customElements.get("hlo-rank-graph") && this.#tabs.includes("graph");
    const others = {
      graph: nothing,
      compare: html`<hlo-rank-compare 
        .session=${session} .ranking=${ranking} .selection=${selection} .against=${settings.against}
      ></hlo-rank-compare>`,
      edit: html`<hlo-rank-editor .ranked=${ranked} .place=${selection.place} .edits=${session.store.state.edits}></hlo-rank-editor>`,
      measured: html`<hlo-rank-measured .result=${ranked.result} .place=${selection.place}></hlo-rank-measured>`,
      apply: html`<hlo-rank-apply
        .session=${session} .ranked=${ranked} .selection=${selection} .format=${settings.format}
      ></hlo-rank-apply>`,
    };
    return html`${
      graph
        ? html`<hlo-rank-graph
            ?hidden=${tab !== "graph"} .ranking=${ranking} .selection=${selection} .reveal=${session.revealed}
            .edits=${session.store.state.edits}
          ></hlo-rank-graph>`
        : nothing
    }${this.#code.value === tab ? others[tab] : nothing}`;
  }

  async #download({ detail: clicks }: MouseEvent, kind: "json" | "csv"): Promise<void> {
    // The second half of a double click was meant for the link that these buttons replace.
    if (clicks > 1) return;
    const { ranking, result, inspection } = this.ranked;
    try {
      // As in the command's JSON, configs that the user supplied are not repeated.
      const isWhole = result.source === "search" || (kind === "json" && result.source === "supplied");
      const rows = isWhole ? result.ranking : await ranking.rowsWithConfigs();
      const lines = await (kind === "csv" ? rankingCsv(rows) : rankingJson({ ...result, ranking: rows }));
      download(inspection.name, `ranking.${kind}`, lines);
    } catch (error) {
      this.session.refuse(error, "The ranking was not downloaded");
    }
  }

  #footer(): TemplateResult {
    const { result } = this.ranked;
    const expand = (): void => {
      this.expanded = true;
      void this.#focusTab();
    };
    const scale = result.problem === "layout" ? " relative to the default" : "";
    return html`<div class="footer row small">
      <p class="muted grow">A score is a predicted cost${scale}, not a time. Lower is better.</p>
      ${
        this.#brief
          ? html`<button class="link" @click=${expand}>Show details</button>`
          : html`<button aria-label="Download the ranking as JSON" @click=${(event: MouseEvent) => this.#download(event, "json")}>JSON</button>
              <button aria-label="Download the ranking as CSV" @click=${(event: MouseEvent) => this.#download(event, "csv")}>CSV</button>`
      }
    </div>`;
  }

  protected override render(): unknown {
    const { ranked } = this;
    const { selection } = this.session;
    const details = (): TemplateResult => html`<div class="card details">
      <div class="tabs">
        ${this.#tabList()}
        <p class="muted small clip">Showing <b>${nameOf(ranked.ranking, selection)}</b></p>
      </div>
      <div class="banner" role="status">${this.#editBanner()}</div>
      <div role="tabpanel" aria-labelledby="${this.tab}-tab">${this.#panel()}</div>
    </div>`;
    return keyed(
      ranked,
      html`<div class="stack">
        ${verdict(ranked, this.said)}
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
      .list, .details { display: flex; flex-direction: column; overflow: clip; }
      .list { height: var(--hlo-rank-height, auto); max-height: var(--hlo-rank-height, 340px); }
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
            .footer { flex-wrap: nowrap; padding: 8px 12px; border-top: 1px solid var(--_border); line-height: 1.3; }
      .footer button { flex: none; min-height: 28px; }
      .tabs { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 0 14px 0 4px; border-bottom: 1px solid var(--_border); }
      [role="tablist"] { display: flex; flex: none; flex-wrap: wrap; max-width: 100%; }
      [role="tab"] { height: 38px; border: 0; border-radius: 0; background: none; color: var(--_muted); font-weight: 600; outline-offset: -3px; }
      [role="tab"][aria-selected="true"] { color: var(--_accent); box-shadow: inset 0 -2px var(--_accent); }
      @container (max-width: 520px) {
        .tabs { padding: 0 2px; }
        .tabs > p { display: none; }
        [role="tablist"] { flex: 1; }
        [role="tab"] { flex: auto; padding: 0 3px; font-size: 12.5px; }
      }
      .banner { position: sticky; top: 0; z-index: 2; background: var(--_opaque); }
      .edit { padding: 6px 14px; background: var(--_tint); border-bottom: 1px solid var(--_border); }
      .edit .grow { flex-basis: 260px; }
      .missing { padding: 16px; }
    `,
  ];
}

customElements.define("hlo-rank-results", Results);
