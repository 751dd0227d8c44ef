import type { Handle } from "../engine/core.ts";
import type { Palette } from "../engine/engine.ts";
import type {
  Applied,
  ApplyFormat,
  Config,
  Explanation,
  GraphView,
  Pick,
  RankedConfig,
  Ranking,
  RankResult,
  Scored,
  TaskOptions,
} from "../types.ts";
import { checkChoice, toPick } from "./arguments.ts";
import type { Connection } from "./connection.ts";
import type { Link, Remote } from "./link.ts";
import { attachConfigs, withWarnings } from "./result.ts";

export const APPLY_FORMATS = ["hlo", "jax", "json"];

export class RankingClient implements Ranking {
  readonly #link: Link;
  readonly #remote: Remote;
  readonly #onDispose: () => void;
  readonly result: RankResult;

  constructor(link: Link, remote: Remote, result: RankResult, onDispose: () => void) {
    this.#link = link;
    this.#remote = remote;
    this.result = result;
    this.#onDispose = onDispose;
  }

  /** The result with each row's config, unless the user supplied them. */
  async fullResult(task: TaskOptions): Promise<RankResult> {
    const { result } = this;
    if (result.source === "supplied") return result;
    const top = result.ranking.length;
    attachConfigs(result.ranking, await this.#ask((engine, ranking) => engine.call("palette", { ranking, top }, task)));
    return result;
  }

  /** The rows' configs, not yet spelled out. */
  palette(): Promise<Palette> {
    return this.#ask((engine, ranking) => engine.call("palette", { ranking, top: this.result.ranking.length }));
  }

  /** A copy of the rows, each with its config wherever that came from. */
  async rowsWithConfigs(): Promise<RankedConfig[]> {
    const rows = this.result.ranking.map((row) => ({ ...row }));
    attachConfigs(rows, await this.#ask((engine, ranking) => engine.call("palette", { ranking, top: rows.length })));
    return rows;
  }

  async config(place: number): Promise<Config> {
    const pick = toPick("place", place, []);
    return this.#ask((engine, ranking) => engine.call("config", { ranking, pick }));
  }

  async score(config: Config): Promise<Scored> {
    const warnings: string[] = [];
    const pick = toPick("config", config, warnings);
    return withWarnings(warnings, await this.#ask((engine, ranking) => engine.call("score", { ranking, pick })));
  }

  async explain(pick: Pick = 1, against?: Pick, task: TaskOptions = {}): Promise<Explanation> {
    const warnings: string[] = [];
    const picks = {
      pick: toPick("pick", pick, warnings),
      against: against === undefined ? null : toPick("against", against, warnings),
    };
    return withWarnings(
      warnings,
      await this.#ask((engine, ranking) => engine.call("explain", { ranking, ...picks }, task)),
    );
  }

  async graph(pick: Pick = 1): Promise<GraphView> {
    const warnings: string[] = [];
    const packed = toPick("pick", pick, warnings);
    return withWarnings(
      warnings,
      await this.#ask((engine, ranking) => engine.call("graph", { ranking, pick: packed })),
    );
  }

  async apply(pick: Pick = 1, format: ApplyFormat = "hlo", task: TaskOptions = {}): Promise<Applied> {
    const warnings: string[] = [];
    const args = { pick: toPick("pick", pick, warnings), format: checkChoice("format", format, APPLY_FORMATS) };
    return withWarnings(
      warnings,
      await this.#ask((engine, ranking) => engine.call("apply", { ranking, ...args }, task)),
    );
  }

  dispose(): void {
    this.#remote.dispose();
    this.#onDispose();
  }

  #ask<Result>(question: (engine: Connection, ranking: Handle) => Promise<Result>): Promise<Result> {
    return this.#link.use(async (engine) => question(engine, await this.#remote.handleOn(engine)));
  }
}
