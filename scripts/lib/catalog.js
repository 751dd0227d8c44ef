import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./run.js";

const OUTPUT = join(root, "wasm/src/catalog.ts");

/** @returns {Promise<Record<string, { label: string, backend: string, models: Record<string, string>, files: string[] }>>} */
async function askTheCore() {
  const entryPoints = [join(root, "wasm/src/engine/core.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  const { Core } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
  const module = await WebAssembly.compile(readFileSync(join(root, "build/wasm/wasm/hlorank.wasm")));
  return (await Core.instantiate(module)).call("catalog");
}

/** Writes the core's targets and shipped models as TypeScript, since types and bundlers need them spelt out. */
export async function writeCatalog() {
  const targets = Object.entries(await askTheCore());
  const models = targets.flatMap(([, { models }]) => Object.entries(models));
  const problems = [...new Set(models.map(([problem]) => `"${problem}"`))];
  const files = [...new Set(targets.flatMap(([, { files }]) => files))];
  const text = `// The build writes this file from core/targets. Commit it, and do not edit it.

export const TARGETS = [
${targets.map(([name, { label, backend }]) => `  { name: "${name}", label: "${label}", backend: "${backend}" },`).join("\n")}
] as const;
export const TARGET_NAMES = TARGETS.map(({ name }) => name);
export const DEFAULT_TARGET = TARGETS[0].name;
export const PROBLEMS = [${problems.join(", ")}] as const;

export const modelUrls = (): Record<string, string> => ({
${files.map((file) => `  "${file}": new URL("./${file}.hlorank", import.meta.url).href,`).join("\n")}
});
`;
  if (text !== readFileSync(OUTPUT, "utf8")) writeFileSync(OUTPUT, text);
}
