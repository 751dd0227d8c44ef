// The charts of a report.
import { areaY, dot, line, plot, rect, ruleY, text } from "@observablehq/plot";
import type { ReportedMemory } from "../../../wasm/src/report-types.ts";
import { formatBytes, formatTime, plural, shorten } from "../text/format.ts";
import { onPick, tidied } from "./plots.ts";
import { BOUNDS, type Kernel, type Roofs } from "./roofline.ts";

interface Size {
  width: number;
  height: number;
}
type Pick = (instruction: string) => void;

/** Whole powers of ten around the values, and few enough to label. */
function decades(values: number[], most: number): { domain: number[]; ticks: number[] } {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.2));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.2));
  const stride = Math.ceil((high - low + 1) / most);
  const powers = Array.from({ length: high - low + 1 }, (_, step) => Number(`1e${low + step}`));
  return { domain: [10 ** low, 10 ** high], ticks: powers.filter((_, step) => step % stride === 0) };
}

const plainly = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export function roofline(kernels: Kernel[], { tflops, slope }: Roofs, size: Size, pick: Pick): Element {
  const ridge = tflops && slope ? [tflops / slope] : [];
  const roofAt = (intensity: number): number => Math.min(tflops ?? Infinity, intensity * (slope ?? Infinity));
  const x = decades([...kernels.map(({ intensity }) => intensity), ...ridge], size.width / 70);
  const y = decades(
    kernels.flatMap(({ rate, intensity }) => [rate, roofAt(intensity), tflops ?? rate]).filter(Number.isFinite),
    6,
  );
  const roof = [x.domain[0] ?? 1, ...ridge, x.domain[1] ?? 1].map((at) => [at, roofAt(at)]);
  const bounds = [...BOUNDS, null];
  const groups = bounds.map((bound) => kernels.filter((kernel) => kernel.bound === bound));
  const longest = Math.max(...kernels.map((kernel) => kernel.time));
  const chart = plot({
    ...size,
    marginLeft: 48,
    marginTop: 26,
    marginBottom: 38,
    grid: true,
    x: { type: "log", ...x, tickFormat: plainly, label: "FLOP per byte" },
    y: { type: "log", ...y, tickFormat: plainly, label: "TFLOP/s" },
    r: { type: "identity" },
    marks: [
      tflops || slope ? line(roof, { className: "roof", clip: true }) : null,
      ...groups.map((group, at) =>
        dot(group, {
          x: "intensity",
          y: "rate",
          r: ({ time }: Kernel) => 3 + 9 * Math.sqrt(time / longest),
          title: ({ name, time, rate }: Kernel) => `${name}: ${formatTime(time)}, ${plainly(rate)} TFLOP/s`,
          className: `dots-${bounds[at]}`,
        }),
      ),
    ],
  });
  for (const [at, bound] of bounds.entries()) {
    const marks = chart.querySelector(`.dots-${bound}`);
    marks?.classList.add("dots", `bound-${bound}`);
    onPick(marks, groups[at] ?? [], ({ name }) => pick(name));
  }
  return tidied(chart, `Roofline of ${plural(kernels.length, "instruction")}. The table beside it has the same.`);
}

export function memoryCurve({ curve, capacity_bytes: capacity }: ReportedMemory, size: Size, pick: Pick): Element {
  const steps = (curve ?? []).map((point, at) => ({ ...point, at }));
  const peak = steps.reduce((most, step) => (step.bytes > most.bytes ? step : most));
  const outline = [...steps, { ...steps.at(-1), at: steps.length }];
  // A limit far above the curve would flatten it.
  const limits = capacity && capacity < 2 * peak.bytes ? [capacity] : [];
  const top = 1.08 * Math.max(1, peak.bytes, ...limits);
  const tick = 2 ** Math.ceil(Math.log2(top / 6));
  const middle = { x: peak.at + 0.5, y: peak.bytes, className: "peak" };
  const side =
    peak.at < steps.length / 2 ? ({ textAnchor: "start", dx: 6 } as const) : ({ textAnchor: "end", dx: -6 } as const);
  const chart = plot({
    ...size,
    marginLeft: 58,
    marginRight: 8,
    marginBottom: 24,
    x: { domain: [0, steps.length], ticks: [], label: "From the program's start to its end", labelOffset: 18 },
    y: {
      domain: [0, top],
      ticks: Array.from({ length: Math.floor(top / tick) + 1 }, (_, at) => at * tick),
      tickFormat: (bytes: number) => formatBytes(bytes, 4),
      grid: true,
      label: null,
    },
    marks: [
      areaY(outline, { x: "at", y: "bytes", curve: "step-after", className: "area" }),
      line(outline, { x: "at", y: "bytes", curve: "step-after", className: "curve" }),
      ruleY(limits, { strokeDasharray: "5 3", className: "limit" }),
      text(limits, {
        y: Number,
        text: () => "capacity",
        frameAnchor: side.dx > 0 ? "right" : "left",
        dy: -8,
        className: "limit",
      }),
      dot([peak], { ...middle, r: 3.5 }),
      text([peak], {
        ...middle,
        ...side,
        dy: -10,
        text: () => `peak at ${shorten(peak.instruction, size.width / 22)}`,
      }),
      rect(steps, {
        x1: "at",
        x2: ({ at }) => at + 1,
        y1: 0,
        y2: top,
        title: ({ instruction, bytes }) => `${instruction}: ${formatBytes(bytes)}`,
        className: "steps",
      }),
    ],
  });
  onPick(chart.querySelector(".steps"), steps, ({ instruction }) => pick(instruction));
  return tidied(chart, `Memory over the program. It peaks at ${peak.instruction}, with ${formatBytes(peak.bytes)}.`);
}
