import { HlorankError } from "../errors.ts";
import { readBytes } from "../read/index.ts";
import type { ModelCard, Problem, Target } from "../types.ts";
import type { Core, Handle } from "./core.ts";
import type { Assets, Load } from "./protocol.ts";

export interface LoadedModel {
  handle: Handle;
  card: ModelCard;
}

/** Reads the user's models, and fetches each shipped one once, when it is first needed. */
export class Models {
  readonly #core: Core;
  readonly #urls: Assets["models"];
  readonly #load: Load;
  readonly #shipped = new Map<string, LoadedModel>();

  constructor(core: Core, urls: Assets["models"], load: Load) {
    this.#core = core;
    this.#urls = urls;
    this.#load = load;
  }

  /** Lends `use` the model in the file if there is one, else the shipped model. */
  async using<Result>(
    { file, target, problem }: { file: Blob | undefined; target: Target; problem: Problem },
    use: (model: LoadedModel) => Result | Promise<Result>,
  ): Promise<Result> {
    if (!file) return use(await this.#shippedFor(target, problem));
    const model = this.#read(await readBytes(file));
    return this.#core.holding(model.handle, () => use(model));
  }

  async #shippedFor(target: Target, problem: Problem): Promise<LoadedModel> {
    const name = `${target}-${problem}`;
    const url = this.#urls[name];
    if (!url) {
      throw new HlorankError(
        "invalid-config",
        `No shipped model ranks ${problem} configs for the ${target}. Choose the other target, or bring a model.`,
      );
    }
    const bytes = this.#shipped.has(name) ? undefined : await this.#load(url);
    const model = this.#shipped.get(name) ?? this.#read(bytes);
    this.#shipped.set(name, model);
    return model;
  }

  #read(bytes: Uint8Array | undefined): LoadedModel {
    return this.#core.call("model_read", {}, bytes);
  }
}
