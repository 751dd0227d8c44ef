import type { EngineSetup, Platform } from "../engine/protocol.ts";
import { HlorankError, messageOf } from "../errors.ts";
import { assetUrls, coreUrl } from "../platform/assets.ts";
import type { Input, OpenOptions, Ranker, RankerOptions, RankOptions } from "../types.ts";
import { checkChoice, checkInteger, toFiles, toModel, toSpec } from "./arguments.ts";
import { Link } from "./link.ts";
import { ProgramClient } from "./program.ts";
import { APPLY_FORMATS, type RankingClient } from "./ranking.ts";

const DEFAULT_MAX_WORKERS = 4;

async function compileCore(platform: Platform): Promise<WebAssembly.Module> {
  const url = await coreUrl();
  try {
    return await platform.compile(url);
  } catch (error) {
    if (error instanceof HlorankError) throw error;
    const advice =
      "A content security policy must allow 'wasm-unsafe-eval'; a bundler for Node must leave hlorank external.";
    throw new HlorankError("engine-failure", `Could not compile ${url} (${messageOf(error)}). ${advice}`);
  }
}

export async function startRanker(platform: Platform, options: RankerOptions): Promise<Ranker> {
  const backend = checkChoice("backend", options.backend, ["native", "onnx"]) ?? "native";
  // Each helper would load ONNX Runtime again.
  const cores = backend === "onnx" ? 1 : Math.min(platform.cores, DEFAULT_MAX_WORKERS);
  const workers = checkInteger("workers", options.workers) ?? cores;
  const { executionProviders } = options;
  const setup = compileCore(platform).then(
    (module): EngineSetup => ({ module, assets: assetUrls(), backend, executionProviders }),
  );
  const link = new Link(platform, setup, workers);
  await link.use((engine) => engine.started);
  return rankerOn(link);
}

function rankerOn(link: Link): Ranker {
  const open = async (input: Input, options: OpenOptions = {}) => ProgramClient.open(link, toFiles(input), options);

  async function withRanking<Result>(
    input: Input,
    options: RankOptions,
    use: (ranking: RankingClient) => Promise<Result>,
    search = false,
  ): Promise<Result> {
    const spec = toSpec(options, search);
    const program = await open(input, options);
    try {
      return await use(await program.rankBy(spec, options));
    } finally {
      program.dispose();
    }
  }

  return {
    open,
    async inspect(input, options) {
      const program = await open(input, options);
      program.dispose();
      return program.inspection;
    },
    rank: (input, options = {}) => withRanking(input, options, (ranking) => ranking.fullResult(options)),
    search: (input, options = {}) => withRanking(input, options, (ranking) => ranking.fullResult(options), true),
    explain: (input, options = {}) =>
      withRanking(input, { ...options, top: 1 }, (ranking) => ranking.explain(options.pick, options.against, options)),
    async apply(input, options = {}) {
      const format = checkChoice("format", options.format, APPLY_FORMATS);
      return withRanking(input, { ...options, top: 1 }, (ranking) => ranking.apply(options.pick, format, options));
    },
    async exportOnnx({ model, target = "tpu", problem = "layout" } = {}) {
      const wanted = {
        file: toModel(model),
        target: checkChoice("target", target, ["tpu", "cpu"]),
        problem: checkChoice("problem", problem, ["layout", "tile"]),
      };
      return link.use((engine) => engine.call("exportOnnx", wanted));
    },
    dispose: () => link.dispose(),
  };
}
