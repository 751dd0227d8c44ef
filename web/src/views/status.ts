// Progress, a cancelled run and errors.
import { css, html, nothing, type TemplateResult } from "lit";
import type { ErrorCode, Progress } from "../../../wasm/src/types.ts";
import type { Session, Status } from "../state/session.ts";
import { formatPercent, plural } from "../text/format.ts";

const STAGES: Record<Progress["stage"], string> = {
  reading: "Reading the program",
  searching: "Searching for candidates",
  scoring: "Scoring configs",
};

const HEADINGS: Record<string, string> = {
  "invalid-input": "This file could not be read",
  "unsupported-format": "hlorank does not read this format",
  "invalid-config": "These configs cannot be used",
  "invalid-model": "This model cannot be used",
  "limit-exceeded": "This input is too large",
  "out-of-memory": "The tab ran out of memory",
  "engine-failure": "The engine stopped",
} satisfies Partial<Record<ErrorCode, string>>;

/** For screen readers. Errors announce themselves. */
export function announcement(status: Status): string {
  if (status.kind === "ranked") return `Ranked ${plural(status.result.total, "config")}.`;
  return status.kind === "working" ? "Ranking." : status.kind === "cancelled" ? "Cancelled." : "";
}

function working(session: Session, progress: Progress | undefined): TemplateResult {
  const label = progress ? STAGES[progress.stage] : "Loading";
  const fraction = progress?.done && progress.total > 0 ? Math.min(1, progress.done / progress.total) : undefined;
  return html`<div class="card notice working">
    <p><b>${label}…</b> <span class="muted">${fraction === undefined ? "" : formatPercent(fraction)}</span></p>
    <progress aria-label=${label} value=${fraction ?? nothing}></progress>
    <button @click=${() => session.cancel()}>Cancel</button>
  </div>`;
}

function failed(session: Session, error: Error & { code?: string }): TemplateResult {
  const { files, configs, model, backend } = session.request;
  const { code = "" } = error;
  const fileIsAtFault = code === "invalid-input" || code === "unsupported-format";
  const button = (label: string, act: () => void): TemplateResult => html`<button @click=${act}>${label}</button>`;
  // After its first line, a message may quote the file and point at a column.
  const [cause, ...quoted] = error.message.split("\n");
  const retryLabel = code === "invalid-model" ? "Use the shipped model" : "Try again";
  return html`<div class="card notice failed stack" role="alert">
    <h2 class="bad">${HEADINGS[code] ?? "That did not work"}</h2>
    <p>${cause}</p>
    ${quoted.length > 0 ? html`<pre tabindex="0">${quoted.join("\n")}</pre>` : nothing}
    <div class="row">
      ${files.length > 0 && !fileIsAtFault && code !== "invalid-config" ? button(retryLabel, () => session.retry()) : nothing}
      ${configs && !fileIsAtFault ? button("Rank without these configs", () => session.change({ configs: undefined })) : nothing}
      ${model && !fileIsAtFault ? button("Use the shipped model", () => session.change({ model: undefined })) : nothing}
      ${backend === "onnx" && !fileIsAtFault ? button("Use the built-in back end", () => session.change({ backend: "native" })) : nothing}
    </div>
  </div>`;
}

export function statusView(session: Session): TemplateResult | typeof nothing {
  const { status } = session;
  if (status.kind === "working") return working(session, status.progress);
  if (status.kind === "failed") return failed(session, status.error);
  if (status.kind !== "cancelled") return nothing;
  return html`<div class="card notice row">
    <b class="grow">Cancelled.</b><button @click=${() => session.retry()}>Rank again</button>
  </div>`;
}

export const statusStyles = css`
  .notice { padding: 16px 18px; }
  .notice h2 { font-size: 16px; }
  .working { display: grid; gap: 14px; place-content: center; justify-items: center; min-height: 240px; }
  progress { width: min(360px, 70cqw); accent-color: var(--_accent); }
  .failed { gap: 8px; border-color: var(--_bad); }
  .failed .row:not(:has(button)) { display: none; }
`;
