import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, findOnPath, isExecutable, StepError } from "./run.js";

const MICROMAMBA_RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";
const DOWNLOAD_TIMEOUT_MS = 300_000;
const WAY_OUT = "Put micromamba, mamba or conda on PATH and run the command again.";

/** @type {Record<string, string>} */
const CONDA_PLATFORMS = {
  "linux-x64": "linux-64",
  "linux-arm64": "linux-aarch64",
  "darwin-x64": "osx-64",
  "darwin-arm64": "osx-arm64",
};

/** @param {string} url */
async function download(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new StepError(`Could not download ${url} (${/** @type {Error} */ (error).message}). ${WAY_OUT}`);
  }
}

/** @param {string} folder */
async function downloadMicromamba(folder) {
  const platform = CONDA_PLATFORMS[`${process.platform}-${process.arch}`];
  if (!platform) throw new StepError("The build needs Linux or macOS. On Windows, use WSL.");
  const url = `${process.env.HLORANK_MICROMAMBA_URL ?? MICROMAMBA_RELEASE}/micromamba-${platform}`;
  announce(`No conda client is on PATH: downloading ${url}`);
  const program = await download(url);
  const checksum = (await download(`${url}.sha256`)).toString().trim().split(/\s/)[0];
  if (createHash("sha256").update(program).digest("hex") !== checksum) {
    throw new StepError(`${url} does not match its checksum. ${WAY_OUT}`);
  }
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "micromamba.partial"), program, { mode: 0o755 });
  renameSync(join(folder, "micromamba.partial"), join(folder, "micromamba"));
}

/**
 * The user's own conda client, or else a micromamba that is kept, with its package cache, in `folder`.
 * @param {string} folder
 * @returns {Promise<{ program: string, env: NodeJS.ProcessEnv }>}
 */
export async function condaClient(folder) {
  const installed = findOnPath(["micromamba", "mamba", "conda"]);
  if (installed) return { program: installed, env: {} };
  const program = join(folder, "micromamba");
  if (!isExecutable(program)) await downloadMicromamba(folder);
  return { program, env: { MAMBA_ROOT_PREFIX: folder } };
}
