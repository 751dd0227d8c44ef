import { HlorankError } from "../errors.ts";
import { readBytes } from "../read/index.ts";
import type {
  Applied,
  ApplyFormat,
  Config,
  Explanation,
  GraphView,
  Problem,
  RankResult,
  Scored,
  Target,
} from "../types.ts";
import { nativeRunner, type Runner, runJob } from "./backend.ts";
import { Core, type Handle } from "./core.ts";
import { Models } from "./models.ts";
import { loadRuntime, onnxRunner, type Runtime } from "./onnx.ts";
import { type OpenedProgram, openProgram, type Source } from "./program.ts";
import { answerReport, type ReportArgs } from "./report.ts";
import type { EngineSetup, Load } from "./setup.ts";
import type { Checkpoint } from "./task.ts";

/** All that decides a ranking of a program. */
export interface RankSpec {
  target?: Target | undefined;
  configs?: Blob | undefined;
  model?: Blob | undefined;
  search?: boolean | undefined;
  vary?: readonly string[] | undefined;
  budget?: number | undefined;
  seed?: number | undefined;
  /** Of the options, to go with the result. */
  warnings?: string[];
}
export interface Prepared {
  handle: Handle;
  searching: boolean;
  total: number;
  /** Of the graph that the network runs on. */
  nodes: number;
  /** See Division in core/tune/ranking.hpp. */
  mostWorkers: number;
  mostInRange: number;
}
/** Configs that wait for their scores: all of a ranking's, or a round of a search. */
export interface Batch {
  size: number;
  /** How many were scored before them. */
  before: number;
  /** How many numbers make one config's scores. */
  width: number;
}
export type Range = [begin: number, end: number];
interface RangeArgs extends RankingArgs {
  range: Range;
  /** From `rangeText`, where the range is of another engine's search. */
  text?: Uint8Array | undefined;
  nodeCosts?: boolean;
}
/** A result whose rows `names` and `numbers` hold more cheaply. */
export interface PackedResult {
  summary: Omit<RankResult, "ranking">;
  names: string[];
  numbers: Float64Array;
}
/** See Palette in core/api/api.hpp. */
export interface Palette {
  kinds: { field: string; keyed: boolean; always: boolean; columns: string[][] }[];
  places: Uint8Array | Uint32Array;
}
/** A place in the ranking, a config as JSON text, or null for the default. */
export type PackedPick = number | string | null;

interface RankingArgs {
  ranking: Handle;
}
interface PickArgs extends RankingArgs {
  pick: PackedPick;
}

/** What a ranker asks of the core. Every method takes and gives what can be posted between threads. */
export class Engine {
  readonly #core: Core;
  readonly #models: Models;
  readonly #runtime: Runtime | undefined;
  readonly #rankings = new Map<Handle, Prepared & { runner: Runner }>();

  private constructor(core: Core, models: Models, runtime: Runtime | undefined) {
    this.#core = core;
    this.#models = models;
    this.#runtime = runtime;
  }

  static async start(setup: EngineSetup, load: Load): Promise<Engine> {
    const [core, runtime] = await Promise.all([
      Core.instantiate(setup.module),
      setup.backend === "onnx" ? loadRuntime(setup, load) : undefined,
    ]);
    return new Engine(core, new Models(core, setup.assets.models, load), runtime);
  }

  open(source: Source, checkpoint: Checkpoint): Promise<OpenedProgram> {
    return openProgram(this.#core, source, checkpoint);
  }

  /** The JSON text of a report, or with `names`, of a diff. */
  report(args: ReportArgs, checkpoint: Checkpoint): Promise<string> {
    return answerReport(this.#core, this.#models, args, checkpoint);
  }

  /** Sets up a ranking. Then either `run` finishes it, or `scoreRange` and `adopt` do, batch by batch. */
  async prepare({ program, spec }: { program: Handle; spec: RankSpec }): Promise<Prepared> {
    const core = this.#core;
    const { configs, model: own, ...options } = spec;
    const args = { program, ...options, configs: Boolean(configs), rescore: Boolean(this.#runtime) };
    const bytes = configs && (await readBytes(configs));
    const prepared = await core.holding(core.call("query_start", args, bytes), (query) =>
      this.#models.using(own ?? core.call<string>("query_model", { query }), (model) =>
        core.call<Prepared>("ranking_start", { query, model }),
      ),
    );
    try {
      const runner = this.#runtime ? await onnxRunner(core, this.#runtime, prepared.handle) : nativeRunner(core);
      this.#rankings.set(prepared.handle, { ...prepared, runner });
      return prepared;
    } catch (error) {
      core.release(prepared.handle);
      throw error;
    }
  }

  /** Both steps in one message, as a helper's caller may be too busy to answer between them. */
  async openAndPrepare(
    { source, spec }: { source: Source; spec: RankSpec },
    checkpoint: Checkpoint,
  ): Promise<Prepared> {
    return this.prepare({ program: (await this.open(source, checkpoint)).handle, spec });
  }

  async run({ ranking }: RankingArgs, checkpoint: Checkpoint): Promise<void> {
    await this.#score({ ranking }, checkpoint);
  }

  batch(args: RankingArgs): Batch | null {
    return this.#core.call("ranking_batch", args);
  }

  rangeText(args: RangeArgs): Uint8Array {
    this.#core.call("ranking_range", args);
    return this.#core.output();
  }

  scoreRange(args: RangeArgs, checkpoint: Checkpoint): Promise<Float64Array> {
    return this.#score(args, checkpoint);
  }

  adopt({ ranking, scores }: RankingArgs & { scores: Float64Array }): void {
    this.#core.call("ranking_adopt", { ranking }, new Uint8Array(scores.buffer));
  }

  result(args: RankingArgs & { top: number | undefined }): PackedResult {
    const summary = this.#core.call<PackedResult["summary"]>("ranking_summary", args);
    const names = this.#core.call<string[]>("ranking_rows", args);
    return { summary, names, numbers: new Float64Array(this.#core.output().buffer) };
  }

  palette(args: RankingArgs & { top: number | undefined }): Palette {
    const { width, ...palette } = this.#core.call<Palette & { width: number }>("ranking_palette", args);
    return { ...palette, places: new (width === 1 ? Uint8Array : Uint32Array)(this.#core.output().buffer) };
  }

  config(args: PickArgs): Config {
    return this.#core.call("ranking_config", args);
  }

  score(args: PickArgs): Scored {
    return this.#core.call("ranking_score", args);
  }

  explain(args: PickArgs & { against: PackedPick }): Explanation {
    return this.#core.call("ranking_explain", args);
  }

  graph(args: PickArgs): GraphView {
    return this.#core.call("ranking_graph", args);
  }

  apply(args: PickArgs & { format: ApplyFormat }): Applied {
    const warnings = this.#core.call<string[]>("ranking_apply", args);
    return { text: new TextDecoder().decode(this.#core.output()), warnings };
  }

  async exportOnnx({
    file,
    network,
    ...shipped
  }: {
    file?: Blob;
    network?: number;
    target?: Target;
    problem?: Problem;
  }): Promise<Uint8Array> {
    return this.#models.using(file ?? this.#core.call<string>("model_shipped", shipped), (model) => {
      this.#core.call("model_onnx", { model, network });
      return this.#core.output();
    });
  }

  memoryBytes(): number {
    return this.#core.memoryBytes;
  }

  release({ handle }: { handle: Handle }): void {
    this.#rankings.get(handle)?.runner.close();
    this.#rankings.delete(handle);
    this.#core.release(handle);
  }

  /** In Node, ONNX Runtime's sessions would outlive the engine. */
  close(): void {
    for (const { runner } of this.#rankings.values()) runner.close();
    this.#rankings.clear();
  }

  #stateOf(ranking: Handle) {
    const state = this.#rankings.get(ranking);
    if (!state) throw new HlorankError("usage", "This ranking has been disposed of. Rank the program again.");
    return state;
  }

  #score({ text, ...args }: RankingArgs & Partial<RangeArgs>, checkpoint: Checkpoint): Promise<Float64Array> {
    const core = this.#core;
    const { runner, searching, total: all } = this.#stateOf(args.ranking);
    const total = args.range ? args.range[1] - args.range[0] : all;
    const stage = searching ? "searching" : "scoring";
    return core.holding(core.call("job_start", args, text), async (job) => {
      await runJob(core, runner, job, (fraction) => checkpoint({ stage, done: Math.floor(fraction * total), total }));
      core.call("job_finish", { job });
      return new Float64Array(core.output().buffer);
    });
  }
}
