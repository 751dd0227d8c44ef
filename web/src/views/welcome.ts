// The empty page: what this is, the ways in, the samples, and how to get HLO.
import { Task } from "@lit/task";
import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { openingSample } from "../state/request.ts";
import type { Session } from "../state/session.ts";
import { loadSamples, type Sample } from "../state/sources.ts";
import { messageOf } from "../text/format.ts";
import { base } from "../theme.ts";
import { ALWAYS, segments, send } from "./parts.ts";
import { tagStyles, targetControl } from "./target.ts";

const FRAMEWORKS = { jax: "JAX", torch: "PyTorch/XLA", tensorflow: "TensorFlow", dump: "Any XLA job" };
type Framework = keyof typeof FRAMEWORKS;

const RECIPES: Record<Framework, string> = {
  jax: `lowered = jax.jit(f).lower(*args)
text = lowered.as_text(dialect="hlo", debug_info=True)
open("model.hlo", "w").write(text)`,
  torch: `output = model(inputs)  # on the XLA device, before the step is synced
text = torch_xla._XLAC._get_xla_tensors_hlo([output])
open("model.hlo", "w").write(text)`,
  tensorflow: `compiled = tf.function(f, jit_compile=True)
text = compiled.experimental_get_compiler_ir(*args)(stage="hlo")
open("model.hlo", "w").write(text)`,
  dump: `XLA_FLAGS=--xla_dump_to=dump python train.py
# Then drop the whole folder here, and choose a module.`,
};

class Welcome extends LitElement {
  static override properties = {
    session: ALWAYS,
    samples: {},
    brief: {},
    framework: { state: true },
    pasting: { state: true },
  };
  declare session: Session;
  declare samples?: string;
  /** Only the ways in, with no introduction. */
  declare brief: boolean;
  declare framework?: Framework;
  declare pasting?: boolean;

  readonly #samples = new Task(this, {
    args: () => [this.samples] as const,
    task: async ([url], { signal }): Promise<Sample[]> => (url ? loadSamples(url, signal) : []),
  });

  /** Pasted text that could not be read comes back, to be put right. */
  get #failedText(): string | undefined {
    const { request, answers } = this.session;
    return answers.error && request.files.length === 1 && !request.files[0]?.authored
      ? request.files[0]?.text
      : undefined;
  }

  get #isPasting(): boolean {
    return this.pasting ?? this.#failedText !== undefined;
  }

  async #togglePasting(): Promise<void> {
    this.pasting = !this.#isPasting;
    await this.updateComplete;
    this.renderRoot.querySelector("textarea")?.focus();
  }

  #dropZone(): TemplateResult {
    const { request, store } = this.session;
    const rankText = (): void => send(this, "hlo-text", this.renderRoot.querySelector("textarea")?.value ?? "");
    return html`<div class="zone card">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5M12 11v6M9.5 14.5 12 17l2.5-2.5" />
      </svg>
      <p class="invite">Drop a program, a dump folder or a profile here</p>
      <div class="row">
        <button class="primary" @click=${() => send(this, "hlo-browse", "files")}>Choose files…</button>
        <button @click=${() => send(this, "hlo-browse", "folder")}>Choose a folder…</button>
        <button aria-expanded=${this.#isPasting} @click=${this.#togglePasting}>Paste text</button>
      </div>
      ${
        this.#isPasting
          ? html`<textarea class="mono" aria-label="HLO text" rows="8" spellcheck="false" placeholder="HloModule …" .value=${this.#failedText ?? ""}></textarea>
              <button class="primary" @click=${rankText}>Rank this text</button>`
          : nothing
      }
      <p class="muted small">
        HLO, StableHLO, an out-of-memory message or TpuGraphs files. Drop two versions to compare them. Add a <code>.configs.json</code> to rank your own configs, or a
        <code>.hlorank</code> to use your own model.
      </p>
      ${
        request.files.length > 0
          ? nothing
          : html`<div class="row">
              <span class="muted">Rank ${request.model ? "with" : "for"}</span>
              ${targetControl(this.session)}
              ${store.canUndo ? html`<button class="link" @click=${() => store.undo()}>Undo</button>` : nothing}
              ${store.canRedo ? html`<button class="link" @click=${() => store.redo()}>Redo</button>` : nothing}
            </div>`
      }
    </div>`;
  }

  #sample(sample: Sample): TemplateResult {
    return html`<button class="sample card" @click=${() => send(this, "hlo-change", openingSample(sample))}>
      <b>${sample.title}</b><span class="muted small">${sample.description}</span>
    </button>`;
  }

  #recipes(): TemplateResult {
    const framework = this.framework ?? "jax";
    return html`<section class="stack">
      <div class="row">
        <h3 class="grow">Get HLO from</h3>
        ${segments("Framework", FRAMEWORKS, framework, (chosen) => {
          this.framework = chosen;
        })}
      </div>
      <pre tabindex="0">${RECIPES[framework]}</pre>
    </section>`;
  }

  protected override render(): TemplateResult {
    const introduction = html`<div class="introduction">
      <h2>Where do your TPU's time and memory go?</h2>
      <p class="muted">
        A learned cost model forecasts what XLA will make of your program, and ranks its layouts or tile sizes, so that
        you time only the best few. It all runs in your browser: nothing is uploaded.
      </p>
    </div>`;
    const samples = this.#samples.render({
      complete: (list) =>
        list.length > 0
          ? html`<section class="stack">
              <h3>Or try a sample</h3>
              <div class="samples">${list.map((sample) => this.#sample(sample))}</div>
            </section>`
          : nothing,
      error: (error) => html`<p class="muted small">The samples are missing. ${messageOf(error)}</p>`,
    });
    return html`<div class="welcome stack ${this.brief ? "brief" : ""}">
      ${this.brief ? nothing : introduction} ${this.#dropZone()} ${samples} ${this.brief ? nothing : this.#recipes()}
    </div>`;
  }

  static override styles = [
    base,
    tagStyles,
    css`
      .welcome { gap: 24px; max-width: 820px; margin: 0 auto; }
      .brief { max-width: none; }
      .introduction { padding-top: clamp(8px, 3cqw, 28px); text-align: center; }
      h2 { font-size: clamp(24px, 5cqw, 34px); line-height: 1.2; letter-spacing: -0.02em; }
      .introduction p { max-width: 640px; margin: 10px auto 0; font-size: 16px; }
      .zone {
        display: grid; gap: 12px; justify-items: center; padding: 26px 16px 22px; text-align: center;
        border: 2px dashed color-mix(in srgb, var(--_accent) 40%, var(--_border));
      }
      .zone .row { justify-content: center; }
      .zone > p { max-width: 480px; }
      svg { width: 40px; fill: none; stroke: var(--_accent); stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round; }
      .invite { font-size: 17px; font-weight: 600; }
      textarea { width: 100%; padding: 10px; resize: vertical; white-space: pre; font: 12.5px var(--_mono); }
      section.stack { gap: 8px; }
      .samples { display: grid; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); gap: 10px; }
      .sample { display: grid; gap: 3px; align-content: start; padding: 12px 14px; text-align: left; }
      .sample b { color: var(--_accent); }
      .sample:hover { border-color: var(--_accent); }
      h3.grow { flex-basis: 110px; }
      section .segments button { padding: 0 9px; font-size: 12.5px; }
      @container (max-width: 400px) { section .segments { display: grid; grid-template-columns: 1fr 1fr; width: 100%; } }
      pre { min-height: 84px; background: var(--_surface); }
    `,
  ];
}

customElements.define("hlo-rank-welcome", Welcome);
