// The scripts are JavaScript with checked types, as they must run on a bare Node 20 before anything is installed.

import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");

/** A failure whose message says what to do. */
export class StepError extends Error {}

/**
 * Progress goes to stderr, so that a command's own output can be piped.
 * @param {string} message
 */
export function announce(message) {
  console.error(`==> ${message}`);
}

/**
 * @typedef {object} RunOptions
 * @property {NodeJS.ProcessEnv} [env] Added to this process's environment.
 * @property {"stderr" | "inherit" | "on-failure"} [output] Where the program's output goes; stderr by default.
 * @property {string} [cwd] The repository's root by default.
 */

/**
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {Promise<number>} The exit code.
 */
export function exitCodeOf(program, args, { env, output = "stderr", cwd = root } = {}) {
  /** @type {Record<typeof output, import("node:child_process").StdioOptions>} */
  const stdio = { stderr: ["ignore", 2, 2], inherit: "inherit", "on-failure": ["ignore", "pipe", "pipe"] };
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: stdio[output] });
  /** @type {Buffer[]} */
  const held = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (piece) => held.push(piece));

  // A server or a trainer must not outlive the script that started it.
  const terminate = () => child.kill();
  if (output === "inherit") process.once("SIGTERM", terminate);

  return new Promise((done) => {
    child.on("error", (error) => console.error(`Could not run ${program}: ${error.message}`));
    child.on("close", (code) => {
      process.off("SIGTERM", terminate);
      if (code !== 0) process.stderr.write(Buffer.concat(held));
      done(code === null || code < 0 ? 1 : code);
    });
  });
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions & { advice: string }} options `advice` is what to tell the user if it fails.
 */
export async function run(program, args, options) {
  if ((await exitCodeOf(program, args, options)) !== 0) throw new StepError(options.advice);
}

/**
 * @param {string[]} names
 * @returns {string | undefined} The path of the first of these programs that is on PATH.
 */
export function findOnPath(names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

/** @param {string} path */
export function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * Runs a script's body, and reports a failed step without a stack trace.
 * @param {() => Promise<unknown>} body May return an exit code.
 */
export async function main(body) {
  try {
    const code = await body();
    if (typeof code === "number") process.exitCode = code;
  } catch (error) {
    if (!(error instanceof StepError)) throw error;
    console.error(`\nerror: ${error.message}`);
    process.exitCode = 1;
  }
}
