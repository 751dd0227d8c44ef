// The readers in WebAssembly.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";
import { createRanker } from "../../dist/index.js";
import { fixture, inspectIn, newCore } from "./support.js";

const ranker = await createRanker();
after(() => ranker.dispose());

function npy(type, shape, items) {
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape.join(", ")},), }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"), Buffer.from(items.buffer)]);
}

/** The arrays of layout.npz with some replaced, or left out where null. */
function npzWith(changes) {
  const arrays = unzipSync(fixture("layout.npz"));
  for (const [name, array] of Object.entries(changes)) {
    if (array) arrays[`${name}.npy`] = array;
    else delete arrays[`${name}.npy`];
  }
  return zipSync(arrays, { level: 0 });
}

test("one program as text and as a proto gets identical scores", async () => {
  const text = fixture("constructs.hlo");
  const outputs = [null, [0, 1, 2, 3], [2, 0, 3, 1]];
  const configs = outputs.map((output) => ({ layouts: { conv: { output, operands: [output] } } }));
  for (const target of ["cpu", "tpu"]) {
    const fromText = await ranker.rank(text, { module: "windows_and_slices", target, configs });
    const fromProto = await ranker.rank(fixture("windows_and_slices.pb"), { target, configs });
    assert.deepEqual(fromProto.ranking, fromText.ranking);
    assert.ok(new Set(fromText.ranking.map(({ score }) => score)).size > 1);
  }
});

test("every format is told by its content", async () => {
  for (const [name, format, configs] of [
    ["constructs.hlo", "hlo-text", 0],
    ["literals.pb", "hlo-proto", 0],
    ["layout_tuning.pb.gz", "tpugraphs-pb", 2],
    ["tile_tuning.pb", "tpugraphs-pb", 3],
    ["layout_fortran_stored.npz", "tpugraphs-npz", 3],
    ["tile.npz", "tpugraphs-npz", 3],
  ]) {
    const inspection = await ranker.inspect({ name: "misleading.json", data: fixture(name) });
    assert.deepEqual([inspection.format, inspection.configs], [format, configs], name);
  }
});

test("a zipped folder gives its program with the configs beside it", async () => {
  const zip = zipSync({
    "dump/notes.txt": Buffer.from("Nothing here."),
    "dump/f.pb.gz": gzipSync(fixture("source_tables.pb")),
    "dump/f.configs.json": Buffer.from('[{"layouts": {"y": {"output": [0, 1]}}}]'),
  });
  const { name, configs } = await ranker.inspect(zip);
  assert.deepEqual([name, configs], ["source_tables", 1]);
});

test("damaged TpuGraphs arrays are refused, by name", async () => {
  const edges = (...ends) => ({ edge_index: npy("<i4", [ends.length / 2, 2], Int32Array.from(ends)) });
  const firstPin = (value) => ({
    node_config_feat: npy("<f4", [3, 2, 18], new Float32Array(108).fill(-1).fill(value, 0, 1)),
  });
  for (const [changes, message] of [
    [{ node_feat: npy("<f4", [4, 140], new Float32Array(560).fill(Number.NaN, 300)) }, /node_feat.*NaN.*node 2/],
    [{ node_feat: npy("<f4", [4, 139], new Float32Array(556)) }, /node_feat.*140 columns/],
    [{ node_feat: npy("<f4", [4, 140], new Float32Array(500)) }, /node_feat is cut short/],
    [{ node_opcode: null }, /node_opcode is missing/],
    [{ node_opcode: npy("<U1", [4], new Int32Array(4)) }, /node_opcode has dtype <U1/],
    [edges(2, 0, 2, 1, 3, 4), /edge_index holds 4, which is out of range/],
    [edges(2, 0, 2, 3, 3, 2), /cycle/],
    [{ node_config_ids: npy("<i4", [2], Int32Array.of(2, -1)) }, /node_config_ids holds -1/],
    [{ config_runtime: npy("<f8", [3], Float64Array.of(1, Number.NaN, 1)) }, /config_runtime.*NaN.*config 1/],
    [{ config_runtime: npy("<f8", [2], Float64Array.of(1, 1)) }, /config_runtime has shape \(2\)/],
    [firstPin(Number.NaN), /node_config_feat holds nan at \[0, 0, 0\]/],
    [firstPin(2), /Config 0.*dot\.2.*out of range/],
    [{ node_config_feat: npy("<f4", [3_000_000, 2, 18], new Float32Array(0)) }, /too many configs/],
  ]) {
    await assert.rejects(ranker.inspect(npzWith(changes)), { message });
  }
  await assert.rejects(ranker.inspect(zipSync({ "w.npy": npy("<f4", [1], new Float32Array(1)) })), /not a TpuGraphs/);
});

test("configs stream in: the engine grows by far less than their array", async () => {
  const count = 200_000;
  const choices = new Float64Array(count * 2 * 18).fill(-1);
  for (let config = 0; config < count; config++) choices[config * 36] = config % 2;
  const npz = npzWith({ node_config_feat: npy("<f8", [count, 2, 18], choices), config_runtime: null });
  const core = await newCore();
  const before = core.memoryBytes;
  assert.equal((await inspectIn(core, new Blob([npz]))).configs, count);
  assert.ok(core.memoryBytes - before < choices.byteLength / 4, `it grew by ${core.memoryBytes - before} bytes`);
});
