// Time by instruction: the roofline, the costliest instructions and the copies.
import { html, nothing } from "lit";
import type { Report, ReportedInstruction } from "../../../wasm/src/report-types.ts";
import { formatBytes, formatCount, formatPercent, formatTime } from "../text/format.ts";
import type { Context } from "./context.ts";
import { detailView } from "./detail.ts";
import { boundLabel, boundLegend, chooser, evidenceBadge, placeOf } from "./pieces.ts";
import { kernelsOf, roofsOf } from "./roofline.ts";

const timedLists = new WeakMap<Report, ReportedInstruction[]>();

export function kernelsView(report: Report, context: Context): unknown {
  const timed = timedLists.get(report) ?? report.instructions.filter(({ time_us }) => time_us);
  timedLists.set(report, timed);
  if (timed.length + report.copies.length === 0) return nothing;
  const { tables, choose } = context;
  const kernels = kernelsOf(timed);
  const roofs = roofsOf(timed);
  const roofline = (): unknown => html`<div class="stack">
    ${context.chart("roofline", 300, (charts, width, height) =>
      charts.roofline(kernels, roofs, { width, height }, (name) => choose({ name, section: "kernels" })),
    )}
    <p class="muted small">
      Each dot is an instruction that multiplies matrices, sized by its time.
      ${roofs.tflops || roofs.slope ? "The line is the most that the chip allows." : nothing}
    </p>
  </div>`;
  const instructions = tables.table("Instructions", ["Name", "Time", "Share", "Bound by"], timed, (row) => [
    chooser(
      choose,
      { name: row.name, section: "kernels" },
      row.shape,
      placeOf(row),
      row.modelled ? null : "not modelled",
    ),
    html`${formatTime(row.time_us ?? 0)} ${row.evidence === report.time_evidence ? nothing : evidenceBadge(row.evidence)}`,
    formatPercent((row.time_us ?? 0) / (report.time_us || 1)),
    boundLabel(row.bound),
  ]);
  return html`<section class="card panel stack kernels">
    <div class="row title">
      <h3>${timed.length > 0 ? "Time by instruction" : "Copies"}</h3>
      ${evidenceBadge(report.time_evidence ?? report.evidence)}${boundLegend(timed.map(({ bound }) => bound))}
    </div>
    <div class="columns">${kernels.length > 0 ? roofline() : nothing}${instructions}</div>
    ${detailView(report, "kernels", context)}
    ${tables.table("Copies", ["Name and cause", "Size", "Runs", "Time"], report.copies, (copy) => [
      chooser(choose, { name: copy.name, section: "kernels" }, copy.shape, copy.reason),
      formatBytes(copy.padded_bytes ?? copy.bytes),
      formatCount(copy.runs),
      copy.time_us === null ? (copy.fused ? "fused" : "") : formatTime(copy.time_us),
    ])}
  </section>`;
}
