// Forced tiles and compiler options. A ranking takes them only if its own configs set some.
import type { Ranker } from "../../../wasm/src/ranker-type.ts";
import type { Config, Program, Ranking, RankOptions } from "../../../wasm/src/types.ts";

/** The values that are worth a try, by the option's name. */
export type OptionChoices = Map<string, (string | number)[]>;

export interface Unscored {
  /** Lends `ask` a ranking of this config alone. It throws if the engine refuses the config. */
  alone<Answer>(config: Config, ask: (ranking: Ranking) => Answer | Promise<Answer>): Promise<Answer>;
  options(): Promise<OptionChoices>;
}

/** The options depend on the target alone, so the quickest search gives the engine's list. */
const LEAST_PROGRAM = "HloModule least\nENTRY main {\n  ROOT x = f32[] parameter(0)\n}\n";

export const hasUnscored = ({ tiles, options }: Config): boolean => Object.keys({ ...tiles, ...options }).length > 0;

export const scoredPart = ({ tiles: _tiles, options: _options, ...scored }: Config): Config => scored;

export function unscoredOf(ranker: Ranker, program: Program, setting: Pick<RankOptions, "target" | "model">): Unscored {
  return {
    async alone(config, ask) {
      const ranking = await program.rank({ ...setting, configs: [config] });
      try {
        return await ask(ranking);
      } finally {
        ranking.dispose();
      }
    },
    async options() {
      const { ranking } = await ranker.search(LEAST_PROGRAM, { ...setting, vary: ["options"] });
      const choices: OptionChoices = new Map();
      for (const [name, value] of ranking.flatMap(({ config }) => Object.entries(config?.options ?? {}))) {
        if (value !== null) choices.set(name, [...(choices.get(name) ?? []), value]);
      }
      return choices;
    },
  };
}
