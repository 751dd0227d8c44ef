import { existsSync, readFileSync } from "node:fs";

/** Of a process, in bytes; 0 where the system does not tell. Unlike maxRSS, it is not inherited from the parent. */
export function peakBytesOf(id) {
  const path = `/proc/${id}/status`;
  return Number(/VmHWM:\s*(\d+)/.exec(existsSync(path) ? readFileSync(path, "utf8") : "")?.[1] ?? 0) * 1024;
}
