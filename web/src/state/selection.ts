// Which config of a ranking is being looked at, and the questions that several views ask about it.
import type {
  Applied,
  ApplyFormat,
  Config,
  Explanation,
  GraphNode,
  GraphView,
  Pick,
  Ranking,
} from "../../../wasm/src/types.ts";
import { entriesOf, withLayout } from "../text/layouts.ts";
import type { Ranked } from "./answers.ts";
import type { Edit } from "./request.ts";
import { hasUnscored, scoredPart } from "./unscored.ts";

export interface Selection {
  /** The place in the ranking, from 1; for an edit, that of the config which it started from. */
  place: number;
  /** `scored` is the part of `config` that the model reads. */
  edit?: { config: Config; scored: Config; score: number; rank: number };
}

export const pickOf = ({ place, edit }: Selection): Pick => edit?.scored ?? place;

export const configOf = async (ranking: Ranking, { place, edit }: Selection): Promise<Config> =>
  edit?.config ?? ranking.config(place);

export function nameOf(ranking: Ranking, { place, edit }: Selection): string {
  const name = ranking.result.ranking[place - 1]?.name ?? "";
  return edit ? `${name}, edited` : name;
}

function withEdit(config: Config, edit: Edit): Config {
  if ("slot" in edit) return withLayout(config, edit.instruction, edit.slot, edit.layout);
  const { [edit.key]: _, ...others } = entriesOf(config, edit.field);
  return { ...config, [edit.field]: edit.value === undefined ? others : { ...others, [edit.key]: edit.value } };
}

export const withEdits = (config: Config, edits: Edit[]): Config => edits.reduce(withEdit, config);

export async function edited({ ranking, unscored }: Ranked, place: number, edits: Edit[]): Promise<Selection> {
  const base = await ranking.config(place);
  const config = { ...withEdits(base, edits), name: "edited" };
  // A bad tile or option is refused at once, and not first in Apply.
  if (hasUnscored(config)) await unscored.alone(config, () => {});
  const scored = { ...scoredPart(config), ...(base.tiles && config.tiles && { tiles: config.tiles }) };
  return { place, edit: { config, scored, ...(await ranking.score(scored)) } };
}

export function applied({ ranking, unscored }: Ranked, selection: Selection, format: ApplyFormat): Promise<Applied> {
  const config = selection.edit?.config;
  return config && hasUnscored(config)
    ? unscored.alone(config, (own) => own.apply(1, format))
    : ranking.apply(pickOf(selection), format);
}

/** Keeps each ranking's last answer, which for a large program takes seconds to get. */
function keepingLast<Answer>(ask: (ranking: Ranking, pick: Pick) => Promise<Answer>): typeof ask {
  const kept = new WeakMap<Ranking, { pick: Pick; answer: Promise<Answer> }>();
  return (ranking, pick) => {
    const last = kept.get(ranking);
    if (last?.pick === pick) return last.answer;
    const answer = ask(ranking, pick);
    kept.set(ranking, { pick, answer });
    answer.catch(() => kept.delete(ranking));
    return answer;
  };
}

export const graphOf = keepingLast<GraphView>((ranking, pick) => ranking.graph(pick));

const BLANK: Config = { layouts: {} };
const keptDefaultGraph = keepingLast<GraphView>((ranking, pick) => ranking.graph(pick));

const dimensions = new WeakMap<Ranking, Promise<Map<string, GraphNode>>>();

/** The graph's nodes by name, for what no config changes, such as shapes. `pick` is a config whose graph is needed anyway. */
export function nodesOf(ranking: Ranking, pick: Pick): Promise<Map<string, GraphNode>> {
  if (ranking.result.problem !== "layout") return Promise.resolve(new Map());
  const nodes =
    dimensions.get(ranking) ??
    graphOf(ranking, pick).then((view) => new Map(view.nodes.map((node) => [node.id, node])));
  dimensions.set(ranking, nodes);
  nodes.catch(() => dimensions.delete(ranking));
  return nodes;
}

/** A config's graph leaves out the arguments that it fuses away, so those to edit come from the default's. */
export const defaultGraphOf = (ranking: Ranking): Promise<GraphView> => keptDefaultGraph(ranking, BLANK);

/** Against the compiler's default. */
export const explanationOf = keepingLast<Explanation>((ranking, pick) =>
  ranking.explain(pick, ranking.result.default_rank ?? undefined),
);

/** Waits a moment, so that running down the ranking with a key held does not queue a question for every row. */
export async function settle(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, 50));
  signal.throwIfAborted();
}
