// The answer at a glance: time, memory, the best config and the findings.
import { css, html, nothing, type TemplateResult } from "lit";
import type { Evidence, Finding, Report } from "../../../wasm/src/report-types.ts";
import { formatBytes, formatPercent, formatTime, shorten } from "../text/format.ts";
import { foldedWarnings } from "../views/parts.ts";
import type { Best, Context, Links } from "./context.ts";
import { detailView } from "./detail.ts";
import { boundLegend, evidenceBadge, meter } from "./pieces.ts";
import { BOUNDS } from "./roofline.ts";

const TOP_FINDINGS = 3;

function figure(name: string, title: string, evidence: Evidence | null, value: unknown, rest: unknown): TemplateResult {
  return html`<section class="card figure ${name}">
    <div class="row title"><h3 class="muted">${title}</h3>${evidenceBadge(evidence)}</div>
    <p class="value">${value}</p>
    ${rest}
  </section>`;
}

const jump = ({ links }: Context, part: Parameters<Links["jump"]>[0], label: string): unknown =>
  links ? html`<button class="link small" @click=${() => links.jump(part)}>${label} ↓</button>` : nothing;

function timeFigure(report: Report, context: Context): unknown {
  const { time_us: total, wall_time_us: wall, predicted_time_us: predicted, instructions } = report;
  if (total === null) return nothing;
  const shares = BOUNDS.map((bound) => ({
    kind: `bound-${bound}`,
    bound,
    share: instructions.reduce((sum, each) => sum + (each.bound === bound ? (each.time_us ?? 0) : 0), 0) / (total || 1),
  }));
  const [most] = instructions;
  const facts = [
    most?.time_us && `${formatPercent(most.time_us / total)} is in ${shorten(most.name, 60)}.`,
    report.copied_bytes && `Copies write ${formatBytes(report.copied_bytes)}.`,
    wall && wall > 1.02 * total && `${formatTime(wall)} with the gaps.`,
    report.time_evidence === "compiled" &&
      `It is the compiler's estimate${predicted ? `, with ${formatPercent(predicted / total)} predicted` : ""}.`,
  ];
  return figure(
    "time",
    report.device ? `Time on one ${report.device}` : "Time",
    report.time_evidence,
    formatTime(total),
    html`${shares.some(({ share }) => share > 0) ? meter(shares) : nothing}
      ${boundLegend(shares.map(({ bound, share }) => (share > 0 ? bound : null)))}
      <p class="muted small">${facts.filter(Boolean).join(" ")}</p>
      ${jump(context, "kernels", "By instruction")}`,
  );
}

function memoryFigure({ memory }: Report, context: Context): unknown {
  const { peak_bytes: peak, capacity_bytes: capacity, fits, buffers, space } = memory;
  if (peak === null && fits === null) return nothing;
  const [largest] = buffers;
  const padding =
    largest?.bytes && largest.padded_bytes > 1.05 * largest.bytes ? `, padded from ${formatBytes(largest.bytes)}` : "";
  return figure(
    "memory",
    space === "hbm" ? "Peak memory" : `Peak memory in ${space}`,
    memory.evidence,
    html`${peak === null ? nothing : formatBytes(peak)}
      ${capacity ? html`<span class="muted">of ${formatBytes(capacity)}</span>` : nothing}
      ${fits === null ? nothing : html`<b class=${fits ? "good" : "bad"}>${fits ? "It fits" : "It does not fit"}</b>`}`,
    html`${peak && capacity ? meter([{ share: peak / capacity }], fits === false) : nothing}
      ${
        largest
          ? html`<p class="muted small">
              The largest buffer is ${shorten(largest.name, 60)}: ${formatBytes(largest.padded_bytes)}${padding}.
            </p>`
          : nothing
      }
      ${jump(context, "memory", "By buffer")}`,
  );
}

function bestFigure(best: Best | "searching" | undefined, context: Context): unknown {
  if (!best) return nothing;
  if (best === "searching")
    return figure("best", "Best config", null, html`<span class="muted">Searching…</span>`, nothing);
  return figure(
    "best",
    "Best config",
    "predicted",
    best.gain ? html`${best.gain} <span class="muted">less than the default's cost</span>` : "No clear gain",
    html`${best.changes.map((change) => html`<p class="small">${change}</p>`)}
      <p class="muted small">${best.detail}</p>
      ${jump(context, "ranking", "The ranking")}`,
  );
}

function findingView(finding: Finding, { time_us: total }: Report, context: Context): TemplateResult {
  const { text, advice, gain_us: time, gain_bytes: bytes, instruction: name } = finding;
  const gains = [time && total && `${formatTime(time)} (${formatPercent(time / total)})`, bytes && formatBytes(bytes)];
  const gain = gains.filter(Boolean).join(" and ");
  return html`<li>
    <div class="grow">
      <p>${text}</p>
      <p class="muted small">
        <b>Try:</b> ${advice}
        ${name ? html`<button class="link" aria-label="Show it: ${name}" @click=${() => context.choose({ name, section: "summary" })}>Show it</button>` : nothing}
      </p>
    </div>
    ${gain ? html`<p class="gain small"><b class="good">up to ${gain}</b> ${evidenceBadge("predicted")}</p>` : nothing}
  </li>`;
}

function findingsView(report: Report, context: Context): unknown {
  if (report.findings.length === 0) return nothing;
  const items = report.findings.map((finding) => findingView(finding, report, context));
  const rest = items.slice(TOP_FINDINGS);
  return html`<section class="card panel stack findings">
    <h3>Findings</h3>
    <ol>${items.slice(0, TOP_FINDINGS)}</ol>
    ${rest.length > 0 ? html`<details class="warnings"><summary class="small">${rest.length} more</summary><ol>${rest}</ol></details>` : nothing}
    ${detailView(report, "summary", context)}
  </section>`;
}

export function notesView({ caveat, warnings }: Report, context: Context): unknown {
  if (!caveat && warnings.length === 0) return nothing;
  return html`<div class="notes stack">
    ${foldedWarnings(warnings, context.reword)}${caveat ? html`<p class="muted small">${caveat}</p>` : nothing}
  </div>`;
}

export function summaryView(report: Report, best: Best | "searching" | undefined, context: Context): TemplateResult {
  return html`<div class="figures">${timeFigure(report, context)}${memoryFigure(report, context)}${bestFigure(best, context)}</div>
    ${notesView(report, context)}${findingsView(report, context)}`;
}

export const summaryStyles = css`
  .figures { display: flex; flex-wrap: wrap; gap: 12px; }
  .figures:not(:has(*)) { display: none; }
  .figure { flex: 1 1 260px; display: flex; flex-direction: column; gap: 6px; min-width: 0; padding: 12px 16px; }
  .figure.memory { flex-basis: 340px; }
  .figure.best { flex-basis: 360px; }
  .figure h3 { font-size: 13px; font-weight: 600; }
  .figure > button { align-self: start; margin-top: auto; }
  .value { font-size: 28px; font-weight: 700; line-height: 1.15; letter-spacing: -0.01em; }
  .value :is(span, b) { font-size: 15px; letter-spacing: 0; white-space: nowrap; }
  .value span { font-weight: 400; }
  .notes { gap: 4px; padding: 0 4px; }
  .findings { gap: 4px; }
  .findings ol { margin: 0; padding: 0; list-style: none; }
  .findings li { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 20px; padding: 7px 0; }
  .findings li + li { border-top: 1px solid var(--_border); }
  .findings li .grow { flex-basis: 420px; }
  .findings li p { margin: 0; }
`;
