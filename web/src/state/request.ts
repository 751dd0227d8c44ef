// All that was asked for, as one value, and the ways to change it. Whatever is on show follows from it.
import type { Backend, Layout, Target } from "../../../wasm/src/types.ts";
import type { Brought } from "./sniff.ts";
import { fromUrl, type Sample, type Source } from "./sources.ts";

export interface Request {
  files: Source[];
  module?: string;
  configs: Source[];
  /** The module that the configs belong to, once another has been chosen. */
  configsModule?: string;
  /** Other versions of the program. */
  compare: Source[][];
  model?: Source;
  /** It wins over what a file states. The reader's lasts until the next file, and the author's beyond it. */
  target?: Target;
  /** The reader's last choice, for files that state no target. */
  fallback?: Target;
  backend?: Backend;
  authoredModule?: boolean;
  authoredTarget?: boolean;
}

export interface LayoutEdit {
  instruction: string;
  slot: number;
  layout: Layout;
}

/** Of one entry in a part of a config other than its layouts. With no value, the entry goes. */
export interface EntryEdit {
  field: "tile" | "tiles" | "arguments" | "options";
  key: string;
  value: unknown;
}

export type Edit = LayoutEdit | EntryEdit;

export interface State {
  request: Request;
  /** The selected row of the ranking, from 1, and the hand edits of its config. */
  place: number;
  edits: Edit[];
}

/** It returns the same object if there is nothing to change. */
export type Change = (state: State) => State;

export const EMPTY: State = { request: { files: [], configs: [], compare: [] }, place: 1, edits: [] };

export const sameList = <Item>(a: Item[], b: Item[]): boolean =>
  a.length === b.length && a.every((item, at) => item === b[at]);

export const sameRanking = (a: Request, b: Request): boolean =>
  sameList(a.files, b.files) &&
  sameList(a.configs, b.configs) &&
  (["module", "configsModule", "model", "target"] as const).every((name) => a[name] === b[name]) &&
  (a.backend ?? "native") === (b.backend ?? "native") &&
  (a.target !== undefined || a.fallback === b.fallback);

export const sameAnswers = (a: Request, b: Request): boolean => sameRanking(a, b) && sameList(a.compare, b.compare);

export const configsInUse = ({ configs, configsModule, module }: Request): Source[] =>
  configsModule === undefined || configsModule === module ? configs : [];

/** A selection belongs to its ranking. */
export const asking =
  (changes: Partial<Request> | ((request: Request) => Partial<Request>)): Change =>
  (state) => {
    const request = { ...state.request, ...(typeof changes === "function" ? changes(state.request) : changes) };
    return sameRanking(request, state.request) ? { ...state, request } : { ...EMPTY, request };
  };

/** What comes next may state its own target. */
const yieldingTarget = (request: Request): Partial<Request> => (request.authoredTarget ? {} : { target: undefined });

export const withConfigs = (request: Request, configs: Source[]): Partial<Request> => ({
  ...yieldingTarget(request),
  configs,
  configsModule: undefined,
});

export const withProgram = (request: Request, files: Source[]): Partial<Request> => ({
  ...withConfigs(request, []),
  files,
  module: undefined,
  authoredModule: false,
  compare: [],
});

export const opening = ({ programs, configs, model }: Brought): Change =>
  asking((request) => ({
    ...(programs.length > 0 && withProgram(request, programs)),
    ...(configs.length > 0 && withConfigs(request, configs)),
    ...(model && { model, target: undefined, authoredTarget: false }),
  }));

export const openingSample = ({ src, configs, compare }: Sample): Change =>
  asking((request) => ({
    ...withProgram(request, [fromUrl(src)]),
    configs: configs ? [fromUrl(configs)] : [],
    compare: compare ? [[fromUrl(compare)]] : [],
  }));

export const closing: Change = asking((request) => withProgram(request, []));

export const choosingTarget = (target: Target): Change => asking({ target, fallback: target, authoredTarget: false });

/** `shown` is the id of the module on show, to which any configs belong. */
export const choosingModule = (module: string, shown: string | undefined): Change =>
  asking(({ configs, configsModule }) => ({
    module,
    authoredModule: false,
    configsModule: configs.length > 0 ? (configsModule ?? shown) : undefined,
  }));

/** The target on show stays, though it may have come from what is removed. */
export const removing = (what: "model" | "configs", shown: Target | undefined): Change =>
  asking(({ target }) => ({
    ...(what === "model" ? { model: undefined } : { configs: [], configsModule: undefined }),
    ...(!target && shown && { target: shown, fallback: shown, authoredTarget: false }),
  }));

export const selecting =
  (place: number): Change =>
  (state) =>
    place === state.place ? state : { ...state, place, edits: [] };

export const editing =
  (edit: Edit): Change =>
  (state) => ({ ...state, edits: [...state.edits, edit] });

export const discardingEdits: Change = (state) => ({ ...state, edits: [] });
