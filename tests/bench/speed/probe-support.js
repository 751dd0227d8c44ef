// A probe is a function that runs in a fresh Node process or Chromium tab. These work in both.

const inNode = typeof document === "undefined";

/** By a path in the benchmark's folder. */
export const urlOf = (path) => new URL(path, import.meta.url).href;

export async function load(url) {
  if (inNode) return (await import("node:fs/promises")).readFile(new URL(url));
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

/** Milliseconds of one thread's work. Node can count CPU time, which other programs disturb less. */
export function clock() {
  if (!inNode) return performance.now();
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export async function timed(work) {
  const start = clock();
  const value = await work();
  return { value, ms: clock() - start };
}
