// The instruction or buffer that the reader has chosen in a picture or a table.
import { css, html, nothing } from "lit";
import { formatLayout } from "../../../wasm/src/configs.ts";
import type { Report, ReportedBuffer, ReportedInstruction } from "../../../wasm/src/report-types.ts";
import { formatBytes, formatCount, formatPercent, formatSource, formatTime } from "../text/format.ts";
import type { Choice, Context, Section, Wanted } from "./context.ts";
import { tilesView } from "./tiles.ts";

function lookUp(
  report: Report,
  { name, buffer }: Choice,
): [ReportedInstruction | undefined, ReportedBuffer | undefined] {
  const isIt = (each: { name: string }): boolean => each.name === name;
  return [report.instructions.find(isIt), buffer ?? report.memory.buffers.find(isIt)];
}

/** The graph has no copies or fusions, so their ends and their parts stand in for them. */
export function wantedFor(report: Report, choice: Choice): Wanted {
  const { name } = choice;
  const [instruction, buffer] = lookUp(report, choice);
  const copy = report.copies.find((each) => each.name === name);
  const parts = report.instructions.filter(({ fused_into }) => fused_into === name).slice(0, 20);
  const near = [copy?.from, copy?.to, instruction?.fused_into, ...parts.map((part) => part.name)];
  return { names: [name, ...near.flatMap((each) => each ?? [])], source: (instruction ?? buffer)?.source };
}

/** `standIn` is shown until something is chosen in this section. */
export function detailView(report: Report, section: Section, context: Context, standIn?: Choice): unknown {
  const choice = context.chosen?.section === section ? context.chosen : standIn;
  if (!choice) return nothing;
  const [instruction, buffer] = lookUp(report, choice);
  const stored = choice.buffer ?? instruction ?? buffer;
  const { time_us: time, roofline_us: least, bound, evidence, runs = 1 } = instruction ?? {};
  const isPadded = stored?.bytes && stored.padded_bytes && stored.padded_bytes > stored.bytes;
  const facts = Object.entries({
    Shape:
      stored?.shape && html`<code>${stored.shape}${stored.layout?.length ? formatLayout(stored.layout) : ""}</code>`,
    Size: isPadded
      ? `${formatBytes(stored.padded_bytes ?? 0)}, padded from ${formatBytes(stored.bytes ?? 0)}`
      : stored && formatBytes(stored.padded_bytes ?? stored.bytes ?? 0),
    Time: time && `${formatTime(time)}${runs > 1 ? ` in ${formatCount(runs)} runs` : ""}, ${evidence}`,
    "Bound by":
      time && bound && `${bound}${least && least <= time ? `, at ${formatPercent(least / time)} of the peak` : ""}`,
    "Fused into": instruction?.fused_into,
    Source: stored?.source && html`<code>${formatSource(stored.source)}</code>`,
    Scope: stored?.op_name,
  }).filter(([, value]) => value);
  const showInGraph = (): void => context.links?.reveal({ ...wantedFor(report, choice), focus: true });
  return html`<div class="detail" role="status">
    <div class="grow">
      <div class="row">
        <h4 class="mono">${choice.name}</h4>
        ${choice === standIn ? html`<span class="muted small">has the most padding</span>` : nothing}
        ${context.hasGraph ? html`<button class="link small" @click=${showInGraph}>Show in the graph</button>` : nothing}
      </div>
      <dl class="small">${facts.map(([name, value]) => html`<dt class="muted">${name}</dt><dd>${value}</dd>`)}</dl>
    </div>
    ${stored ? tilesView(stored, () => context.choose({ ...choice })) : nothing}
  </div>`;
}

export const detailStyles = css`
  .detail { display: flex; flex-wrap: wrap; gap: 10px 24px; padding: 10px 14px; border-radius: 8px; background: var(--_sunken); }
  .detail > .grow { flex-basis: 300px; }
  .detail h4 { margin: 0; font-size: 13.5px; }
  .detail dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 2px 12px; margin: 4px 0 0; }
  .detail dd { margin: 0; }
`;
