// Two configs side by side: where they differ, and why the model scores them apart.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { formatLayout } from "../../../wasm/src/configs.ts";
import type { Explanation, Ranking, SourceLocation } from "../../../wasm/src/types.ts";
import { configOf, explanationOf, nameOf, nodesOf, pickOf, type Selection, settle } from "../state/selection.ts";
import type { Session } from "../state/session.ts";
import { formatBytes, formatCost, formatCount, formatScore, formatSource } from "../text/format.ts";
import { byImportance, type Difference, differences } from "../text/layouts.ts";
import { base } from "../theme.ts";
import { LongTables, longTableStyles } from "./long-table.ts";
import { failure, warningList } from "./parts.ts";

interface Comparison {
  ours: string;
  theirs: string;
  explanation: Explanation;
  differing: Difference[];
}

class Compare extends LitElement {
  static override properties = { session: {}, ranking: {}, selection: {}, against: {} };
  declare session: Session;
  declare ranking: Ranking;
  declare selection: Selection;
  /** A place in the ranking; the compiler's default if absent. */
  declare against?: number;

  readonly #long = new LongTables(() => this.requestUpdate());

  readonly #comparison = new Task(this, {
    args: () => [this.ranking, this.selection, this.against] as const,
    task: async ([ranking, selection, against], { signal }): Promise<Comparison> => {
      await settle(signal);
      const place = against ?? ranking.result.default_rank;
      const [explanation, nodes, ours, theirs] = await Promise.all([
        against ? ranking.explain(pickOf(selection), against) : explanationOf(ranking, pickOf(selection)),
        nodesOf(ranking, pickOf(selection)),
        configOf(ranking, selection),
        place === null ? {} : ranking.config(place),
      ]);
      return {
        ours: nameOf(ranking, selection),
        theirs: explanation.against.name,
        explanation,
        differing: byImportance(differences(ours, theirs, nodes), explanation),
      };
    },
  });

  #chooseAgainst(event: Event): void {
    const input = event.target as HTMLInputElement;
    if (input.reportValidity()) this.session.configure({ against: input.value ? input.valueAsNumber : undefined });
  }

  #instruction(id: string, detail = "", source?: SourceLocation): TemplateResult {
    const name =
      this.ranking.result.problem === "layout"
        ? html`<button class="link mono" title="Show in the graph" @click=${() => this.session.reveal({ names: [id], source, focus: true })}>${id}</button>`
        : html`<code>${id}</code>`;
    return html`${name} <span class="muted small">${[detail, source && formatSource(source)].filter(Boolean).join(" · ")}</span>`;
  }

  #tables({ ours, theirs, explanation, differing }: Comparison): TemplateResult {
    const isLayout = this.ranking.result.problem === "layout";
    return html`
      ${differing.length === 0 ? html`<p>These two are the same. Select another row of the ranking, or compare with another rank.</p>` : nothing}
      ${this.#long.table(
        isLayout ? "Layouts that differ" : "Tiles that differ",
        ["Tensor", ours, theirs],
        differing,
        (row) => [
          row.instruction ? this.#instruction(row.instruction, row.tensor) : row.tensor,
          html`<code>${row.ours}</code>`,
          html`<code>${row.theirs}</code>`,
        ],
      )}
      ${
        isLayout && differing.length > 0
          ? html`<p class="muted small">A layout lists dimensions from minor to major, as HLO does. Where the ranking names only the first few, the rest follow in descending order. With auto, the compiler chooses.</p>`
          : nothing
      }
      ${this.#long.table(
        "Where the predicted cost changes",
        ["Instruction", ours, theirs],
        explanation.instructions,
        (row) => [
          this.#instruction(row.instruction, row.shape, row.source),
          html`<span class=${row.cost < row.against_cost ? "good" : "bad"}>
          ${row.cost < row.against_cost ? "↓" : "↑"} ${formatCost(row.cost)}
        </span>`,
          formatCost(row.against_cost),
        ],
      )}
      ${this.#long.table(`Copies expected under ${ours}`, ["Where", "Layout", "Size"], explanation.copies, (copy) => [
        html`${copy.from === copy.to ? "at" : html`${this.#instruction(copy.from)} →`} ${this.#instruction(copy.to, copy.shape, copy.source)}
          ${copy.added ? html`<span class="badge warm">added</span>` : nothing}`,
        html`<code>${formatLayout(copy.from_layout)} → ${formatLayout(copy.to_layout)}</code>`,
        `${formatBytes(copy.bytes)}${copy.executions > 1 ? ` × ${formatCount(copy.executions)}` : ""}`,
      ])}
      ${this.#long.table(
        `Padding under ${ours}`,
        ["Tensor", "Layout", "Size, then padded"],
        explanation.padding,
        (row) => [
          this.#instruction(row.instruction, `${row.tensor} ${row.shape}`, row.source),
          html`<code>${formatLayout(row.layout)}</code>`,
          `${formatBytes(row.bytes)} → ${formatBytes(row.padded_bytes)}`,
        ],
      )}
      ${warningList(explanation.warnings.filter((warning) => !this.ranking.result.warnings.includes(warning)))}
    `;
  }

  protected override render(): TemplateResult {
    const { value, error } = this.#comparison;
    const side = (name?: string, score?: number): TemplateResult =>
      html`<p class="figure"><b class="clip">${name ?? "…"}</b><span>${score === undefined ? "" : formatScore(score)}</span></p>`;
    return html`<div class="stack">
      <div class="sides">
        <div class="card"><p class="muted small label">Selected</p>${side(value?.ours, value?.explanation.config.score)}</div>
        <div class="card">
          <label class="muted small label">Against rank
            <input type="number" min="1" max=${this.ranking.result.total} placeholder="default"
              .value=${String(this.against ?? "")} @change=${this.#chooseAgainst} />
          </label>
          ${side(value?.theirs, value?.explanation.against.score)}
        </div>
      </div>
      ${error ? failure(error) : value ? this.#tables(value) : nothing}
    </div>`;
  }

  static override styles = [
    base,
    longTableStyles,
    css`
      :host { container-type: inline-size; padding: 14px; font-variant-numeric: tabular-nums; }
      .stack { gap: 16px; }
      section + p { margin-top: -10px; }
      .sides { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 10px; }
      .sides .card { display: grid; grid-template-columns: minmax(0, 1fr); align-content: space-between; padding: 8px 12px; background: var(--_sunken); }
      .label { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; min-height: 28px; }
      input { width: 86px; min-height: 26px; padding: 0 6px; color: var(--_text); }
      .figure { display: flex; justify-content: space-between; gap: 8px; margin-top: 2px; font-size: 16px; white-space: nowrap; }
    `,
  ];
}

customElements.define("hlo-rank-compare", Compare);
