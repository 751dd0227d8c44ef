// Draws sections of a report, a diff or a ranking. It defines no element, so any number of copies can share a page.
import { css, html, nothing, render } from "lit";
import type { Diff, Report } from "../../../wasm/src/report-types.ts";
import type { RankResult } from "../../../wasm/src/types.ts";
import { LongTables, longTableStyles } from "../views/long-table.ts";
import { ChartSlots } from "./chart-slots.ts";
import type { Best, Charts, Choice, Context, Links, Section } from "./context.ts";
import { detailStyles, wantedFor } from "./detail.ts";
import { diffStyles, diffView } from "./diff.ts";
import { kernelsView } from "./kernels.ts";
import { memoryStyles, memoryView } from "./memory.ts";
import { pieceStyles } from "./pieces.ts";
import { rankingView } from "./ranking.ts";
import { scopesStyles, scopesView } from "./scopes.ts";
import { notesView, summaryStyles, summaryView } from "./summary.ts";
import { tileStyles } from "./tiles.ts";

export type Answer = Report | Diff | RankResult;

export interface Content {
  answer: Answer;
  sections: Section[];
  best?: Best | "searching";
  links?: Links;
  hasGraph?: boolean;
  reword?: (warning: string) => string;
}

function sectionView(section: Section, { answer, best }: Content, context: Context): unknown {
  if ("changes" in answer) return diffView(answer, context);
  if ("model" in answer) return rankingView(answer, context);
  if (section === "summary") return summaryView(answer, best, context);
  if (section === "notes") return notesView(answer, context);
  if (section === "scopes") return scopesView(answer, context);
  return section === "kernels" ? kernelsView(answer, context) : memoryView(answer, context);
}

export class Board {
  readonly #container = document.createElement("div");
  readonly #tables = new LongTables(() => this.#draw());
  readonly #slots: ChartSlots;
  readonly #host: Element | undefined;
  #content?: Content;
  #chosen?: Choice;
  #scope?: number;

  constructor(parent: ShadowRoot | HTMLElement, loadCharts: () => Promise<Charts>) {
    this.#container.className = "board stack";
    this.#host = "host" in parent ? parent.host : undefined;
    this.#slots = new ChartSlots(this.#container, loadCharts);
    parent.append(this.#container);
  }

  show(content: Content): void {
    const before = this.#content;
    this.#content = content;
    if (before?.answer !== content.answer) this.#chosen = this.#scope = undefined;
    const isSame = (["answer", "best", "links", "hasGraph"] as const).every((name) => before?.[name] === content[name]);
    if (!isSame || String(before?.sections) !== String(content.sections)) this.#draw();
  }

  /** While it is out of the document. */
  pause(): void {
    this.#slots.stop();
  }

  resume(): void {
    this.#slots.watch();
  }

  readonly #choose = (chosen: Choice | undefined): void => {
    const { answer, links, hasGraph } = this.#content as Content;
    this.#chosen = chosen;
    if (chosen && hasGraph) links?.reveal(wantedFor(answer as Report, chosen));
    this.#draw();
  };

  #draw(): void {
    const content = this.#content;
    if (!content) return;
    const context: Context = {
      tables: this.#tables,
      links: content.links,
      hasGraph: content.hasGraph,
      reword: content.reword ?? String,
      chosen: this.#chosen,
      choose: this.#choose,
      scope: this.#scope,
      zoom: (scope) => {
        this.#scope = scope;
        this.#draw();
      },
      chart: (name, height, draw) => this.#slots.slot(name, content.answer, height, draw),
    };
    render(
      html`${content.sections.map((section) => sectionView(section, content, context) ?? nothing)}`,
      this.#container,
    );
    this.#host?.toggleAttribute("empty", this.#container.childElementCount === 0);
    this.#slots.watch();
  }
}

export const boardStyles = [
  longTableStyles,
  pieceStyles,
  summaryStyles,
  scopesStyles,
  memoryStyles,
  tileStyles,
  detailStyles,
  diffStyles,
  css`
    .chart svg { display: block; color: var(--_muted); font: 11.5px var(--_font); overflow: visible; }
    .chart .pick { cursor: pointer; }
    .chart .roof path { stroke: var(--_text); }
    .chart .dots circle { fill: var(--_bound, var(--_muted)); fill-opacity: 0.75; stroke: none; }
    .chart .area path { fill: var(--_accent); fill-opacity: 0.16; }
    .chart .curve path { stroke: var(--_accent); }
    .chart .peak * { fill: var(--_text); stroke: none; }
    .chart .limit { color: var(--_bad); }
    .chart .steps rect { fill: var(--_accent); fill-opacity: 0; }
    .chart .steps rect:hover { fill-opacity: 0.35; }
  `,
];
