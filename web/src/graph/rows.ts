// Chooses each node's row, and the order within a row, in the manner of Sugiyama. A general layout library took over
// 100 ms of the main thread for the dense excerpts of a large program.

const ORDER_SWEEPS = 12;
const LOOSE_PER_ROW = 3;

export interface Link {
  from: number;
  to: number;
}

/** Sources first, but for the links that close a loop. */
function sourcesFirst(nodes: number[], links: Link[]): number[] {
  const [seen, order] = [new Set<number>(), [] as number[]];
  const visit = (node: number): void => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const { from, to } of links) if (to === node) visit(from);
    order.push(node);
  };
  nodes.toSorted((a, b) => b - a).forEach(visit);
  return order;
}

/** Each node's row, from 0, with the sources first. No link stays within a row, and links are kept short. */
export function rowsOf(nodes: number[], links: Link[]): Map<number, number> {
  const order = sourcesFirst(nodes, links);
  const rows = new Map<number, number>();
  const placed = order.map((node, at) => {
    const linked = links.flatMap(({ from, to }) => (from === node ? [to] : to === node ? [from] : []));
    const isAbove = (other: number): boolean => order.indexOf(other) < at;
    return { node, above: linked.filter(isAbove), below: linked.filter((other) => !isAbove(other)) };
  });
  const rowOf = (node: number): number => rows.get(node) ?? 0;
  for (const { node, above } of placed) rows.set(node, Math.max(-1, ...above.map(rowOf)) + 1);
  // A node with no more links above than below sinks to its nearest reader, as a weight does.
  for (const { node, above, below } of placed.toReversed()) {
    if (below.length > 0 && below.length >= above.length) rows.set(node, Math.min(...below.map(rowOf)) - 1);
  }
  // Nodes with no link go underneath, where they do not push the rest apart.
  const end = Math.max(...rows.values()) + 1;
  const loose = placed.filter(({ above, below }) => above.length + below.length === 0);
  for (const [at, { node }] of loose.entries()) rows.set(node, end + Math.floor(at / LOOSE_PER_ROW));
  const used = [...new Set(rows.values())].sort((a, b) => a - b);
  return new Map(order.map((node) => [node, used.indexOf(rowOf(node))]));
}

/** A node, or the place where an edge crosses a row. It is linked only to the rows just above and below. */
interface Ordered {
  x: number;
  y: number;
  linked: Ordered[];
}

function crossings(rows: Ordered[][]): number {
  let count = 0;
  for (const row of rows) {
    const ends: number[] = [];
    for (const { y, linked } of row) {
      const own = linked.filter((other) => other.y > y).map(({ x }) => x);
      for (const end of ends) for (const x of own) if (x < end) count++;
      ends.push(...own);
    }
  }
  return count;
}

/** Sorts each row by the mean place of its neighbours, down and up in turn. Gives the order with the fewest crossings. */
export function untangled<Slot extends Ordered>(rows: Slot[][]): Slot[][] {
  const number = (row: Slot[]): void => {
    for (const [at, slot] of row.entries()) slot.x = at - row.length / 2;
  };
  rows.forEach(number);
  let best = { rows: rows.map((row) => [...row]), count: crossings(rows) };
  for (let sweep = 0; sweep < ORDER_SWEEPS && best.count > 0; sweep++) {
    const isDown = sweep % 2 === 0;
    for (const row of isDown ? rows : rows.toReversed()) {
      for (const slot of row) {
        const settled = slot.linked.filter(({ y }) => y < slot.y === isDown);
        if (settled.length > 0) slot.x = settled.reduce((sum, { x }) => sum + x, 0) / settled.length;
      }
      number(row.sort((a, b) => a.x - b.x));
    }
    const count = crossings(rows);
    if (count < best.count) best = { rows: rows.map((row) => [...row]), count };
  }
  return best.rows;
}
