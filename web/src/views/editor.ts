// The controls that change the selected config's arguments, options and tiles. The graph has those for its pins.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { live } from "lit/directives/live.js";
import { backendOf, isChip } from "../../../wasm/src/chips.ts";
import { TILE_PARTS } from "../../../wasm/src/configs.ts";
import type { Config, GraphNode, Layout } from "../../../wasm/src/types.ts";
import type { Ranked } from "../state/answers.ts";
import { type Edit, type EntryEdit, editing } from "../state/request.ts";
import { defaultGraphOf, withEdits } from "../state/selection.ts";
import { base } from "../theme.ts";
import { layoutMenu } from "./layout-menu.ts";
import { LongTables, longTableStyles } from "./long-table.ts";
import { failure, send } from "./parts.ts";

const SIZES = { pattern: "[\\d\\s,x×]*", title: "Whole numbers, such as 16, 4" };
const NUMBER = { pattern: "\\s*\\d*\\s*", title: "A whole number" };

const elementsOf = ({ argument }: GraphNode): number => argument?.dims.reduce((count, size) => count * size, 1) ?? 0;

/** Its value is not `live`, as an answer that comes while the reader types would wipe the text. */
function textBox(label: string, text: string, form: typeof SIZES, change: (text: string) => void): TemplateResult {
  const onChange = ({ target }: Event): void => {
    if ((target as HTMLInputElement).reportValidity()) change((target as HTMLInputElement).value.trim());
  };
  return html`<input
    class="mono" aria-label=${label} placeholder="auto" pattern=${form.pattern} title=${form.title} spellcheck="false"
    .value=${text} @change=${onChange}
  />`;
}

const sizesBox = (label: string, sizes: number[] | undefined, change: (sizes?: number[]) => void): TemplateResult =>
  textBox(label, sizes?.join(", ") ?? "", SIZES, (text) => change(text.match(/\d+/g)?.map(Number)));

class Editor extends LitElement {
  static override properties = { ranked: {}, place: {}, edits: {} };
  declare ranked: Ranked;
  declare place: number;
  declare edits: Edit[];

  readonly #long = new LongTables(() => this.requestUpdate());
  #edited?: { original: Config; edits: Edit[]; config: Config };

  readonly #original = new Task(this, {
    args: () => [this.ranked, this.place] as const,
    task: ([{ ranking }, place]) => ranking.config(place),
  });

  /** What the target lets one change, the weightiest first. */
  readonly #subjects = new Task(this, {
    args: () => [this.ranked] as const,
    task: async ([{ ranking, result, unscored }]) => {
      if (result.problem === "tile") return undefined;
      const [{ nodes }, options] = await Promise.all([defaultGraphOf(ranking), unscored.options()]);
      const takesTiles = backendOf(result.target) === "tpu";
      return {
        options,
        parameters: nodes
          .filter(({ argument }) => isChip(result.target) && argument && argument.dims.length > 1)
          .sort((a, b) => elementsOf(b) - elementsOf(a) || (a.argument?.number ?? 0) - (b.argument?.number ?? 0)),
        products: nodes
          .filter(({ configurable, opcode }) => takesTiles && configurable && opcode !== "reshape")
          .sort((a, b) => b.cost - a.cost),
      };
    },
  });

  /** It does not wait for the engine, so one edit can build on the one before. */
  get #config(): Config | undefined {
    const [original, edits] = [this.#original.value, this.edits];
    if (original && (original !== this.#edited?.original || edits !== this.#edited.edits)) {
      this.#edited = { original, edits, config: withEdits(original, edits) };
    }
    return this.#edited?.config;
  }

  #edit(field: EntryEdit["field"], key: string, value: unknown): void {
    send(this, "hlo-change", editing({ field, key, value }));
  }

  #kernelTile({ tile }: Config): TemplateResult {
    const field = (part: (typeof TILE_PARTS)[number]): TemplateResult => html`<label class="field">
      <b>The ${part} tile</b>${sizesBox(`The ${part} tile`, tile?.[part], (sizes) => this.#edit("tile", part, sizes))}
    </label>`;
    return html`<p class="muted">Change a tile's sizes to see the rank move.</p>${TILE_PARTS.map(field)}`;
  }

  #argumentTable(config: Config, parameters: GraphNode[]): unknown {
    if (parameters.length === 0) return nothing;
    const cells = ({ id, op_name, shape, argument }: GraphNode): unknown[] => {
      const key = String(argument?.number);
      const choose = (layout: Layout): void => this.#edit("arguments", key, layout ?? undefined);
      return [
        html`<code>${op_name ?? id}</code> <span class="muted small">argument ${key} · ${shape}</span>`,
        layoutMenu(`Layout of argument ${key}`, argument?.dims ?? [], config.arguments?.[key] ?? null, choose),
      ];
    };
    return html`<div>
      ${this.#long.table("Arguments", ["Name", "Layout"], parameters, cells, config)}
      <p class="muted small">Change how an argument is stored to see the rank move.</p>
    </div>`;
  }

  #option(name: string, current: string | number | undefined, tried: (string | number)[]): unknown[] {
    const choose = (value: unknown): void => this.#edit("options", name, value);
    if (typeof (current ?? tried[0]) === "number") {
      return [
        html`<code>${name}</code> <span class="muted small">${tried.length > 0 ? `try ${tried.join(" or ")}` : ""}</span>`,
        textBox(name, String(current ?? ""), NUMBER, (text) => choose(text ? Number(text) : undefined)),
      ];
    }
    const values = [...new Set([undefined, ...tried, current])];
    const onChange = ({ target }: Event): void => choose(values[(target as HTMLSelectElement).selectedIndex]);
    return [
      html`<code>${name}</code>`,
      html`<select aria-label=${name} @change=${onChange}>
        ${values.map((value) => html`<option .selected=${live(value === current)}>${value === "" ? "none" : (value ?? "auto")}</option>`)}
      </select>`,
    ];
  }

  #optionTable(config: Config, choices: Map<string, (string | number)[]>): unknown {
    const names = [...new Set([...choices.keys(), ...Object.keys(this.#original.value?.options ?? {})])];
    if (names.length === 0) return nothing;
    const cells = (name: string): unknown[] =>
      this.#option(name, config.options?.[name] ?? undefined, choices.get(name) ?? []);
    return html`<div>
      ${this.#long.table("Compiler options", ["Name", "Value"], names, cells, config)}
      <p class="muted small">An option leaves the score as it is. Take it from Apply, and time it with <code>hlorank verify</code>.</p>
    </div>`;
  }

  #tileTable(config: Config, products: GraphNode[]): unknown {
    if (products.length === 0) return nothing;
    const cells = ({ id, shape }: GraphNode): unknown[] => {
      const box = (part: "kernel" | "output"): TemplateResult =>
        sizesBox(`The ${part} tile of ${id}`, config.tiles?.[id]?.[part], (sizes) => {
          const tile = { ...this.#config?.tiles?.[id], [part]: sizes };
          this.#edit("tiles", id, tile.kernel || tile.output ? tile : undefined);
        });
      return [html`<code>${id}</code> <span class="muted small">${shape}</span>`, box("kernel"), box("output")];
    };
    return html`<div>
      ${this.#long.table("Forced tiles", ["Product", "Kernel", "Output"], products, cells, config)}
      <p class="muted small">
        Bounds such as <code>16, 4</code> count registers of 8 by 128. A tile leaves the score as it is: only a TPU can time it, and the
        compiler silently drops one that does not fit.
      </p>
    </div>`;
  }

  #controls(config: Config): unknown {
    if (this.ranked.result.problem === "tile") return this.#kernelTile(config);
    if (!this.#subjects.value) return html`<p class="muted">Loading…</p>`;
    const { parameters, options, products } = this.#subjects.value;
    const tables = [
      this.#argumentTable(config, parameters),
      this.#optionTable(config, options),
      this.#tileTable(config, products),
    ];
    return tables.every((table) => table === nothing)
      ? html`<p class="muted">This program has no argument, option or tile to set for this target.</p>`
      : tables;
  }

  protected override render(): TemplateResult {
    const error = this.#original.error ?? this.#subjects.error;
    if (error) return failure(error);
    const config = this.#config;
    return html`<div class="stack">${config ? keyed(this.place, this.#controls(config)) : nothing}</div>`;
  }

  static override styles = [
    base,
    longTableStyles,
    css`
      :host { padding: 14px; container-type: inline-size; }
      .stack { gap: 16px; }
      .field { display: grid; gap: 2px; max-width: 360px; }
      .long :is(select, input) { width: 100%; }
      .long tr th:not(:first-child) { text-align: left; }
      .long + p { margin-top: 4px; }
      @container (max-width: 520px) { .long th:first-child { display: none; } }
      input:invalid { border-color: var(--_bad); }
    `,
  ];
}

customElements.define("hlo-rank-editor", Editor);
