// Which config of a ranking is being looked at, with the user's hand edit if there is one.
import type { Config, Layout, Pick, Ranking } from "../../../wasm/src/types.ts";
import { withLayout } from "../text/layouts.ts";

export interface Selection {
  /** The place in the ranking, from 1; for an edit, that of the config which it started from. */
  place: number;
  edit?: { config: Config; score: number; rank: number };
}

export interface LayoutEdit {
  instruction: string;
  slot: number;
  layout: Layout;
}

export const pickOf = ({ place, edit }: Selection): Pick => edit?.config ?? place;

export const configOf = async (ranking: Ranking, { place, edit }: Selection): Promise<Config> =>
  edit?.config ?? ranking.config(place);

export function nameOf(ranking: Ranking, { place, edit }: Selection): string {
  const name = ranking.result.ranking[place - 1]?.name ?? "";
  return edit ? `${name}, edited` : name;
}

export async function edited(ranking: Ranking, selection: Selection, change: LayoutEdit): Promise<Selection> {
  const config = withLayout(await configOf(ranking, selection), change.instruction, change.slot, change.layout);
  return { place: selection.place, edit: { config, ...(await ranking.score(config)) } };
}

/** Waits a moment, so that running down the ranking with a key held does not queue a question for every row. */
export async function settle(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, 50));
  signal.throwIfAborted();
}
