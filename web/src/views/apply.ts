// The selected config in a form to take away.
import { Task, TaskStatus } from "@lit/task";
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import type { ApplyFormat } from "../../../wasm/src/types.ts";
import type { Ranked } from "../state/answers.ts";
import { applied, type Selection, settle } from "../state/selection.ts";
import type { Session } from "../state/session.ts";
import { download } from "../text/downloads.ts";
import { base } from "../theme.ts";
import { failure, segments, warningList } from "./parts.ts";

const PREVIEW_CHARACTERS = 20_000;
const LABELS = { jax: "JAX lines", hlo: "Pinned HLO", json: "Config JSON" };
const FORMATS: Record<ApplyFormat, { suffix: string; advice: string }> = {
  jax: { suffix: "layouts.py", advice: "Layout constraints to put into your JAX source." },
  hlo: { suffix: "pinned.hlo", advice: "The whole program, with each chosen layout pinned by a LayoutConstraint." },
  json: { suffix: "configs.json", advice: "A configs file, to rank again or to time with hlorank verify." },
};

class Apply extends LitElement {
  static override properties = { session: {}, ranked: {}, selection: {}, format: {}, copied: { state: true } };
  declare session: Session;
  declare ranked: Ranked;
  declare selection: Selection;
  declare format?: ApplyFormat;
  declare copied?: string;

  get #isTile(): boolean {
    return this.ranked.result.problem === "tile";
  }

  get #format(): ApplyFormat {
    return this.#isTile ? "json" : (this.format ?? "jax");
  }

  readonly #applied = new Task(this, {
    args: () => [this.ranked, this.selection, this.#format] as const,
    task: async ([ranked, selection, format], { signal }) => {
      await settle(signal);
      this.copied = undefined;
      return applied(ranked, selection, format);
    },
  });

  async #copy(text: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      this.copied = "Copied.";
    } catch {
      this.copied = "The browser refused to copy. Download it instead.";
    }
  }

  protected override render(): TemplateResult {
    const { value, error, status } = this.#applied;
    const { suffix, advice } = FORMATS[this.#format];
    const text = value?.text ?? "";
    const ready = status === TaskStatus.COMPLETE;
    const rest = text.length > PREVIEW_CHARACTERS ? "\n… The download has the rest." : "";
    const choose = (format: ApplyFormat): void => this.session.configure({ format });
    return html`
      <div class="row">
        ${this.#isTile ? nothing : segments("Format", LABELS, this.#format, choose)}
        <span class="grow muted small" role="status">${this.copied}</span>
        <button ?disabled=${!ready} @click=${() => this.#copy(text)}>Copy</button>
        <button class="primary" ?disabled=${!ready} @click=${() => download(this.ranked.inspection.name, suffix, text)}>Download</button>
      </div>
      <p class="muted small">
        ${this.#isTile ? "The tile of a compiled kernel cannot be set, so this ranking is advice." : `${advice} Time the result before you keep it.`}
      </p>
      ${warningList(value?.warnings.filter((warning) => !this.ranked.result.warnings.includes(warning)) ?? [])}
      ${error ? failure(error) : html`<pre tabindex="0" aria-busy=${!ready}>${text.slice(0, PREVIEW_CHARACTERS)}${rest}</pre>`}
    `;
  }

  static override styles = [
    base,
    css`
      :host { display: flex; flex-direction: column; gap: 10px; height: 100%; padding: 14px; box-sizing: border-box; }
      .segments button { padding: 0 10px; }
      @container (max-width: 400px) { .segments { width: 100%; } .segments button { padding: 0 4px; font-size: 12.5px; } }
      .grow { text-align: right; }
      pre { flex: 1 1 300px; min-height: 160px; height: 0; }
      pre[aria-busy="true"] { color: var(--_muted); }
    `,
  ];
}

customElements.define("hlo-rank-apply", Apply);
