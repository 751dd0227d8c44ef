import type { Handle } from "../engine/core.ts";
import type { RankSpec } from "../engine/engine.ts";
import type { Source } from "../engine/program.ts";
import type { InputFile } from "../engine/task.ts";
import type { Inspection, OpenOptions, Program, RankOptions, TaskOptions } from "../types.ts";
import { toSpec } from "./arguments.ts";
import type { Connection } from "./connection.ts";
import { type Link, Remote } from "./link.ts";
import { type Checked, checkOptions } from "./options.ts";
import { RankingClient } from "./ranking.ts";
import { unpackResult, withWarnings } from "./result.ts";
import { expectsHelp, makeRanking } from "./spread.ts";

export class ProgramClient implements Program {
  readonly #link: Link;
  readonly #source: Source;
  readonly #remote: Remote;
  readonly #rankings = new Set<Remote>();
  /** Of the options that it was opened with. */
  readonly #warnings: string[];
  inspection!: Inspection;

  private constructor(link: Link, files: InputFile[], module: string | undefined, warnings: string[]) {
    this.#link = link;
    this.#warnings = warnings;
    this.#source = { files, module: module === undefined ? undefined : String(module) };
    this.#remote = new Remote("program", async (engine, task) => {
      const { handle, inspection } = await engine.call("open", this.#source, task);
      this.inspection = withWarnings(warnings, inspection);
      return handle;
    });
  }

  static async open(
    link: Link,
    files: InputFile[],
    { options, warnings }: Checked<OpenOptions>,
  ): Promise<ProgramClient> {
    const program = new ProgramClient(link, files, options.module, warnings);
    await link.use((engine) => program.#remote.handleOn(engine, options));
    return program;
  }

  async rank(given?: RankOptions): Promise<RankingClient> {
    const { options, warnings } = checkOptions("program.rank", given);
    return this.rankBy({ ...toSpec(options, false, warnings), warnings }, options);
  }

  async rankBy(spec: RankSpec, { top, ...task }: RankOptions): Promise<RankingClient> {
    const remote = new Remote("ranking", (engine, remaking) => this.#makeRanking(engine, spec, remaking));
    this.#rankings.add(remote);
    const forget = () => this.#rankings.delete(remote);
    try {
      const packed = await this.#link.use(async (engine) =>
        engine.call("result", { ranking: await remote.handleOn(engine, task), top }, task),
      );
      return new RankingClient(this.#link, remote, withWarnings(this.#warnings, unpackResult(packed)), forget);
    } catch (error) {
      remote.dispose();
      forget();
      throw error;
    }
  }

  dispose(): void {
    for (const ranking of this.#rankings) ranking.dispose();
    this.#rankings.clear();
    this.#remote.dispose();
  }

  async #makeRanking(engine: Connection, spec: RankSpec, task: TaskOptions): Promise<Handle> {
    const program = await this.#remote.handleOn(engine);
    const work = {
      prepare: () => engine.call("prepare", { program, spec }, task),
      prepareOn: (helper: Connection) => helper.call("openAndPrepare", { source: this.#source, spec }),
      expectsHelp: expectsHelp(this.inspection, spec),
    };
    return makeRanking(this.#link, engine, work, task);
  }
}
