import { announce, findOnPath, isExecutable, run, StepError } from "./run.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const advice = "Chromium is needed. Install it or Chrome, and put it on PATH or set CHROMIUM to its path.";

/** The path of Chromium, which is installed first where apt can do that without a password. */
export async function chromium() {
  const setting = process.env.CHROMIUM;
  if (setting) {
    if (!isExecutable(setting)) throw new StepError(`CHROMIUM is set to ${setting}, which is not a program.`);
    return setting;
  }
  if (!findOnPath(NAMES) && findOnPath(["apt-get"])) {
    announce("Installing Chromium with apt");
    for (const action of [["update"], ["install", "-y", "--no-install-recommends", "chromium"]]) {
      const args = ["DEBIAN_FRONTEND=noninteractive", "apt-get", ...action];
      if (process.getuid?.() === 0) await run("env", args, { output: "on-failure", advice });
      else await run("sudo", ["-n", "env", ...args], { output: "on-failure", advice });
    }
  }
  const path = findOnPath(NAMES);
  if (!path) throw new StepError(advice);
  return path;
}
