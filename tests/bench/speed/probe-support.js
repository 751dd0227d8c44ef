// A probe is a function that runs in a fresh Node process or Chromium tab. These work in both.

const inNode = typeof document === "undefined";

/** By a path in the benchmark's folder. */
export const urlOf = (path) => new URL(path, import.meta.url).href;

export async function load(url) {
  if (inNode) return (await import("node:fs/promises")).readFile(new URL(url));
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

/** Returns a function that gives the milliseconds since. */
export function stopwatch() {
  const start = performance.now();
  return () => performance.now() - start;
}

export async function timed(work) {
  const elapsed = stopwatch();
  const value = await work();
  return { value, ms: elapsed() };
}
