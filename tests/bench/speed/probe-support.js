// A probe is a function that runs in a fresh Node process or Chromium tab. These work in both.

const inNode = typeof document === "undefined";

/** By a path in the benchmark's folder. */
export const urlOf = (path) => new URL(path, import.meta.url).href;

export async function load(url) {
  if (inNode) return (await import("node:fs/promises")).readFile(new URL(url));
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

function cpuMs() {
  if (inNode) return (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  const request = new XMLHttpRequest();
  request.open("GET", "/cpu-ms", false);
  request.send();
  return Number(request.responseText) || Number.NaN;
}

/**
 * Returns a function that gives the milliseconds since. On a quiet machine that is the time on the clock; on a busy
 * one the process's CPU time is less, and is taken.
 */
export function stopwatch() {
  const [cpu, wall] = [cpuMs(), performance.now()];
  return () => {
    const elapsed = performance.now() - wall;
    const used = cpuMs() - cpu;
    return used > 0 ? Math.min(elapsed, used) : elapsed;
  };
}

export async function timed(work) {
  const elapsed = stopwatch();
  const value = await work();
  return { value, ms: elapsed() };
}
