// Other forms of the exported network, to give ONNX Runtime its best chance. Each computes the same outputs.

import { onnx } from "../../../node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js";

const { FLOAT, INT32, INT64 } = onnx.TensorProto.DataType;
const { INT: INT_ATTRIBUTE, FLOAT: FLOAT_ATTRIBUTE } = onnx.AttributeProto.AttributeType;
const NORM_EPSILON = 1e-5;
const ROLES = 3;

/** A decoded model, in which nodes are replaced one by one. */
class Rewriter {
  #count = 0;

  constructor(bytes) {
    this.model = onnx.ModelProto.decode(bytes);
    this.graph = this.model.graph;
    const bias = this.constantOf(this.graph.node.find(({ opType }) => opType === "Expand").input[0]);
    this.width = Number(bias.dims[1]);
  }

  makerOf = (value) => this.graph.node.find(({ output }) => output[0] === value);
  constantOf = (value) => this.graph.initializer.find(({ name }) => name === value);

  constant(dataType, dims, rawData) {
    const name = `added_${this.#count++}`;
    this.graph.initializer.push({ name, dataType, dims, rawData });
    return name;
  }

  input(name) {
    this.graph.input.push({ name, type: { tensorType: { elemType: INT32 } } });
    return name;
  }

  /** `write` gets a function that adds a node, and gives the value that takes the old node's place. */
  replace(old, write) {
    const added = [];
    const value = write((opType, input, attributes = {}) => {
      const attribute = Object.entries(attributes).map(([name, number]) =>
        Number.isInteger(number)
          ? { name, type: INT_ATTRIBUTE, i: number }
          : { name, type: FLOAT_ATTRIBUTE, f: number },
      );
      added.push({ opType, input, attribute, output: [`added_${this.#count++}`] });
      return added.at(-1).output[0];
    });
    added.push({ opType: "Identity", input: [value], output: old.output });
    this.graph.node.splice(this.graph.node.indexOf(old), 1, ...added);
  }

  /** Without what the output no longer needs. */
  encode() {
    const { graph } = this;
    const needed = new Set(graph.output.map(({ name }) => name));
    for (const { input, output } of graph.node.toReversed()) {
      if (needed.has(output[0])) for (const name of input) needed.add(name);
    }
    graph.node = graph.node.filter(({ output }) => needed.has(output[0]));
    for (const list of ["input", "initializer"]) graph[list] = graph[list].filter(({ name }) => needed.has(name));
    return onnx.ModelProto.encode(this.model).finish();
  }
}

const bytesOf = (array) => new Uint8Array(array.buffer);

/** ONNX Runtime's own operator, in place of six. */
function fuseNorms(rewriter) {
  const ones = rewriter.constant(FLOAT, [rewriter.width], bytesOf(new Float32Array(rewriter.width).fill(1)));
  const norms = rewriter.graph.node.filter(({ input }) => rewriter.makerOf(input[1])?.opType === "Reciprocal");
  for (const norm of norms) {
    const attributes = { axis: -1, epsilon: NORM_EPSILON };
    rewriter.replace(norm, (node) => node("SimplifiedLayerNormalization", [norm.input[0], ones], attributes));
  }
}

/** For each index array of a group that hears so many producers and consumers: how many messages it holds. */
const runsOf = ([producers, consumers]) =>
  producers <= 1 && consumers <= 1 ? [1 + producers + consumers] : [1, producers, consumers].filter(Boolean);

/** Dense sums over groups of states that hear equally many, in place of a weighted scatter. */
function groupMessages(rewriter, levels) {
  const { width, makerOf } = rewriter;
  const firstAxis = rewriter.constant(INT64, [1], new Uint8Array(8));
  for (const [round, scatter] of rewriter.graph.node.filter(({ opType }) => opType === "ScatterND").entries()) {
    const table = makerOf(makerOf(scatter.input[2]).input[0]).input[0];
    // The bias goes into the message that a state sends itself.
    const bias = new Uint8Array(4 * ROLES * width);
    bias.set(rewriter.constantOf(makerOf(scatter.input[0]).input[0]).rawData);
    const product = makerOf(makerOf(table).input[0]);
    rewriter.replace(product, (node) =>
      node("Gemm", [...product.input, rewriter.constant(FLOAT, [ROLES * width], bias)]),
    );
    rewriter.replace(scatter, (node) => {
      const sums = levels[round].map((heard) => {
        const runs = runsOf(heard);
        const terms = runs.map((count, run) => {
          const rows = node("Gather", [table, rewriter.input(`group_${round}_${heard}_${run}`)]);
          return count === 1
            ? rows
            : node(runs.length > 1 ? "ReduceMean" : "ReduceSum", [rows, firstAxis], { keepdims: 0 });
        });
        return terms.length > 1 ? node("Sum", terms) : terms[0];
      });
      return node("Concat", sums, { axis: 0 });
    });
  }
}

/** By how many producers and consumers they hear: the first message of each state, and the state. */
function groupsOf(sources) {
  const groups = new Map();
  for (let at = 0, state = 0; at < sources.length; state++) {
    const first = at;
    const heard = [0, 0];
    for (at++; sources[at] % ROLES > 0; at++) heard[(sources[at] % ROLES) - 1]++;
    const key = heard[0] * 2 ** 12 + heard[1];
    if (!groups.has(key)) groups.set(key, { heard, firsts: [], states: [] });
    groups.get(key).firsts.push(first);
    groups.get(key).states.push(state);
  }
  return [...groups].sort(([a], [b]) => a - b).map(([, group]) => group);
}

/** The plan's arrays with each level's states in the order of their groups. */
function groupedPlan(exported, Tensor) {
  const feeds = { features: exported.features, opcodes: exported.opcodes };
  const levels = [];
  let places = Int32Array.from({ length: exported.opcodes.size }, (_, state) => state);
  for (let round = 0; `sources_${round + 1}` in exported; round++) {
    const [sources, self] = ["sources", "self"].map((name) => exported[`${name}_${round + 1}`].data);
    const groups = groupsOf(sources);
    for (const { heard, firsts } of groups) {
      let passed = 0;
      for (const [run, count] of runsOf(heard).entries()) {
        const rows = new Int32Array(count * firsts.length).map((_, at) => {
          const source = sources[firsts[at % firsts.length] + passed + Math.floor(at / firsts.length)];
          return ROLES * places[Math.floor(source / ROLES)] + (source % ROLES);
        });
        feeds[`group_${round}_${heard}_${run}`] = new Tensor(
          rows,
          count > 1 ? [count, firsts.length] : [firsts.length],
        );
        passed += count;
      }
    }
    const order = Int32Array.from(groups.flatMap(({ states }) => states));
    feeds[`self_${round + 1}`] = new Tensor(order.map((state) => places[self[state]]));
    places = new Int32Array(order.length);
    for (let place = 0; place < order.length; place++) places[order[place]] = place;
    levels.push(groups.map(({ heard }) => heard));
  }
  return { feeds, levels, places };
}

function rewritten(exported, ...changes) {
  const rewriter = new Rewriter(exported);
  for (const change of changes) change(rewriter);
  return rewriter.encode();
}

/**
 * Each takes the exported model and its feeds. It gives its own feeds, a function that makes its model, a key that is
 * equal where the models are, and the row of each state's outputs if that is not the state's own.
 */
export const FORMS = {
  exported: (model, feeds) => ({ feeds, key: "", model: () => model }),
  fused: (model, feeds) => ({ feeds, key: "", model: () => rewritten(model, fuseNorms) }),
  grouped(model, exported, Tensor) {
    const { feeds, levels, places } = groupedPlan(exported, Tensor);
    const group = (rewriter) => groupMessages(rewriter, levels);
    return { feeds, places, key: JSON.stringify(levels), model: () => rewritten(model, fuseNorms, group) };
  },
};
