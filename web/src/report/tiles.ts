// A tensor's two most minor dimensions, drawn in the tiles that store them, so that padding is seen.
import { css, html, nothing, svg } from "lit";
import type { Stored } from "../../../wasm/src/report-types.ts";
import { formatCount } from "../text/format.ts";

const [WIDTH, HEIGHT] = [320, 96];
/** Of a longer row or column of tiles, the middle is left out. */
const MAX_TILES = 4;
const [GAP, BREAK] = [2, 14];

interface Axis {
  dimension?: number;
  size: number;
  tile: number;
}

/** The drawn tiles along an axis: where each starts, how long it is, and how much of that holds data. */
function spans({ size, tile }: Axis, room: number): { start: number; length: number; filled: number }[] {
  const count = Math.ceil(size / tile);
  const drawn = Math.min(count, MAX_TILES);
  const skip = count > drawn ? BREAK : 0;
  const length = (room - skip - GAP * (drawn - 1)) / drawn;
  return Array.from({ length: drawn }, (_, at) => {
    const isLast = at === drawn - 1;
    const share = isLast ? (size - (count - 1) * tile) / tile : 1;
    return { start: at * (length + GAP) + (isLast ? skip : 0), length, filled: Math.max(1, share * length) };
  });
}

function describe({ dimension, size, tile }: Axis, direction: string): string {
  if (dimension === undefined) return "";
  const padded = Math.ceil(size / tile) * tile;
  const fit = padded === size ? "fills its tiles" : `is padded to ${formatCount(padded)}`;
  return `${direction}, dimension ${dimension}: ${formatCount(size)} ${fit}.`;
}

export function tilesView(
  { shape, layout, tile }: Omit<Stored, "shape"> & { shape: string | null },
  pick: () => void,
): unknown {
  const dims = /^\w+\[([\d,]+)\]$/
    .exec(shape ?? "")?.[1]
    ?.split(",")
    .map(Number);
  if (!dims || !layout || !tile?.length || dims.includes(0)) return nothing;
  const [across, down] = [0, 1].map((place): Axis => {
    const dimension = layout[place];
    return { dimension, size: dims[dimension ?? -1] ?? 1, tile: tile.at(-1 - place) || 1 };
  }) as [Axis, Axis];
  const isFlat = down.tile === 1 && down.size === 1;
  const height = isFlat ? 24 : HEIGHT;
  const [columns, rows] = [spans(across, WIDTH), spans(down, height)];
  const cells = rows.flatMap((row) =>
    columns.map(
      (
        column,
      ) => svg`<rect class="padding" x=${column.start} y=${row.start} width=${column.length} height=${row.length} />
        <rect class="data" x=${column.start} y=${row.start} width=${column.filled} height=${row.filled} />`,
    ),
  );
  const isCut = ({ size, tile: step }: Axis): boolean => size > MAX_TILES * step;
  const [right, bottom] = [columns.at(-1)?.start ?? 0, rows.at(-1)?.start ?? 0];
  return html`<figure class="tiles">
    <svg viewBox="0 0 ${WIDTH} ${height}" aria-hidden="true" @click=${pick}>
      ${cells}
      ${isCut(across) ? svg`<path d="M${right - BREAK + 2} ${height / 2}h${BREAK - 4}" />` : nothing}
      ${isCut(down) ? svg`<path d="M${WIDTH / 2} ${bottom - BREAK + 2}v${BREAK - 4}" />` : nothing}
    </svg>
    <figcaption class="muted small">
      <span class="key data">data</span> <span class="key padding">padding</span> in tiles of ${tile.join("×")}.
      ${describe(across, "Across")} ${describe(down, "Down")}
    </figcaption>
  </figure>`;
}

export const tileStyles = css`
  .tiles { flex: 0 1 320px; min-width: 0; margin: 0; }
  .tiles svg { display: block; width: 100%; margin-bottom: 6px; cursor: pointer; }
  .tiles .data { --_bound: var(--_accent); fill: var(--_bound); }
  .tiles .padding { --_bound: color-mix(in srgb, var(--_bad) 30%, var(--_surface)); fill: var(--_bound); }
  .tiles path { stroke: var(--_muted); stroke-width: 2; stroke-dasharray: 2 2; }
  .tiles .key { margin-right: 4px; }
`;
