// Keeps one element's answers in step with its state.
import { DEFAULT_TARGET, TARGET_NAMES } from "../../../wasm/src/catalog.ts";
import { isChip } from "../../../wasm/src/chips.ts";
import type { Ranker } from "../../../wasm/src/ranker-type.ts";
import type { ApplyFormat, Program, Progress, Target } from "../../../wasm/src/types.ts";
import type { Wanted } from "../report/context.ts";
import { type Answers, answer, checkModel, checkReadable, type Failure, type Job, toFailure } from "./answers.ts";
import type { Shown } from "./attributes.ts";
import { abandonStarts, acquireRanker, releaseRankers } from "./engine.ts";
import { rememberChip, rememberedChip } from "./remembered.ts";
import {
  type Change,
  choosingTarget,
  opening,
  type Request,
  type State,
  sameAnswers,
  sameList,
  sameRanking,
} from "./request.ts";
import { edited, type Selection } from "./selection.ts";
import { type Brought, sortOut } from "./sniff.ts";
import { forget, type Loaded } from "./sources.ts";
import { Store } from "./store.ts";
import { type Wants, wantsOf } from "./wants.ts";

export type Activity = { kind: "idle" } | { kind: "working"; progress?: Progress } | { kind: "cancelled" };

/** How the reader has set up the tabs. */
export interface Settings {
  tab?: string;
  format?: ApplyFormat;
  /** A place in the ranking; the compiler's default if absent. */
  against?: number;
}

export class Session {
  readonly store = new Store(
    (before) => this.#follow(before),
    (error) => this.refuse(error),
  );
  readonly settings: Settings = {};
  answers: Answers = {};
  activity: Activity = { kind: "idle" };
  /** The state's row and edits, once the edits have their score. */
  selection: Selection = { place: 1 };
  editError?: Failure;
  /** Why the last thing brought was not opened. It leaves the state alone. */
  refusal?: { heading: string; error: Failure };
  defaultTarget?: Target;
  /** What the graph is to select. */
  revealed?: Wanted;

  #wants = wantsOf(undefined, false);
  /** Until then nothing is fetched. */
  #awake = false;
  #waking = false;
  #running?: AbortController;
  #opened?: { key: unknown[]; program: Program };
  readonly #onChange: (fresh: Answers) => void;

  /** `onChange` is given the answers that are new. */
  constructor(onChange: (fresh: Answers) => void) {
    this.#onChange = onChange;
  }

  get request(): Request {
    return this.store.state.request;
  }

  get awake(): boolean {
    return this.#awake;
  }

  get shown(): Shown {
    return { target: this.answers.target, module: this.answers.inspection?.modules.find((each) => each.selected)?.id };
  }

  /** The target on show; until that is known, the likeliest. */
  get target(): Target {
    return this.request.target ?? this.answers.target ?? this.request.fallback ?? this.defaultTarget ?? DEFAULT_TARGET;
  }

  want(wants: Wants): void {
    if (wants === this.#wants) return;
    this.#wants = wants;
    if (!this.answers.error && this.activity.kind !== "cancelled") void this.#run();
  }

  /** With a default target, the reader's chip is remembered, and takes its place. */
  setDefaultTarget(name: string | undefined): void {
    const given = TARGET_NAMES.find((each) => each === name);
    this.defaultTarget = given && (rememberedChip() ?? given);
    if (this.#awake) this.retry();
  }

  chooseTarget(target: Target): void {
    if (target === this.target && this.answers.target) return;
    if (this.defaultTarget && isChip(target)) {
      rememberChip(target);
      this.defaultTarget = target;
    }
    this.store.ask(choosingTarget(target));
  }

  configure(settings: Settings): void {
    Object.assign(this.settings, settings);
    this.#onChange({});
  }

  reveal(wanted: Wanted): void {
    this.revealed = wanted;
    this.configure({ tab: "graph" });
  }

  /** A stray paste is `tentative`: it replaces an answer only if it can be read. */
  open(files: Promise<Loaded[]>, tentative = false): void {
    const isGuarded = tentative && this.request.files.length > 0 && !this.answers.error;
    this.store.ask(files.then(sortOut).then((brought) => this.#checked(brought, isGuarded)));
  }

  openModel(model: Loaded): void {
    this.store.ask(this.#checked({ programs: [], configs: [], model }, false));
  }

  /** A damaged model would make every later file fail, so it never gets into the state. */
  async #checked(brought: Brought, mustBeReadable: boolean): Promise<Change> {
    const { programs, configs, model } = brought;
    if (programs.length + configs.length === 0 && !model) return (state) => state;
    const ranker = (): Promise<Ranker> => this.#ranker(new AbortController().signal);
    if (model) await checkModel(await ranker(), model);
    if (mustBeReadable && programs.length > 0) await checkReadable(await ranker(), programs);
    return opening(brought);
  }

  /** Starts on the state once all that has been asked for is in it. */
  wake(): void {
    this.#waking = true;
    this.store.inTurn(() => {
      if (this.#awake || !this.#waking) return;
      this.#awake = true;
      this.store.recording = true;
      void this.#run();
    });
  }

  /** Frees all that the engine holds. The state stays, for `wake`. */
  sleep(): void {
    this.#awake = this.#waking = false;
    this.#drop();
    this.#close();
    releaseRankers(this);
    this.#show({ kind: "idle" });
  }

  retry(): void {
    this.store.inTurn(() => {
      const { files, configs, model, compare } = this.request;
      for (const source of [...files, ...configs, ...compare.flat(), ...(model ? [model] : [])]) forget(source);
      this.#drop();
      this.#close();
      void this.#run();
    });
  }

  cancel(): void {
    const stop = (): void => {
      if (!this.#running) return;
      this.#stop();
      abandonStarts();
      this.#show({ kind: "cancelled" });
    };
    stop();
    this.store.inTurn(stop);
  }

  dismiss(): void {
    this.refusal = undefined;
    this.#onChange({});
  }

  refuse(error: unknown, heading = "That was not opened"): void {
    this.refusal = { heading, error: toFailure(error) };
    this.#onChange({ error: this.refusal.error });
  }

  #follow({ request: before }: State): void {
    const { request } = this;
    this.refusal = undefined;
    if (sameRanking(before, request)) {
      if (!sameAnswers(before, request)) this.answers = { ...this.answers, diff: undefined, diffError: undefined };
    } else {
      const { inspection, moduleFiles } = this.answers;
      this.#drop();
      if (sameList(before.files, request.files)) this.answers = { inspection, moduleFiles };
      else this.#close();
    }
    // Asking for the same again is a way to resume.
    if (!sameAnswers(before, request) || (before !== request && this.activity.kind === "cancelled")) void this.#run();
    void this.#select();
  }

  #show(activity: Activity): void {
    this.activity = activity;
    this.#onChange({});
  }

  #stop(): void {
    this.#running?.abort();
    this.#running = undefined;
  }

  #drop(): void {
    this.#stop();
    this.answers.ranked?.ranking.dispose();
    this.answers = {};
    this.selection = { place: 1 };
    this.settings.against = this.revealed = undefined;
  }

  #close(): void {
    this.#opened?.program.dispose();
    this.#opened = undefined;
  }

  #ranker(signal: AbortSignal): Promise<Ranker> {
    return acquireRanker(this, this.request.backend ?? "native", signal);
  }

  /** The program is parsed again only if it must be. */
  async #program(ranker: Ranker, input: Loaded[], task: Job["task"]): Promise<Program> {
    task.signal.throwIfAborted();
    const { module } = this.request;
    const key = [ranker, module, ...input.map(({ data }) => data)];
    if (this.#opened && sameList(this.#opened.key, key)) return this.#opened.program;
    this.#close();
    const program = await ranker.open(input, { module, ...task });
    if (task.signal.aborted) program.dispose();
    task.signal.throwIfAborted();
    this.#opened = { key, program };
    return program;
  }

  async #run(): Promise<void> {
    this.#stop();
    if (!this.#awake) return;
    this.answers = { ...this.answers, error: undefined };
    this.#running = new AbortController();
    const { signal } = this.#running;
    const onProgress = (progress: Progress): void => {
      if (!signal.aborted) this.#show({ kind: "working", progress });
    };
    const publish = (fresh: Answers): void => {
      signal.throwIfAborted();
      this.answers = { ...this.answers, ...fresh };
      if (fresh.ranked) void this.#select();
      this.#onChange(fresh);
    };
    const task = { signal, onProgress };
    const { request, defaultTarget } = this;
    this.#show({ kind: request.files.length > 0 ? "working" : "idle" });
    const error = await answer({
      request,
      defaultTarget,
      wants: this.#wants,
      task,
      ranker: () => this.#ranker(signal),
      program: (ranker, input) => this.#program(ranker, input, task),
      answers: () => this.answers,
      publish,
    }).then(() => undefined, toFailure);
    if (signal.aborted) return;
    if (error) publish({ error });
    // After a failure, this ends the downloads that are still going.
    this.#stop();
    this.#show({ kind: "idle" });
  }

  async #select(): Promise<void> {
    const { state } = this.store;
    const { ranked } = this.answers;
    const place = Math.min(state.place, ranked?.result.total ?? 1);
    const isEdited = ranked && state.edits.length > 0;
    this.editError = undefined;
    if (place !== this.selection.place || (!isEdited && this.selection.edit)) this.selection = { place };
    this.#onChange({});
    if (!isEdited) return;
    const outcome = await edited(ranked, place, state.edits).then(
      (selection) => ({ selection }),
      (error: unknown) => ({ selection: { place }, editError: toFailure(error) }),
    );
    if (this.store.state !== state || this.answers.ranked !== ranked) return;
    Object.assign(this, outcome);
    this.#onChange({});
  }
}
