import { compile } from "./cmake.js";
import { announce, StepError } from "./run.js";

/** Builds dist/, installing whatever that takes. */
export async function buildPackage() {
  await compile("wasm");
  announce("Bundling dist/");
  // Not imported sooner: its packages may only just have been installed.
  const { bundle } = await import("./bundle.js");
  await bundle().catch((error) => {
    throw "errors" in error ? new StepError("Bundling failed. Fix the error above.") : error;
  });
}
