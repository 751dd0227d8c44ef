// Spreads a large ranking over several engines. They share no memory, so each helper reads the input for itself.

import type { Handle } from "../engine/core.ts";
import type { Batch, Prepared, Range, RankSpec } from "../engine/engine.ts";
import type { Inspection, TaskOptions } from "../types.ts";
import type { Connection } from "./connection.ts";
import type { Link } from "./link.ts";

const MEGABYTE = 2 ** 20;
/** All the engines together should fit a tab, each with room for its states beside what it has read. */
const MEMORY_BUDGET = 1024 * MEGABYTE;
const STATE_MEMORY = 208 * MEGABYTE;

interface Member {
  connection: Connection;
  ranking: Handle;
}
interface Part {
  range: Range;
  text: Uint8Array | undefined;
  done: number;
}

async function engineCount(link: Link, primary: Connection, { mostWorkers }: Prepared): Promise<number> {
  const wanted = Math.min(link.workers, mostWorkers);
  if (wanted <= 1) return 1;
  const affordable = MEMORY_BUDGET / ((await primary.call("memoryBytes", undefined)) + STATE_MEMORY);
  return Math.max(1, Math.floor(Math.min(wanted, affordable)));
}

/** Of equal size, and as many for each engine. */
function rangesOf(total: number, engines: number, most: number): Range[] {
  const count = Math.min(total, engines * Math.ceil(total / most / engines));
  const bound = (index: number) => Math.floor((total * index) / count);
  return Array.from({ length: count }, (_, index) => [bound(index), bound(index + 1)]);
}

/** A helper that is slow to start finds no range left, and one that fails leaves its range to the others. */
class Crew {
  readonly #primary: Member;
  readonly #prepared: Prepared;
  readonly #task: TaskOptions;
  readonly #idle: Member[] = [];
  readonly #busy = new Set<Promise<unknown>>();
  #waiting: Part[] = [];
  #scores = new Float64Array();
  #width = 1;
  #done = 0;

  constructor(connection: Connection, prepared: Prepared, task: TaskOptions) {
    this.#primary = { connection, ranking: prepared.handle };
    this.#prepared = prepared;
    this.#task = task;
  }

  /** The helper takes a range, or waits for the next batch. */
  offer(helper: Member): void {
    const part = helper.connection.closed ? undefined : this.#waiting.pop();
    if (!part) return void this.#idle.push(helper);
    const work: Promise<unknown> = this.#score(helper, part)
      .catch(() => {
        this.#waiting.push(part);
        helper.connection.close();
      })
      .then(() => {
        this.#busy.delete(work);
        this.offer(helper);
      });
    this.#busy.add(work);
  }

  async finishAll(engines: number): Promise<void> {
    const { connection, ranking } = this.#primary;
    const next = () => connection.call("batch", { ranking }, this.#task);
    for (let batch = await next(); batch; batch = await next()) await this.#finish(batch, engines);
    // A search can end with some of its budget left.
    const { searching, total } = this.#prepared;
    if (searching) this.#task.onProgress?.({ stage: "searching", done: total, total });
  }

  async #finish({ size, before, width }: Batch, engines: number): Promise<void> {
    const { connection, ranking } = this.#primary;
    const parts: Part[] = [];
    for (const range of rangesOf(size, engines, this.#prepared.mostInRange)) {
      const text = this.#prepared.searching ? await connection.call("rangeText", { ranking, range }) : undefined;
      parts.push({ range, text, done: 0 });
    }
    [this.#waiting, this.#scores, this.#width, this.#done] = [parts, new Float64Array(size * width), width, before];
    for (const helper of this.#idle.splice(0)) this.offer(helper);
    while (parts.length > 0 || this.#busy.size > 0) {
      const part = parts.shift();
      await (part ? this.#score(this.#primary, { ...part, text: undefined }) : Promise.race(this.#busy));
    }
    await connection.call("adopt", { ranking, scores: this.#scores }, this.#task);
  }

  async #score({ connection, ranking }: Member, part: Part): Promise<void> {
    const { range, text } = part;
    const onProgress: TaskOptions["onProgress"] = ({ stage, done }) => {
      this.#done += Math.max(0, done - part.done);
      part.done = Math.max(done, part.done);
      this.#task.onProgress?.({ stage, done: this.#done, total: this.#prepared.total });
    };
    const args = { ranking, range, text, nodeCosts: this.#width > 1 };
    const scores = await connection.call("scoreRange", args, { ...this.#task, onProgress });
    this.#scores.set(scores, range[0] * this.#width);
  }
}

interface Work {
  /** Sets the ranking up on the primary engine, */
  prepare(): Promise<Prepared>;
  /** and on a helper, which has yet to read the input. */
  prepareOn(helper: Connection): Promise<Prepared>;
  /** Whether to start a helper at once, before it is known to be needed. */
  expectsHelp: boolean;
}

/** Such a program takes long to set up, and two of it fit the memory. Few configs are not worth a helper. */
export function expectsHelp({ instructions }: Inspection, { configs, model, budget }: RankSpec): boolean {
  const isLarge = instructions >= 8000 && instructions <= 100_000;
  return isLarge && !configs && !model && (budget ?? Infinity) >= 32;
}

/** Makes a ranking, and finishes it. */
export async function makeRanking(link: Link, primary: Connection, work: Work, task: TaskOptions): Promise<Handle> {
  const helpers: Connection[] = [];
  const members: Promise<Member | undefined>[] = [];
  const startHelper = () => {
    const started = (async () => {
      const connection = link.helper();
      helpers.push(connection);
      return { connection, ranking: (await work.prepareOn(connection)).handle };
    })();
    members.push(started.catch(() => undefined));
  };
  const stopHelpers = () => {
    for (const helper of helpers) helper.close();
  };
  let ranking: Handle | undefined;
  try {
    if (work.expectsHelp && link.workers > 1) startHelper();
    const prepared = await work.prepare();
    ranking = prepared.handle;
    const engines = await engineCount(link, primary, prepared);
    if (engines === 1) {
      stopHelpers();
      await primary.call("run", { ranking }, task);
      return ranking;
    }
    while (members.length + 1 < engines) startHelper();
    const crew = new Crew(primary, prepared, task);
    for (const member of members) void member.then((ready) => ready && crew.offer(ready));
    await crew.finishAll(engines);
    return ranking;
  } catch (error) {
    if (ranking !== undefined) primary.release(ranking);
    throw error;
  } finally {
    stopHelpers();
  }
}
