import { type Command, Option } from "commander";
import type { ApplyFormat } from "../types.ts";
import { writeOutput } from "./files.ts";
import { printError, warn } from "./output.ts";
import { FILE_HELP, pickOption, type RankFlags, rankFile, withRankOptions } from "./ranking.ts";

interface ApplyFlags extends RankFlags {
  pick: number;
  format: ApplyFormat;
  output?: string;
}

export function addApply(cli: Command): void {
  const command = cli
    .command("apply")
    .description("write a config as pinned HLO, as lines of JAX or as a configs file");
  const format = new Option("--format <format>", "what to write").choices(["hlo", "jax", "json"]).default("hlo");
  withRankOptions(command.argument("<file>", FILE_HELP))
    .addOption(pickOption())
    .addOption(format)
    .option("-o, --output <file>", "where to write it; stdout by default")
    .action(async (file: string, flags: ApplyFlags) => {
      const { ranking } = await rankFile(file, flags);
      const { text, warnings } = await ranking.apply(flags.pick, flags.json ? "json" : flags.format);
      warn(...warnings);
      printError("note", ranking.result.model.caveat);
      await writeOutput(flags.output, text);
    });
}
