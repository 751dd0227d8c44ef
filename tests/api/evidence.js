// One small run of a TPU in each of the profiler's formats, a dump, and an out-of-memory message.

import { TWO_DOTS } from "./support.js";

const varint = (value) => {
  const bytes = [];
  for (let rest = BigInt.asUintN(64, BigInt(value)); rest > 0n || bytes.length === 0; rest >>= 7n) {
    bytes.push(Number(rest & 127n) | (rest > 127n ? 128 : 0));
  }
  return Buffer.from(bytes);
};

/** A protobuf message from [number, value] pairs. A value is an integer, a string, or another message. */
export function message(...fields) {
  return Buffer.concat(
    fields.flatMap(([number, value]) =>
      typeof value === "number" || typeof value === "bigint"
        ? [varint(8 * number), varint(value)]
        : [varint(8 * number + 2), varint(Buffer.byteLength(value)), Buffer.from(value)],
    ),
  );
}

const WIDE = "bf16[4096,64]{1,0:T(8,128)(2,1)}";
const TURNED = "bf16[4096,64]{0,1:T(8,128)(2,1)}";
const STATE = `(s32[]{:T(128)}, ${WIDE})`;

const OPS = {
  "copy.1": {
    text: `%copy.1 = ${WIDE} copy(${TURNED} %x.1)`,
    stats: { tf_op: "jit(step)/transpose:", source: "net.py:4", bytes_accessed: "1048576" },
  },
  "while.2": {
    text: `%while.2 = ${STATE} while(${STATE} %tuple.9), condition=%condition, body=%body`,
    stats: { tf_op: "jit(step)/while:" },
  },
  "fusion.3": {
    text: `%fusion.3 = ${WIDE} fusion(${WIDE} %h, bf16[64,64]{1,0:T(8,128)(2,1)} %w), kind=kOutput, calls=%fused`,
    stats: { tf_op: "jit(step)/while/body/dot_general:", source: "net.py:7", model_flops: "33554432" },
  },
  "iota.1": { text: "%iota.1 = s32[256]{0:T(256)} iota(), iota_dimension=0", stats: { tf_op: "jit(init)/iota:" } },
};

export const STEP = "jit_step(18446744073709551000)";
const INIT = "jit_init(7)";

/** Each is [name, start, duration], in microseconds. The second step's copy is slower. */
const RUNS = [
  [INIT, 0, 2],
  [STEP, 100, 50],
  [STEP, 200, 54],
];
const stepAt = (start, copy) => [
  ["copy.1", start, copy],
  ["while.2", start + copy, 33],
  ...[0, 1, 2].map((trip) => ["fusion.3", start + copy + 1 + 10.5 * trip, 10]),
];
const EVENTS = [["iota.1", 0, 1.5], ...stepAt(100, 12), ...stepAt(200, 16)];

/** For one step: each instruction's own time and its runs. */
export const EXPECTED = { "fusion.3": [30, 3], "copy.1": [14, 1], "while.2": [3, 1] };

export function chromeTrace({ slower = 1, devices = 2 } = {}) {
  const device = (_, pid) => [
    { ph: "M", pid, name: "process_name", args: { name: `/device:TPU:${pid}` } },
    ...["XLA Modules", "XLA Ops", "Async XLA Ops"].map((name, tid) => ({
      ph: "M",
      pid,
      tid,
      name: "thread_name",
      args: { name },
    })),
    ...RUNS.map(([name, ts, dur]) => ({ ph: "X", pid, tid: 0, name, ts: ts * slower, dur: dur * slower })),
    ...[1, 2].flatMap((tid) =>
      EVENTS.map(([name, ts, dur]) => {
        const args = { long_name: OPS[name].text, ...OPS[name].stats };
        return { ph: "X", pid, tid, name, ts: ts * slower, dur: dur * slower, args };
      }),
    ),
  ];
  return { displayTimeUnit: "ns", traceEvents: Array.from({ length: devices }, device).flat() };
}

export function xplane({ slower = 1 } = {}) {
  const stats = ["", "device_type_string", "tf_op", "source", "bytes_accessed", "model_flops"];
  const kinds = ["", INIT, STEP, ...Object.keys(OPS)];
  const stat = ([name, value]) => message([1, stats.indexOf(name)], [5, value]);
  const entry = (id, ...fields) => message([1, id], [2, message([1, id], ...fields)]);
  const event = ([name, start, duration]) =>
    message([1, kinds.indexOf(name)], [2, start * slower * 1e6], [3, duration * slower * 1e6]);
  const line = (name, events) =>
    message([2, name], [3, 1_790_000_000n * 10n ** 9n], ...events.map((e) => [4, event(e)]));
  const statsOf = (name) => Object.entries(OPS[name]?.stats ?? {}).map((each) => [5, stat(each)]);
  const plane = message(
    [2, "/device:TPU:0"],
    [3, line("XLA Modules", RUNS)],
    [3, line("XLA Ops", EVENTS)],
    ...kinds.map((name, id) => [4, entry(id, [2, OPS[name]?.text ?? name], ...statsOf(name))]),
    ...stats.map((name, id) => [5, entry(id, [2, name])]),
    [6, stat(["device_type_string", "TPU v5 Lite"])],
  );
  return message([1, plane]);
}

export function opProfile() {
  const node = ([name, [time, runs]]) => ({
    name,
    metrics: { rawTime: 2e6 * time, occurrences: 2 * runs },
    xla: { expression: OPS[name].text, provenance: OPS[name].stats.tf_op, category: name.split(".")[0] },
  });
  const program = { name: STEP, children: [{ name: "all", children: Object.entries(EXPECTED).map(node) }] };
  return { byProgram: { name: "by_program", children: [program] }, deviceType: "TPU" };
}

export const TILED = "f32[1024,64]{1,0:T(8,128)}";
const optimised = (config = "") => `HloModule jit_step, is_scheduled=true
ENTRY main {
  x = f32[1024,64]{0,1:T(8,128)} parameter(0)
  copy.1 = ${TILED} copy(x), metadata={op_name="jit(step)/turn" source_file="net.py" source_line=3}${config}
  ROOT negate.2 = ${TILED} negate(copy.1)${config}
}
`;
export const ASSIGNMENT = `BufferAssignment:
allocation 0: size 262144, parameter 0, shape |f32[1024,64]| at ShapeIndex {}:
 value: <1 x @0> (size=262144,offset=0): f32[1024,64]{0,1:T(8,128)}
allocation 1: size 524288, output shape is |f32[1024,64]|, maybe-live-out:
 value: <3 negate.2 @0> (size=524288,offset=0): ${TILED}
allocation 2: size 540672, preallocated-temp:
 value: <2 copy.1 @0> (size=524288,offset=16384): ${TILED}
allocation 3: size 67108864, color 1, preallocated-temp:
`;
export const DUMP = {
  "module_0003.jit_step.before_optimizations.txt": TWO_DOTS.replace("two_dots", "jit_step"),
  "module_0005.jit_step.after_codegen.txt": optimised(', backend_config={"window_config":{"estimated_cycles":"3000"}}'),
  "module_0005.jit_step.after_optimizations-buffer-assignment.txt": ASSIGNMENT,
  "module_0005.jit_step.after_optimizations-live-range.txt":
    "HloLiveRange (max 3):\n  Live ranges at 2 (peak):\n    copy.1{}: 524288 bytes\n    x{}: 262144 bytes\n",
  "module_0005.jit_step.after_optimizations-memory-usage-report.txt": "Total bytes used: 1327104 (1.27MiB)\n",
  "module_0005.jit_step.after_optimizations.txt": optimised(),
  "module_0005.jit_step.target_arguments.txt": 'version: TPU_VERSION_VIPERFISH\nvariant: "lite"\n',
};

export const OOM = `RESOURCE_EXHAUSTED: XLA:TPU compile permanent error. Ran out of memory in memory space hbm. Used 34.50G of 31.25G hbm. Exceeded hbm capacity by 3.25G.

Total hbm usage >= 34.75G:
    reserved        256.00M
    program          32.50G
    arguments         2.00G

Output size 2.50G; shares 2.00G with arguments.

Program hbm requirement 32.50G:
    global           1.00M
    HLO temp         32.50G (4.6% utilization: Unpadded (1.50G) Padded (32.50G), 0.0% fragmentation (0B))

  Largest program allocations in hbm:

  1. Size: 32.00G
     Operator: op_name="jit(step)/mesh/gather" source_file="/home/me/mesh.py" source_line=41
     Shape: s32[67108864,4]{1,0:T(8,128)}
     Unpadded size: 1.00G
     Extra memory due to padding: 31.00G (32.0x expansion)
     XLA label: fusion.12 = fusion(points.1, iota.3), kind=kLoop, calls=fused_computation.12
     Allocation type: HLO temp
     ==========================

  2. Size: 512.00M
     Shape: bf16[16384,16384]{1,0:T(8,128)(2,1)}
     Unpadded size: 512.00M
     XLA label: %fusion.4 = (f32[16384]{0:T(1024)}, bf16[16384,16384]{1,0:T(8,128)(2,1)}) fusion(f32[16384]{0:T(1024)} %a, f32[163...
     Allocation type: HLO temp
     ==========================
`;
