// Memory over the program, the buffers at its peak, and their padding.
import { css, html, nothing } from "lit";
import type { Report, ReportedBuffer } from "../../../wasm/src/report-types.ts";
import { formatBytes } from "../text/format.ts";
import type { Context } from "./context.ts";
import { detailView } from "./detail.ts";
import { chooser, evidenceBadge, placeOf } from "./pieces.ts";

const wasteOf = ({ bytes, padded_bytes }: ReportedBuffer): number => padded_bytes - (bytes ?? padded_bytes);

export function memoryView(report: Report, context: Context): unknown {
  const { memory } = report;
  const { buffers, peak_bytes: peak, capacity_bytes: capacity, fits, curve } = memory;
  if (peak === null && buffers.length === 0) return nothing;
  const { choose } = context;
  const totals = Object.entries({
    Peak: peak,
    Capacity: capacity,
    Arguments: memory.argument_bytes,
    Outputs: memory.output_bytes,
    "Of those, in a donated argument": memory.alias_bytes || null,
    Temporaries: memory.temp_bytes,
  }).flatMap(([name, bytes]) =>
    bytes === null ? [] : [html`<div><dt class="muted small">${name}</dt><dd>${formatBytes(bytes)}</dd></div>`],
  );
  const chart = (): unknown => html`<div class="stack">
    ${context.chart("memory", 270, (charts, width, height) =>
      charts.memoryCurve(memory, { width, height }, (name) => choose({ name, section: "memory" })),
    )}
    ${memory.evidence === "predicted" ? nothing : html`<p class="muted small">The curve is ${evidenceBadge("predicted")}</p>`}
  </div>`;
  const hasPadding = buffers.some((each) => wasteOf(each) > 0);
  // Until the reader chooses, the buffer with the most padding is drawn.
  const [buffer] = buffers
    .filter((each) => wasteOf(each) > 0.05 * each.padded_bytes)
    .sort((a, b) => wasteOf(b) - wasteOf(a));
  return html`<section class="card panel stack memory">
    <div class="row title">
      <h3>Memory${report.device ? ` on one ${report.device}` : ""}</h3>${evidenceBadge(memory.evidence)}
      ${fits === null ? nothing : html`<b class=${fits ? "good" : "bad"}>${fits ? "It fits" : "It does not fit"}</b>`}
    </div>
    <dl class="totals">${totals}</dl>
    <div class="columns">
      ${curve?.length ? chart() : nothing}
      ${context.tables.table(
        peak === null ? "Buffers" : "Buffers at the peak",
        ["Name", "Size", ...(hasPadding ? ["Unpadded"] : [])],
        buffers,
        (row) => [
          chooser(choose, { name: row.name, section: "memory", buffer: row }, row.kind, row.shape, placeOf(row)),
          formatBytes(row.padded_bytes),
          ...(hasPadding ? [row.bytes !== null && wasteOf(row) > 0 ? formatBytes(row.bytes) : ""] : []),
        ],
      )}
    </div>
    ${detailView(report, "memory", context, buffer && { name: buffer.name, section: "memory", buffer })}
  </section>`;
}

export const memoryStyles = css`
  .totals { display: flex; flex-wrap: wrap; gap: 6px 28px; margin: 0; }
  .totals dd { margin: 0; font-size: 16px; font-weight: 600; }
  @container (min-width: 521px) { .memory .long :is(th, td):first-child { width: 64%; } }
`;
