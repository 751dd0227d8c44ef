import { openAsBlob } from "node:fs";
import { access, constants, readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { HlorankError } from "../index.ts";
import type { NamedContent } from "../types.ts";

/** A larger file is read piece by piece, though it then cannot be passed to another worker. */
const MOST_HELD_BYTES = 32 * 2 ** 20;
let stdinTaken = false;

/** Runs a file operation, and reports its failure in words. */
export async function attempt<Result>(what: string, operation: () => Promise<Result>): Promise<Result> {
  try {
    return await operation();
  } catch (error) {
    if (error instanceof HlorankError) throw error;
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new HlorankError("invalid-input", `Could not ${what}: ${getSystemErrorMap().get(errno)?.[1] ?? message}.`);
  }
}

/** A file's bytes; "-" is standard input. */
export function readBytes(path: string): Promise<Uint8Array> {
  if (path !== "-") return attempt(`read ${path}`, () => readFile(path));
  if (stdinTaken) throw new HlorankError("usage", "Only one file can come from standard input.");
  stdinTaken = true;
  return attempt("read standard input", () => buffer(process.stdin));
}

/** The files are read only as they are needed, since a dump can be larger than memory. */
async function readFolder(folder: string, prefix = ""): Promise<NamedContent[]> {
  const files: NamedContent[] = [];
  for (const entry of (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await readFolder(path, `${prefix}${entry.name}/`)));
    else if ((await stat(path).catch(() => undefined))?.isFile()) {
      files.push({ name: prefix + entry.name, data: (await openAsBlob(path)) as Blob });
    }
  }
  return files;
}

/** A file, a folder or standard input. */
export function readInput(path: string): Promise<NamedContent[]> {
  return attempt(`read ${path}`, async () => {
    const found = path === "-" ? undefined : await stat(path);
    if (found?.isDirectory()) return readFolder(path);
    if (found?.isFile() && found.size > MOST_HELD_BYTES) {
      await access(path, constants.R_OK);
      return [{ name: basename(path), data: (await openAsBlob(path)) as Blob }];
    }
    return [{ name: path === "-" ? "" : basename(path), data: await readBytes(path) }];
  });
}
