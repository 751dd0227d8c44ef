// <hlo-rank>: turns attributes, drops and pastes into requests, and shows the session's state.
import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import type { Backend, Input, NamedContent, RankResult, Target } from "../../wasm/src/types.ts";
import { type Request, Session, type Status } from "./state/session.ts";
import { fromInput, fromTransfer, fromUrl } from "./state/sources.ts";
import { base, tokens } from "./theme.ts";
import { type Messages, receive } from "./views/parts.ts";
import { announcement, statusStyles, statusView } from "./views/status.ts";
import "./views/results.ts";
import "./views/toolbar.ts";
import "./views/welcome.ts";

const REQUEST_ATTRIBUTES = ["src", "configs", "model", "module", "target", "backend"] as const;

const isTyping = (event: Event): boolean =>
  event.composedPath().some((node) => node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement);

export class HloRank extends LitElement {
  static override properties = {
    ...Object.fromEntries(REQUEST_ATTRIBUTES.map((name) => [name, {}])),
    samples: {},
    compact: { type: Boolean },
    fullpage: { type: Boolean },
    dragging: { state: true },
  };
  declare src?: string;
  declare configs?: string;
  declare model?: string;
  declare module?: string;
  declare target?: Target;
  declare backend?: Backend;
  declare samples?: string;
  declare compact: boolean;
  declare fullpage: boolean;
  declare dragging: boolean;

  readonly #session = new Session((status) => this.#onStatus(status));
  /** Whether the element has been in view, or been given a program: until then it fetches nothing. */
  #awake = false;
  #connection?: AbortController;

  constructor() {
    super();
    this.compact = false;
    this.fullpage = false;
  }

  get result(): RankResult | undefined {
    const { status } = this.#session;
    return status.kind === "ranked" ? status.result : undefined;
  }

  open(input: Input): void {
    this.#accept(fromInput(input));
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    this.#listen(signal);
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        if (!this.#awake) this.#wake(this.#program());
        else if (this.#session.status.kind === "empty") this.#session.retry();
      },
      { rootMargin: "200px" },
    );
    observer.observe(this);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#connection?.abort();
    // An element that is only being moved is back before this runs, and keeps its ranking.
    queueMicrotask(() => this.isConnected || this.#session.close());
  }

  #listen(signal: AbortSignal): void {
    const scope: GlobalEventHandlers = this.fullpage ? document : this;
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      this.dragging = event.type === "dragover";
      if (event.type === "drop") this.#accept(fromTransfer(event.dataTransfer));
    };
    const onPaste = (event: ClipboardEvent): void => {
      if (event.clipboardData && !isTyping(event)) this.#accept(fromTransfer(event.clipboardData));
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) scope.addEventListener(type, onDrag, { signal });
    scope.addEventListener("paste", onPaste, { signal });
  }

  #inline(type: string, name: string): NamedContent | undefined {
    const data = this.querySelector(`:scope > script[type="${type}"]`)?.textContent;
    return data ? { name, data } : undefined;
  }

  /** The program that the markup gives. */
  #program(): Partial<Request> {
    const file = this.src ? fromUrl(this.src) : this.#inline("text/plain", "Inline HLO");
    return { files: file ? [file] : [], module: this.module || undefined, ...this.#option("configs") };
  }

  #option(name: (typeof REQUEST_ATTRIBUTES)[number]): Partial<Request> {
    if (name === "src") return this.#program();
    const value = this[name] || undefined;
    if (name === "model") return { model: value ? fromUrl(value) : undefined };
    if (name !== "configs") return { [name]: value };
    return { configs: value ? fromUrl(value) : this.#inline("application/json", "Inline configs") };
  }

  #wake(program: Partial<Request>): void {
    this.#awake = true;
    this.#session.change({
      ...this.#option("model"),
      ...this.#option("target"),
      ...this.#option("backend"),
      ...program,
    });
  }

  #accept(files: Promise<NamedContent[]> | NamedContent[]): void {
    if (!this.#awake) this.#wake({});
    // After any pending change of attributes, so that the later of the two wins.
    void this.#session.accept(Promise.all([files, this.isConnected && this.updateComplete]).then(([all]) => all));
  }

  #onStatus(status: Status): void {
    this.requestUpdate();
    if (status.kind === "ranked") void this.#fire("ranked", status.result);
    if (status.kind === "failed") void this.#fire("rank-error", status.error);
  }

  async #fire(type: string, detail: unknown): Promise<void> {
    await this.updateComplete;
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  protected override willUpdate(changed: PropertyValues): void {
    const options = REQUEST_ATTRIBUTES.filter((name) => changed.has(name)).map((name) => this.#option(name));
    if (this.#awake && options.length > 0) this.#session.change(Object.assign({}, ...options));
  }

  #picked(kind: Messages["hlo-browse"], input: HTMLInputElement): void {
    const files = fromInput(Array.from(input.files ?? []));
    input.value = ""; // So that the same file, once changed, can be chosen again.
    if (files.length === 0) return;
    if (kind === "model") this.#session.change({ model: files[0], target: undefined });
    else if (kind === "configs") this.#session.change({ configs: files[0] });
    else this.#accept(files);
  }

  #picker(kind: Messages["hlo-browse"]): TemplateResult {
    return html`<input
      id=${kind} type="file" hidden ?multiple=${kind === "files"} ?webkitdirectory=${kind === "folder"}
      @change=${(event: Event) => this.#picked(kind, event.target as HTMLInputElement)}
    />`;
  }

  protected override render(): TemplateResult {
    const session = this.#session;
    const { status, request, inspection } = session;
    const waiting = !this.#awake && Boolean(this.#program().files?.length);
    const offerFiles = status.kind === "empty" || (status.kind !== "working" && (this.fullpage || !this.src));
    const browse = (kind: string): void => this.renderRoot.querySelector<HTMLElement>(`#${kind}`)?.click();
    return html`<div
      class="root stack ${this.dragging ? "dragging" : ""}"
      @hlo-request=${receive((changes: Partial<Request>) => session.change(changes))}
      @hlo-browse=${receive(browse)}
      @hlo-text=${receive((data: string) => this.#accept([{ name: "Pasted text", data }]))}
      @hlo-retry=${receive(() => session.retry())}
    >
      ${(["files", "folder", "configs", "model"] as const).map((kind) => this.#picker(kind))}
      <p class="unseen" role="status">${announcement(status)}</p>
      ${
        request.files.length > 0
          ? html`<hlo-rank-toolbar
              .request=${request} .inspection=${inspection} .result=${this.result} .compact=${this.compact}
              .closable=${this.fullpage}
            ></hlo-rank-toolbar>`
          : nothing
      }
      ${waiting ? html`<div class="card notice muted">This ranking loads when it comes into view.</div>` : statusView(session)}
      ${
        status.kind === "ranked"
          ? html`<hlo-rank-results .ranked=${status} .compact=${this.compact}></hlo-rank-results>`
          : offerFiles && !waiting
            ? html`<hlo-rank-welcome
                .request=${request} .samples=${this.#awake ? this.samples : undefined}
                .brief=${this.compact || status.kind !== "empty"}
              ></hlo-rank-welcome>`
            : nothing
      }
    </div>`;
  }

  static override styles = [
    tokens,
    base,
    statusStyles,
    css`
      .root {
        /* Inherited properties are the only way in for the page's styles. */
        all: initial;
        color-scheme: inherit;
        visibility: inherit;
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        gap: 12px;
        position: relative;
        container-type: inline-size;
        color: var(--_text);
        font: 14px / 1.45 var(--_font);
        overflow-wrap: anywhere;
      }
      .dragging::after {
        content: "Drop to open";
        position: absolute; inset: 0; z-index: 5; display: grid; place-items: center; pointer-events: none;
        border: 2px dashed var(--_accent); border-radius: var(--_radius);
        background: color-mix(in srgb, var(--_tint) 92%, transparent);
        color: var(--_accent); font-size: 22px; font-weight: 600;
      }
    `,
  ];
}

customElements.define("hlo-rank", HloRank);
