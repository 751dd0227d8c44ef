// Versions of a program side by side, and what changed from the first.
import { css, html, nothing, type TemplateResult } from "lit";
import { formatLayout } from "../../../wasm/src/configs.ts";
import type { Change, ChangedSide, Diff, RankedVersion } from "../../../wasm/src/report-types.ts";
import { formatBytes, formatPercent, formatTime } from "../text/format.ts";
import { foldedWarnings } from "../views/parts.ts";
import type { Context } from "./context.ts";
import { evidenceBadge, meter, placeOf } from "./pieces.ts";

function headlineOf([best, next]: RankedVersion[]): string {
  if (!best?.time_us || !next?.time_us) return "These versions have no times to compare";
  if (best.time_evidence !== next.time_evidence) return "These times are of different kinds, so compare them with care";
  if (next.tie) return `${best.file} and ${next.file} are too close to tell apart`;
  const verb =
    best.time_evidence === "measured"
      ? "took"
      : best.time_evidence === "compiled"
        ? "is estimated to take"
        : "is predicted to take";
  return `${best.file} ${verb} ${formatPercent(1 - best.time_us / next.time_us)} less time than ${next.file}`;
}

const signed = (delta: number | null, format: (size: number) => string): unknown =>
  delta
    ? html`<span class=${delta < 0 ? "good" : "bad"}>${delta < 0 ? "−" : "+"}${format(Math.abs(delta))}</span>`
    : nothing;

function versionView(version: RankedVersion, all: RankedVersion[]): TemplateResult {
  const first = all.find(({ index }) => index === 0);
  const bar = (
    label: string,
    field: "time_us" | "peak_bytes",
    format: (size: number) => string,
    note: unknown,
  ): unknown => {
    const [own, base] = [version[field], first?.[field]];
    if (own === null) return html`<p class="muted small">${label}: unknown</p>`;
    const most = Math.max(...all.map((each) => each[field] ?? 0)) || 1;
    return html`<div>
      <p><span class="muted small">${label}</span> <b>${format(own)}</b> ${signed(base ? own / base - 1 : null, formatPercent)} ${note}</p>
      ${meter([{ share: own / most }], field === "peak_bytes" && version.fits === false)}
    </div>`;
  };
  const misfit = version.fits === false ? html`<b class="bad small">does not fit</b>` : nothing;
  // Of a compiled version, a diff does not say whether the peak is the compiler's own.
  const peakEvidence = version.evidence === "predicted" ? evidenceBadge("predicted") : nothing;
  return html`<li>
    <p><b>${version.file}</b> <span class="muted small">${[version.device, version.index === 0 && "the baseline"].filter(Boolean).join(" · ")}</span></p>
    ${bar("Time", "time_us", formatTime, evidenceBadge(version.time_evidence))}
    ${bar("Peak memory", "peak_bytes", formatBytes, html`${peakEvidence} ${misfit}`)}
  </li>`;
}

const sideOf = ({ shape, layout, count }: ChangedSide): string =>
  `${count > 1 ? `${count} × ` : ""}${shape}${layout?.length ? formatLayout(layout) : ""}`;

function changeView(change: Change, isOneOfMany: boolean): TemplateResult {
  const { before, after, kind, file } = change;
  const sides = [...new Set([before, after].flatMap((side) => (side ? [sideOf(side)] : [])))].join(" → ");
  const facts = [sides, placeOf(change), isOneOfMany && file].filter(Boolean).join(" · ");
  return html`<span class="badge">${kind}</span> <code>${(after ?? before)?.name}</code> <span class="muted small">· ${facts}</span>`;
}

export function diffView({ ranking, changes, warnings }: Diff, context: Context): TemplateResult {
  return html`<section class="card panel stack diff">
    <h3>${headlineOf(ranking)}.</h3>
    <ol class="versions">${ranking.map((version) => versionView(version, ranking))}</ol>
    ${foldedWarnings(warnings, context.reword)}
    ${changes.length === 0 ? html`<p class="muted">No instruction changed.</p>` : nothing}
    ${context.tables.table("What changed from the baseline", ["Instruction", "Time", "Size"], changes, (change) => [
      changeView(change, ranking.length > 2),
      signed(change.delta_us, formatTime),
      signed(change.delta_bytes, formatBytes),
    ])}
  </section>`;
}

export const diffStyles = css`
  .diff h3 { font-size: 17px; }
  .versions { display: grid; gap: 10px; margin: 0 0 4px; padding: 0; list-style: none; }
  .versions li { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px 24px; align-items: end; }
  .versions .meter { margin-top: 3px; }
  @container (min-width: 700px) {
    .versions li { grid-template-columns: minmax(0, 1fr) repeat(2, minmax(250px, 1fr)); }
    .diff .long :is(th, td):first-child { width: 76%; }
  }
`;
