#!/usr/bin/env node

import { Command, CommanderError } from "commander";
import { HlorankError } from "../index.ts";
import { addApply } from "./apply.ts";
import { addExplain } from "./explain.ts";
import { addExport } from "./export.ts";
import { addInspect } from "./inspect.ts";
import { addMeasure } from "./measure.ts";
import { printError, status, writeStdout } from "./output.ts";
import { addRank } from "./rank.ts";
import { addDiff, addReport } from "./report.ts";
import { addServe, addSite } from "./site.ts";
import { addVerify } from "./verify.ts";

declare const HLORANK_VERSION: string;

const EXIT_BAD_INPUT = 1;
const EXIT_BAD_USAGE = 2;
const EXIT_GRACE_MS = 100;

const EXAMPLES = `
Examples:
  hlorank report model.hlo --target tpu-v6e
  hlorank diff old.hlo new.hlo --target tpu-v6e
  hlorank rank model.hlo --target cpu
  hlorank explain model.hlo --target cpu --pick 2
  hlorank apply model.hlo --target cpu -o pinned.hlo`;

const cli = new Command("hlorank")
  .description("See where an XLA program's time and memory go, and rank its configs with a learned cost model.")
  .version(HLORANK_VERSION)
  .configureOutput({ writeOut: writeStdout })
  .showHelpAfterError("Add --help for the usage.")
  .addHelpText("after", EXAMPLES)
  .exitOverride();
addReport(cli);
addDiff(cli);
addInspect(cli);
addRank(cli);
addExplain(cli);
addApply(cli);
addVerify(cli);
addMeasure(cli);
addServe(cli);
addSite(cli);
addExport(cli);

let isLeaving = false;

/** Ends even if work is pending. Exiting at once can deadlock Node 26, while V8 still compiles in the background. */
function leave(exitCode: number): void {
  isLeaving = true;
  process.once("exit", () => {
    process.exitCode = exitCode;
  });
  setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
}

process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
  if (isLeaving) return;
  // A reader such as `head` has seen enough.
  if (code === "EPIPE") return leave(0);
  printError("error", `Could not write the output: ${message}`);
  leave(EXIT_BAD_INPUT);
});

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_USAGE;
  } else if (error instanceof HlorankError) {
    printError("error", error.message);
    leave(error.code === "usage" ? EXIT_BAD_USAGE : EXIT_BAD_INPUT);
  } else {
    throw error;
  }
}

try {
  await cli.parseAsync();
  status("");
} catch (error) {
  // Once the output has failed, the rest follows from that.
  if (!isLeaving) fail(error);
}
