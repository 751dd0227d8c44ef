// The build writes this file from core/targets. Commit it, and do not edit it.

export const TARGETS = [
  { name: "tpu", label: "TPU", backend: "tpu" },
  { name: "cpu", label: "CPU", backend: "cpu" },
  { name: "tpu-v3", label: "v3", backend: "tpu" },
  { name: "tpu-v4", label: "v4", backend: "tpu" },
  { name: "tpu-v5e", label: "v5e", backend: "tpu" },
  { name: "tpu-v5p", label: "v5p", backend: "tpu" },
  { name: "tpu-v6e", label: "v6e", backend: "tpu" },
  { name: "tpu-v7", label: "v7", backend: "tpu" },
] as const;
export const TARGET_NAMES = TARGETS.map(({ name }) => name);
export const DEFAULT_TARGET = TARGETS[0].name;
export const PROBLEMS = ["layout", "tile"] as const;

export const modelUrls = (): Record<string, string> => ({
  "tpu-compiler": new URL("./tpu-compiler.hlorank", import.meta.url).href,
  "tpu-layout": new URL("./tpu-layout.hlorank", import.meta.url).href,
  "tpu-tile": new URL("./tpu-tile.hlorank", import.meta.url).href,
  "cpu-compiler": new URL("./cpu-compiler.hlorank", import.meta.url).href,
  "cpu-layout": new URL("./cpu-layout.hlorank", import.meta.url).href,
});
