// Small pieces that several sections use.
import { css, html, nothing, type TemplateResult } from "lit";
import type { Bound, Evidence, Placed } from "../../../wasm/src/report-types.ts";
import { formatSource, shorten } from "../text/format.ts";
import type { Choice, Context } from "./context.ts";
import { BOUNDS } from "./roofline.ts";

const MEANINGS: Record<Evidence, string> = {
  predicted: "From the model",
  compiled: "From the compiler's output: sizes are facts, and times are its estimate",
  measured: "From a run on hardware",
};

export const evidenceBadge = (evidence: Evidence | null): unknown =>
  evidence ? html`<span class="badge evidence ${evidence}" title=${MEANINGS[evidence]}>${evidence}</span>` : nothing;

/** The file's name and line, or else the end of the scope. */
export function placeOf({ source, op_name }: Placed): string {
  if (source) return formatSource({ ...source, file: source.file.split("/").slice(-2).join("/") });
  return shorten(op_name?.split("/").slice(-2).join("/") ?? "", 60);
}

/** A name that shows its details when pressed, with some facts after it. */
export const chooser = (choose: Context["choose"], choice: Choice, ...facts: (string | null)[]): TemplateResult =>
  html`<button class="link mono" @click=${() => choose(choice)}>${shorten(choice.name, 80)}</button>
    <span class="muted small">${facts.filter(Boolean).join(" · ")}</span>`;

export const boundLabel = (bound: Bound | null): unknown =>
  bound ? html`<span class="key bound-${bound}"><span class="word">${bound}</span></span>` : nothing;

export function boundLegend(used: (Bound | null)[]): unknown {
  const bounds = BOUNDS.filter((bound) => used.includes(bound));
  return bounds.length > 0 ? html`<p class="legend muted small">Bound by ${bounds.map(boundLabel)}</p>` : nothing;
}

export const pieceStyles = css`
  .panel { padding: 14px 16px; gap: 10px; }
  .panel h3 { font-size: 15px; }
  .title { gap: 4px 8px; }
  .title .legend { margin-left: auto; }
  .columns { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px 28px; align-items: start; }
  @container (min-width: 860px) { .columns:has(> :nth-child(2)) { grid-template-columns: repeat(2, minmax(0, 1fr)); } }
  .evidence.compiled { border-color: var(--_accent); color: var(--_accent); }
  .evidence.measured { border-color: var(--_good); color: var(--_good); }
  .bound-arithmetic { --_bound: light-dark(#4269d0, #7d9cf5); }
  .bound-memory { --_bound: light-dark(#d99a06, #e0ae3a); }
  .bound-copying { --_bound: light-dark(#e0483a, #f07a6c); }
  .bound-communication { --_bound: light-dark(#2a9d8a, #52c4ae); }
  .long td > .link + span { margin-left: 2px; }
  @container (min-width: 521px) { .kernels .long :is(th, td):first-child { width: 56%; } }
  .legend { display: flex; flex-wrap: wrap; gap: 0 12px; }
  .key { white-space: nowrap; }
  .key::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 3px; background: var(--_bound); }
  .meter { display: flex; height: 8px; overflow: hidden; border-radius: 4px; background: color-mix(in srgb, var(--_text) 10%, transparent); }
  .meter i { flex: none; background: var(--_bound, var(--_accent)); }
  .meter.over { --_bound: var(--_bad); }
  @container (max-width: 520px) { .panel { padding: 12px; } }
`;

/** A bar of parts, each a share of the whole. */
export const meter = (parts: { share: number; kind?: string }[], isOver = false): TemplateResult =>
  html`<div class="meter ${isOver ? "over" : ""}" aria-hidden="true">
    ${parts.map(({ share, kind }) => html`<i class=${kind ?? ""} .style=${`width:${100 * Math.min(1, share)}%`}></i>`)}
  </div>`;
