// Gets the answers to one request from the engine, and hands each over as soon as it is there.
import { DEFAULT_TARGET } from "../../../wasm/src/catalog.ts";
import { isChip } from "../../../wasm/src/chips.ts";
import type { RankingClient } from "../../../wasm/src/client/ranking.ts";
import { HlorankError } from "../../../wasm/src/errors.ts";
import type { Ranker } from "../../../wasm/src/ranker-type.ts";
import type { Diff, Report } from "../../../wasm/src/report-types.ts";
import type { Inspection, Program, Ranking, RankResult, Target, TaskOptions } from "../../../wasm/src/types.ts";
import { configsInUse, type Request } from "./request.ts";
import { arePairedByName, filesOfModules, namesTarget } from "./sniff.ts";
import { baseName, byTopLevel, type Loaded, load, loadAll, titleOf } from "./sources.ts";
import { type Unscored, unscoredOf } from "./unscored.ts";
import type { Wants } from "./wants.ts";

/** Of each list. A whole report of a large program would hold the main thread while it is parsed. */
const REPORTED_ROWS = 1000;
const DIFF_ROWS = 200;
const OWN_MODEL_UNUSED = "Your model predicts no times, so this overview is from the shipped one.";

export type Failure = Error & { code?: string };

export interface Ranked {
  ranking: Ranking & Pick<RankingClient, "rowsWithConfigs">;
  /** As `ranking.result`, with the config of each candidate that a search found. */
  result: RankResult;
  inspection: Inspection;
  unscored: Unscored;
}

export interface Answers {
  /** Outlasts a failed ranking, so that another module can still be chosen. */
  inspection?: Inspection;
  moduleFiles?: Map<string, string>;
  target?: Target;
  ranked?: Ranked;
  report?: Report;
  diff?: Diff;
  /** Why what was asked for is not there. */
  error?: Failure;
  /** Why a file that has a report has no ranking. */
  unranked?: Failure;
  reportError?: Failure;
  diffError?: Failure;
}

export interface Job {
  request: Request;
  /** For a file that states no target, unless the reader has chosen one. */
  defaultTarget?: Target;
  wants: Wants;
  task: TaskOptions & { signal: AbortSignal };
  ranker(): Promise<Ranker>;
  /** Opens the program, or gives the one that is open. */
  program(ranker: Ranker, input: Loaded[]): Promise<Program>;
  /** What is there already is not asked for again. */
  answers(): Answers;
  publish(answers: Answers): void;
}

export const toFailure = (error: unknown): Failure => (error instanceof Error ? error : new Error(String(error)));

/** The file is at fault, or is of a kind that has nothing to rank. */
export const isAboutTheFile = ({ code }: Failure): boolean => code === "invalid-input" || code === "unsupported-format";

async function withCandidates(ranking: Ranking): Promise<RankResult> {
  const { result } = ranking;
  if (result.source !== "search") return result;
  const rows = result.ranking.map(async (row, at) => ({ ...row, config: await ranking.config(at + 1) }));
  return { ...result, ranking: await Promise.all(rows) };
}

const WHOLE_PROGRAMS = /^(hlo-text|hlo-proto|stablehlo|mhlo)/;
const ONLY_EXCERPTS =
  "This file has only single instructions. To rank its program, open the before_optimizations dump.";

/** As a profile or an out-of-memory message has. */
const hasOnlyExcerpts = ({ format, configurable, configs }: Inspection): boolean =>
  !WHOLE_PROGRAMS.test(format) && !format.startsWith("tpugraphs") && configurable + configs === 0;

/** A lone module before any compiler, which cannot state a chip. Every other stage is warned of. */
const isPlain = ({ format, modules, warnings }: Inspection, files: Loaded[]): boolean =>
  WHOLE_PROGRAMS.test(format) &&
  files.length === 1 &&
  modules.length <= 1 &&
  warnings.every((warning) => warning.includes("not yet partitioned"));

/** Whether a report with no target rests on the engine's default chip. */
const assumesChip = ({ target, evidence, time_us }: Report): boolean =>
  target === null ? evidence === "predicted" : target === DEFAULT_TARGET && evidence !== "measured" && time_us !== null;

class Answering {
  readonly #job: Job;
  readonly #ranker: Ranker;
  readonly #files: Loaded[];
  readonly #model: Blob | undefined;
  /** Undefined leaves it to the engine. */
  #target: Target | undefined;

  constructor(job: Job, ranker: Ranker, files: Loaded[], model: Blob | undefined) {
    this.#job = job;
    this.#ranker = ranker;
    this.#files = files;
    this.#model = model;
  }

  async run(configs: Loaded[]): Promise<void> {
    const { request, wants, answers, publish } = this.#job;
    const paired = arePairedByName(configs, this.#files);
    const supplied = paired ? undefined : configs[0];
    let program: Program | undefined;
    let unread: Failure | undefined;
    try {
      program = await this.#job.program(this.#ranker, paired ? [...this.#files, ...configs] : this.#files);
      const { inspection } = program;
      publish({ inspection, moduleFiles: await filesOfModules(inspection.modules, this.#files) });
    } catch (error) {
      unread = toFailure(error);
      // A message or a profile may have a report, and yet no program.
      if (!isAboutTheFile(unread)) throw error;
    }
    this.#target = request.target ?? (await this.#chooseTarget(program?.inspection, supplied));
    if (this.#target) publish({ target: this.#target });

    // Where the ranking settles the target, it goes first. Otherwise the overview need not wait for a search.
    const ranksFirst = (this.#target ?? DEFAULT_TARGET) === DEFAULT_TARGET;
    let error = unread;
    const rank = async (): Promise<void> => {
      if (!program || !wants.ranking || answers().ranked || answers().unranked) return;
      error = await this.#rank(program, supplied).then(() => undefined, toFailure);
      if (error && !isAboutTheFile(error)) throw error;
    };
    if (ranksFirst) await rank();
    await this.#diff();
    if (wants.report === true || (wants.report && this.#isTelling(program?.inspection))) await this.#report();
    if (!ranksFirst) await rank();
    if (error) await this.#report();
    const { report, reportError, diff } = answers();
    if (error && (report || (diff && !wants.ranking))) publish({ unranked: error });
    else if (error) throw error;
    else if (!wants.ranking && reportError) throw reportError;
  }

  /** Whether a report may have more to say than the ranking. */
  #isTelling(inspection?: Inspection): boolean {
    const { target } = this.#job.answers();
    if (isChip(target)) return true;
    return !inspection || !(isPlain(inspection, this.#files) || inspection.configs > 0);
  }

  /** A model, configs or a file that states a target win over the reader's earlier choice. */
  async #chooseTarget(inspection?: Inspection, supplied?: Loaded): Promise<Target | undefined> {
    const { request, defaultTarget, answers, publish } = this.#job;
    const fallback = request.fallback ?? defaultTarget;
    if (!fallback || this.#model) return undefined;
    if (supplied ? await namesTarget(supplied) : inspection?.configs) return undefined;
    if (inspection && isPlain(inspection, this.#files)) return fallback;
    if (answers().report) return answers().target;
    const stated = await this.#askReport().catch(() => undefined);
    if (!stated || assumesChip(stated)) return fallback;
    publish({ report: stated, target: stated.target ?? undefined });
    return stated.target === DEFAULT_TARGET ? undefined : (stated.target ?? undefined);
  }

  async #rank(program: Program, configs: Loaded | undefined): Promise<void> {
    const { request, task, publish } = this.#job;
    if (!configs && hasOnlyExcerpts(program.inspection)) throw new HlorankError("unsupported-format", ONLY_EXCERPTS);
    const rankFor = (target?: Target): Promise<RankingClient> =>
      program.rank({ target, configs: configs?.data, model: this.#model, ...task }) as Promise<RankingClient>;
    const ranking = await rankFor(this.#target).catch((error: Failure) => {
      // A target that nobody asked for gives way to configs that it has no model for, such as tiles.
      if (error.code !== "invalid-config" || request.target || !this.#target) throw error;
      return rankFor();
    });
    try {
      const result = await withCandidates(ranking);
      const unscored = unscoredOf(this.#ranker, program, { target: result.target, model: this.#model });
      publish({ ranked: { ranking, result, inspection: program.inspection, unscored }, target: result.target });
    } catch (error) {
      ranking.dispose();
      throw error;
    }
  }

  /** The options of a report or a diff. */
  get #options(): TaskOptions & { target?: Target } {
    const ranked = this.#job.answers().ranked?.result.target;
    return { ...this.#job.task, target: this.#target ?? (ranked === DEFAULT_TARGET ? undefined : ranked) };
  }

  /** A model of the first feature version ranks, but predicts no times. */
  async #withModel<Answer extends Report | Diff>(ask: (model?: Blob) => Promise<Answer>): Promise<Answer> {
    try {
      return await ask(this.#model);
    } catch (error) {
      if (!this.#model || toFailure(error).code !== "invalid-model") throw error;
      const answer = await ask();
      return { ...answer, warnings: [OWN_MODEL_UNUSED, ...answer.warnings] };
    }
  }

  #askReport(): Promise<Report> {
    const options = { ...this.#options, module: this.#job.request.module, top: REPORTED_ROWS };
    return this.#withModel((model) => this.#ranker.report(this.#files, { ...options, model }));
  }

  async #report(): Promise<void> {
    const { answers, publish } = this.#job;
    if (answers().report || answers().reportError) return;
    publish(
      await this.#askReport().then(
        (report) => ({ report, target: answers().target ?? report.target ?? undefined }),
        (error: unknown) => ({ reportError: toFailure(error) }),
      ),
    );
  }

  async #diff(): Promise<void> {
    const { request, task, answers, publish } = this.#job;
    const dropped = byTopLevel(this.#files);
    const isPair = dropped.length === 2;
    const isAsked = request.compare.length > 0;
    if (!this.#job.wants.diff || (!isPair && !isAsked) || answers().diff || answers().diffError) return;
    try {
      // The engine takes one module's name for all the versions, so a chosen one goes by its file where it can.
      const file = answers().moduleFiles?.get(request.module ?? "") ?? request.module;
      const chosen = this.#files.filter((each) => baseName(each) === file);
      const own = isPair ? dropped : [chosen.length > 0 ? chosen : this.#files];
      const module = isPair || chosen.length > 0 || !request.module ? undefined : answers().inspection?.name;
      const others = await Promise.all(request.compare.map((version) => loadAll(version, task.signal)));
      const versions = [...own, ...others].map((input) => ({ name: titleOf(input), input }));
      const options = { ...this.#options, module, top: DIFF_ROWS };
      publish({ diff: await this.#withModel((model) => this.#ranker.diff(versions, { ...options, model })) });
    } catch (error) {
      // Two files that are dropped together need not both be programs.
      if (isAsked || !isAboutTheFile(toFailure(error))) publish({ diffError: toFailure(error) });
    }
  }
}

/** With no program there is nothing to answer, but what is there can be checked. */
async function checkLooseFiles({ request: { configs, model }, task, ranker }: Job): Promise<void> {
  const [loose] = configs.filter(({ authored }) => !authored);
  if (loose) throw new Error(`${loose.name} holds configs but no program. Open it with its HLO file, or after it.`);
  if (!model) return;
  const [engine, loaded] = await Promise.all([ranker(), load(model, task.signal)]);
  await checkModel(engine, loaded);
}

/** Throws if the model is damaged, by the one call that reads a model and needs no program. */
export async function checkModel(ranker: Ranker, { data }: Loaded): Promise<void> {
  await ranker.exportOnnx({ model: data }).catch((error: Failure) => {
    if (error.code === "invalid-model") throw error;
  });
}

/** Throws why there is no ranking, after publishing whatever else there is. */
export async function answer(job: Job): Promise<void> {
  const { request, task } = job;
  if (request.files.length === 0) return checkLooseFiles(job);
  const [ranker, files, configs, model] = await Promise.all([
    job.ranker(),
    loadAll(request.files, task.signal),
    loadAll(configsInUse(request), task.signal),
    request.model && load(request.model, task.signal),
  ]);
  await new Answering(job, ranker, files, model?.data).run(configs);
}

/** Throws unless the engine can make something of these files. */
export async function checkReadable(ranker: Ranker, files: Loaded[]): Promise<void> {
  await ranker
    .inspect(files)
    .catch((error: unknown) => ranker.report(files, { top: 1 }).catch(() => Promise.reject(error)));
}
