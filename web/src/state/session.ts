// What one element has open, and the work that turns it into a ranking.
import type {
  Backend,
  Inspection,
  NamedContent,
  Program,
  Progress,
  Ranking,
  RankResult,
  Target,
} from "../../../wasm/src/types.ts";
import { acquireRanker, releaseRankers } from "./engine.ts";
import { isConfigs, isModel, load, type Source } from "./sources.ts";

export interface Request {
  files: Source[];
  module?: string;
  configs?: Source;
  model?: Source;
  target?: Target;
  backend?: Backend;
}

export interface Ranked {
  ranking: Ranking;
  /** As `ranking.result`, with the config of each candidate that a search found. */
  result: RankResult;
  inspection: Inspection;
}

export type Status =
  | { kind: "empty" }
  | { kind: "working"; progress?: Progress }
  | { kind: "cancelled" }
  | { kind: "failed"; error: Error & { code?: string } }
  | ({ kind: "ranked" } & Ranked);

async function withCandidates(ranking: Ranking): Promise<RankResult> {
  const { result } = ranking;
  if (result.source !== "search") return result;
  const rows = result.ranking.map(async (row, at) => ({ ...row, config: await ranking.config(at + 1) }));
  return { ...result, ranking: await Promise.all(rows) };
}

export class Session {
  request: Request = { files: [] };
  status: Status = { kind: "empty" };
  /** Outlasts a failed ranking, so that another module can still be chosen. */
  inspection?: Inspection;
  #program?: Program;
  #running?: AbortController;
  readonly #onChange: (status: Status) => void;

  constructor(onChange: (status: Status) => void) {
    this.#onChange = onChange;
  }

  /** Ranks again with these changes. The program is parsed again only if it must be. */
  change(changes: Partial<Request>): void {
    if ("files" in changes) {
      this.request = { ...this.request, module: undefined, configs: undefined };
      this.inspection = undefined;
    }
    this.request = { ...this.request, ...changes };
    const reopen = "files" in changes || "module" in changes || "backend" in changes;
    if (reopen || this.status.kind !== "ranked") this.#stop();
    else this.status.ranking.dispose();
    void this.#run();
  }

  /** Takes what the user brought: a program, or a model or configs for the program that is open. */
  async accept(brought: Promise<NamedContent[]> | NamedContent[]): Promise<void> {
    try {
      const all = await brought;
      const model = all.find(isModel);
      const files = all.filter((file) => !isModel(file));
      const changes: Partial<Request> = model ? { model, target: undefined } : {};
      const loose = await Promise.all(files.length > 2 ? [] : files.map(isConfigs));
      const configs = files[loose.indexOf(true)];
      const programs = files.filter((file) => file !== configs);
      if (programs.length > 0) changes.files = programs;
      else if (configs && this.request.files.length === 0) {
        throw new Error(
          `${configs.name} holds configs but no program. Open it together with its HLO file, or after it.`,
        );
      }
      if (configs) changes.configs = configs;
      if (all.length > 0) this.change(changes);
    } catch (error) {
      this.#fail(error);
    }
  }

  retry(): void {
    this.#stop();
    void this.#run();
  }

  cancel(): void {
    this.#stop();
    this.#show({ kind: "cancelled" });
  }

  /** Frees all that the engine holds. The request stays, for `retry`. */
  close(): void {
    this.#stop();
    releaseRankers(this);
    this.#show({ kind: "empty" });
  }

  #show(status: Status): void {
    this.status = status;
    this.#onChange(status);
  }

  #stop(): void {
    this.#running?.abort();
    this.#running = undefined;
    this.#program?.dispose();
    this.#program = undefined;
  }

  #fail(error: unknown): void {
    this.#stop();
    this.#show({ kind: "failed", error: error instanceof Error ? error : new Error(String(error)) });
  }

  async #run(): Promise<void> {
    const { files, module, configs, model, target, backend = "native" } = this.request;
    if (files.length === 0) return this.#show({ kind: "empty" });
    this.#running = new AbortController();
    const { signal } = this.#running;
    const onProgress = (progress: Progress): void => {
      if (!signal.aborted) this.#show({ kind: "working", progress });
    };
    this.#show({ kind: "working" });
    try {
      const [ranker, input, configsFile, modelFile] = await Promise.all([
        acquireRanker(this, backend),
        this.#program ? [] : Promise.all(files.map((file) => load(file, signal))),
        configs && load(configs, signal),
        model && load(model, signal),
      ]);
      signal.throwIfAborted();
      const program = this.#program ?? (await ranker.open(input, { module, signal, onProgress }));
      if (signal.aborted) return program.dispose();
      this.#program = program;
      this.inspection = program.inspection;
      const ranking = await program.rank({
        target,
        configs: configsFile?.data,
        model: modelFile && new Blob([modelFile.data as BlobPart]),
        signal,
        onProgress,
      });
      const result = await withCandidates(ranking);
      if (signal.aborted) return;
      this.#running = undefined;
      this.#show({ kind: "ranked", ranking, result, inspection: program.inspection });
    } catch (error) {
      if (signal.aborted) return;
      // A refused model would make every later file fail as well.
      if ((error as { code?: string }).code === "invalid-model") this.request = { ...this.request, model: undefined };
      this.#fail(error);
    }
  }
}
