// The open program's name, and the settings that it is ranked with.
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { asking, choosingModule, closing, configsInUse, removing } from "../state/request.ts";
import type { Session } from "../state/session.ts";
import { titleOf } from "../state/sources.ts";
import { formatCount, plural } from "../text/format.ts";
import { base } from "../theme.ts";
import { tellingReport } from "./answer.ts";
import { ALWAYS, segments, send } from "./parts.ts";
import { tag, tagStyles, targetControl } from "./target.ts";

class Toolbar extends LitElement {
  static override properties = { session: ALWAYS, compact: {}, closable: {} };
  declare session: Session;
  declare compact: boolean;
  declare closable: boolean;

  #title(): TemplateResult {
    const { inspection, report, unranked } = this.session.answers;
    const facts =
      inspection?.instructions && !unranked
        ? `${inspection.name} · ${plural(inspection.instructions, "instruction")} · ${formatCount(inspection.configurable)} configurable`
        : report?.module;
    return html`<div class="title">
      <h2 class="clip">${titleOf(this.session.request.files)}</h2>
      <p class="muted small clip">${facts || "\u00a0"}</p>
    </div>`;
  }

  #modules(): TemplateResult | typeof nothing {
    const { answers, request, shown, store } = this.session;
    const modules = answers.inspection?.modules ?? [];
    if (modules.length < 2) return nothing;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const chosen = modules.some(({ id }) => id === request.module) ? request.module : shown.module;
    const labelled = modules.map(({ id, instructions, configurable }) => {
      const name = [answers.moduleFiles?.get(id), id].filter(Boolean).join(": ");
      return {
        id,
        label: `${name} (${plural(instructions, "instruction")}, ${formatCount(configurable)} configurable)`,
      };
    });
    labelled.sort((a, b) => compare(a.label, b.label));
    const choose = (event: Event): void =>
      store.ask(choosingModule((event.target as HTMLSelectElement).value, shown.module));
    return html`<select aria-label="Module" @change=${choose}>
      ${labelled.map(({ id, label }) => html`<option value=${id} .selected=${live(id === chosen)}>${label}</option>`)}
    </select>`;
  }

  #tags(): unknown[] {
    const { request, store, shown } = this.session;
    const configs = configsInUse(request);
    return [
      configs.length > 0 && tag("configs", titleOf(configs), () => store.ask(removing("configs", shown.target))),
      request.compare.length > 0 &&
        tag("comparison with", titleOf(request.compare.flat()), () => store.ask(asking({ compare: [] }))),
    ].filter(Boolean);
  }

  async #save(): Promise<void> {
    const { session } = this;
    const { ranked, diff } = session.answers;
    const answers = { ranked, diff, report: tellingReport(session) };
    try {
      await (await import("../text/saving.ts")).saveAsHtml(titleOf(session.request.files), answers);
    } catch (error) {
      session.refuse(error, "The page was not saved");
    }
  }

  #options(): TemplateResult {
    const { request, store } = this.session;
    const close = (event: Event): void => {
      const menu = event.currentTarget as HTMLDetailsElement;
      const isChoice = event.type === "click" && (event.target as Element).matches("button");
      const isEscape = event instanceof KeyboardEvent && event.key === "Escape";
      const hasLeft = event instanceof FocusEvent && !menu.contains(event.relatedTarget as Node | null);
      if (isChoice || isEscape) menu.querySelector("summary")?.focus();
      if (isChoice || isEscape || hasLeft) menu.open = false;
    };
    return html`<details @keydown=${close} @focusout=${close} @click=${close}>
      <summary>Options</summary>
      <div class="menu card stack" tabindex="-1">
        <button @click=${() => send(this, "hlo-browse", "folder")}>Open a dump folder…</button>
        <button @click=${() => send(this, "hlo-browse", "configs")}>Rank your own configs…</button>
        <button @click=${() => send(this, "hlo-browse", "model")}>Use your own model…</button>
        <div>
          <p class="small"><b>Back end</b></p>
          ${segments("Back end", { native: "Built-in", onnx: "ONNX Runtime" }, request.backend ?? "native", (backend) =>
            store.ask(asking({ backend })),
          )}
          <p class="muted small">Both run the same model. ONNX Runtime Web is a large download, made only if chosen.</p>
        </div>
      </div>
    </details>`;
  }

  #history(): TemplateResult | typeof nothing {
    const { store } = this.session;
    if (this.compact && !store.canUndo && !store.canRedo) return nothing;
    const arrow = html`<svg viewBox="0 0 16 16" aria-hidden="true"><path d="M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7" /></svg>`;
    return html`<div class="history">
      <button aria-label="Undo" title="Undo (Ctrl+Z)" aria-disabled=${!store.canUndo} @click=${() => store.undo()}>${arrow}</button>
      <button aria-label="Redo" title="Redo (Ctrl+Shift+Z)" aria-disabled=${!store.canRedo} @click=${() => store.redo()}>${arrow}</button>
    </div>`;
  }

  #actions(): TemplateResult {
    const { ranked, report, diff } = this.session.answers;
    return html`
      <button @click=${() => send(this, "hlo-browse", "files")}>Open…</button>
      <button @click=${() => send(this, "hlo-browse", "compare")}>Compare with…</button>
      <button ?disabled=${!(ranked ?? report ?? diff)} @click=${this.#save}>Save as HTML</button>
      ${this.#options()}`;
  }

  protected override render(): TemplateResult {
    const { session, compact } = this;
    return html`<div class="row">
      ${this.#title()} ${this.#modules()} ${compact ? nothing : this.#tags()} ${targetControl(session)}
      ${this.#history()} ${compact ? nothing : this.#actions()}
      ${this.closable ? html`<button @click=${() => session.store.ask(closing)}>Close</button>` : nothing}
    </div>`;
  }

  static override styles = [
    base,
    tagStyles,
    css`
      :host { position: relative; z-index: 3; }
      /* The name asks for its width, and the facts under it take what there is. */
      .title { flex: 1 1 auto; min-width: min(160px, 100%); }
      .title p { contain: inline-size; }
      h2 { font-size: 16px; line-height: 1.3; }
      select { max-width: min(100%, 190px); }
      .history { display: flex; }
      .history button { display: grid; place-items: center; padding: 0 8px; border-radius: 7px 0 0 7px; }
      .history button + button { margin-left: -1px; scale: -1 1; }
      .history svg { width: 16px; fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; }
      .history [aria-disabled="true"] { cursor: default; color: color-mix(in srgb, var(--_muted) 45%, transparent); }
      summary {
        display: flex; align-items: center; gap: 8px; min-height: 32px; padding: 0 12px; cursor: pointer;
        background: var(--_surface); border: 1px solid var(--_border); border-radius: 7px;
      }
      summary::-webkit-details-marker { display: none; }
      summary::after { content: ""; margin-top: 4px; border: 4px solid transparent; border-top-color: var(--_muted); }
      .menu {
        position: absolute; top: calc(100% + 4px); right: 0; width: 270px; gap: 8px; padding: 12px; outline: 0;
        background: var(--_opaque); box-shadow: 0 8px 28px #0003;
      }
      @container (max-width: 440px) {
        .row { gap: 6px; font-size: 13px; }
        .title { flex-basis: 100%; }
        .row > button, summary { padding: 0 8px; }
      }
      .menu > button { text-align: left; }
      .menu .segments { margin: 4px 0; }
    `,
  ];
}

customElements.define("hlo-rank-toolbar", Toolbar);
