// Tables that show their first rows, and all of them when asked.
import { css, html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import { formatCount } from "../text/format.ts";

const FIRST_ROWS = 8;
/** More at once would hold the main thread. */
const ROWS_PER_FRAME = 20;
/** Rows go in groups, and those out of sight are not laid out. */
const ROWS_PER_GROUP = 20;

export class LongTables {
  readonly #limits = new WeakMap<object, number>();
  readonly #redraw: () => void;

  constructor(redraw: () => void) {
    this.#redraw = redraw;
  }

  /** A row is drawn again only if it, or `version`, is another object. */
  table<Row>(
    title: string,
    headings: string[],
    rows: Row[],
    cells: (row: Row) => unknown[],
    version?: object,
  ): TemplateResult {
    if (rows.length === 0) return html``;
    const limit = this.#limits.get(rows) ?? FIRST_ROWS;
    const isOpen = limit > FIRST_ROWS;
    const toggle = (): void => {
      if (!this.#limits.delete(rows)) this.#grow(rows, FIRST_ROWS);
      this.#redraw();
    };
    const line = (row: Row): unknown =>
      guard([row, version], () => html`<tr>${cells(row).map((cell) => html`<td>${cell}</td>`)}</tr>`);
    const shown = rows.slice(0, limit);
    const groups = Array.from({ length: Math.ceil(shown.length / ROWS_PER_GROUP) }, (_, at) =>
      shown.slice(at * ROWS_PER_GROUP, (at + 1) * ROWS_PER_GROUP),
    );
    return html`<section class="long">
      <table>
        <caption>${title}</caption>
        <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
        ${groups.map((group) => html`<tbody>${group.map(line)}</tbody>`)}
      </table>
      ${
        rows.length > FIRST_ROWS
          ? html`<button class="link small" @click=${toggle}>${isOpen ? "Show fewer" : `Show all ${formatCount(rows.length)}`}</button>`
          : nothing
      }
    </section>`;
  }

  #grow(rows: unknown[], from: number): void {
    const limit = from + ROWS_PER_FRAME;
    this.#limits.set(rows, limit);
    if (limit >= rows.length) return;
    requestAnimationFrame(() => {
      if (this.#limits.get(rows) !== limit) return;
      this.#grow(rows, limit);
      this.#redraw();
    });
  }
}

export const longTableStyles = css`
  /* A true table is laid out whole at every change, which for a thousand rows holds the main thread. */
  .long :is(table, caption, thead, tbody) { display: block; }
  .long tbody + tbody { content-visibility: auto; contain-intrinsic-block-size: auto 700px; overflow-clip-margin: 4px; }
  .long tr { display: flex; align-items: center; border-bottom: 1px solid var(--_border); }
  .long table { font-size: 13px; font-variant-numeric: tabular-nums; }
  .long caption { padding-bottom: 2px; text-align: left; font-size: 14px; font-weight: 700; }
  .long :is(th, td) { flex: 1 1 0; min-width: 0; padding: 3px 0 3px 8px; text-align: right; }
  .long th { color: var(--_muted); font-size: 12.5px; }
  .long :is(th, td):first-child { flex: none; width: 48%; padding-left: 0; text-align: left; }
  .long button.mono { font: 12.5px var(--_mono); }
  @container (max-width: 520px) {
    /* A row's name takes a line, and its figures the next. */
    .long tr { flex-wrap: wrap; column-gap: 8px; padding: 3px 0; }
    .long table tr :is(th, td) { min-width: 48px; padding: 0; }
    .long table tr :is(th, td):first-child { width: 100%; }
  }
`;
