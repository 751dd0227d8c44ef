// Lays out the benchmark's folder: the package, the probes and the inputs.

import { copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { nodeRuntime } from "./runtimes.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = resolve(here, "../../..");
export const folder = join(root, "build/bench");

const REAL_FILES = {
  nlp: "tpugraphs/npz/layout/nlp/default/test/3a0c5517a87df8d82fd637b83298a3ba.npz",
  unet3d: "tpugraphs/npz/layout/xla/default/train/unet3d.npz",
  mixtral: "hlo/ROCm+xla/benchmarks/hlo_mixtral_8x7b_bf16_1x8.hlo",
  resnet50: "hlo/ROCm+xla/benchmarks/resnet50_keras_jax_f32.hlo",
};

export async function prepareFolder(data = join(root, "../shared/data")) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  symlinkSync(join(root, "dist"), join(folder, "dist"));
  const entryPoints = [join(here, "probe-api.js"), join(here, "probe-engine.js")];
  await build({ entryPoints, outdir: folder, bundle: true, format: "esm", external: ["node:*"] });

  /** Each of these puts a file in the folder, and returns its name. */
  const copy = (path) => {
    copyFileSync(path, join(folder, basename(path)));
    return basename(path);
  };
  return {
    sample: (name) => copy(join(root, "web/samples", name)),
    /** Undefined where the file is not at hand. */
    real(name) {
      const path = join(data, REAL_FILES[name]);
      if (existsSync(path)) return copy(path);
      console.log(`Skipped: ${path} is missing. docs/speed.md says where it comes from.`);
    },
    write(name, make) {
      if (!existsSync(join(folder, name))) writeFileSync(join(folder, name), make());
      return name;
    },
    /** Distinct candidates that each pin a random tenth of the tensors. */
    async candidates(program, count, target = "tpu") {
      const name = `${program}.${target}.${count}.json`;
      if (!existsSync(join(folder, name))) {
        const { value } = await nodeRuntime(folder).run("probe-engine.js", "randomConfigs", { program, target, count });
        writeFileSync(join(folder, name), value);
      }
      return name;
    },
  };
}
