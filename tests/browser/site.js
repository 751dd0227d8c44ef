import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../", import.meta.url));
/** The built checkout whose page is tested. */
export const product = process.env.HLORANK_CHECKOUT ?? root;
/** The engine that its page starts with. The release has a second build, which Chromium takes. */
export const ENGINE = ["hlorank-relaxed.wasm", "hlorank.wasm"].find((name) => existsSync(join(product, "dist", name)));

/** A folder that is removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hlorank-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Writes the static site from dist/, and returns its folder. */
export function writeSite() {
  const folder = scratchFolder();
  execFileSync(process.execPath, [join(product, "dist/cli.js"), "site", folder]);
  return folder;
}
