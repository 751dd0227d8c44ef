// Spreads a large ranking over several engines. They share no memory, so each helper reads the input for itself.

import type { Handle } from "../engine/core.ts";
import type { Prepared } from "../engine/engine.ts";
import type { TaskOptions } from "../types.ts";
import type { Connection } from "./connection.ts";
import type { Link } from "./link.ts";

/** Nodes times configs below which a ranking is over before a helper could start. */
const MIN_WORK = 4_000_000;
/** Fewer configs in a range would share too few states. */
const MIN_RANGE = 256;
const MAX_RANGE = 2048;
const MEGABYTE = 2 ** 20;
/** All the engines together should fit a tab, each with room for a plan beside what it has read. */
const MEMORY_BUDGET = 768 * MEGABYTE;
const PLAN_MEMORY = 128 * MEGABYTE;

type Range = [begin: number, end: number];

async function engineCount(link: Link, primary: Connection, { searching, nodes, total }: Prepared): Promise<number> {
  if (searching || link.workers === 1 || nodes * total < MIN_WORK) return 1;
  const affordable = MEMORY_BUDGET / ((await primary.call("memoryBytes", undefined)) + PLAN_MEMORY);
  return Math.max(1, Math.floor(Math.min(link.workers, affordable, total / MIN_RANGE)));
}

function rangesOf(total: number, engines: number): Range[] {
  const size = Math.min(MAX_RANGE, Math.ceil(total / engines));
  return Array.from({ length: Math.ceil(total / size) }, (_, i) => [i * size, Math.min(total, (i + 1) * size)]);
}

/**
 * Finishes a prepared ranking. A helper that is slow to start finds no range left, and one that fails leaves its range
 * to the primary engine.
 */
export async function finishRanking(
  link: Link,
  primary: Connection,
  prepared: Prepared,
  prepareOn: (helper: Connection) => Promise<Prepared>,
  task: TaskOptions,
): Promise<void> {
  const engines = await engineCount(link, primary, prepared);
  if (engines === 1) return primary.call("run", { ranking: prepared.handle }, task);

  const { total } = prepared;
  const waiting = rangesOf(total, engines);
  const logCosts = new Float64Array(total);
  const doneByRange = new Map<Range, number>();
  const busy = new Set<Promise<unknown>>();
  let done = 0;

  const score = async (connection: Connection, ranking: Handle, range: Range) => {
    const onProgress: TaskOptions["onProgress"] = (progress) => {
      const gained = Math.max(0, progress.done - (doneByRange.get(range) ?? 0));
      doneByRange.set(range, gained + (doneByRange.get(range) ?? 0));
      done += gained;
      task.onProgress?.({ stage: "scoring", done, total });
    };
    logCosts.set(await connection.call("scoreRange", { ranking, range }, { ...task, onProgress }), range[0]);
  };

  const helpers: Connection[] = [];
  const help = async () => {
    const helper = link.helper();
    helpers.push(helper);
    const { handle } = await prepareOn(helper);
    while (!helper.closed) {
      const range = waiting.pop();
      if (!range) return;
      const work = score(helper, handle, range).catch(() => {
        waiting.push(range);
        helper.close();
      });
      busy.add(work);
      await work;
      busy.delete(work);
    }
  };

  try {
    for (let count = 1; count < engines; count++) help().catch(() => {});
    while (waiting.length > 0 || busy.size > 0) {
      const range = waiting.shift();
      await (range ? score(primary, prepared.handle, range) : Promise.race(busy));
    }
  } finally {
    for (const helper of helpers) helper.close();
  }
  await primary.call("adopt", { ranking: prepared.handle, logCosts }, task);
}
