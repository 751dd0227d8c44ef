// Generated profiles of any length: one program of 100 instructions, run again and again.

import { message } from "../../api/evidence.js";
import { lines } from "./synthetic.js";

const INSTRUCTIONS = 100;
const PROGRAM = "jit_step(1)";
const SHAPE = "f32[128,128]{1,0:T(8,128)}";
const textOf = (n) => `%tanh.${n} = ${SHAPE} tanh(${SHAPE} %x)`;
const runsIn = (events) => Math.ceil(events / INSTRUCTIONS);

/** An instruction takes a microsecond. */
export function traceOf(events) {
  const head = [
    { ph: "M", pid: 0, name: "process_name", args: { name: "/device:TPU:0" } },
    ...["XLA Modules", "XLA Ops"].map((name, tid) => ({ ph: "M", pid: 0, tid, name: "thread_name", args: { name } })),
  ];
  const event = (tid, name, ts, dur, args) => ({ ph: "X", pid: 0, tid, name, ts, dur, args });
  const runs = lines(runsIn(events), (run) => event(0, PROGRAM, run * INSTRUCTIONS, INSTRUCTIONS));
  const ops = lines(events, (n) => event(1, `tanh.${n % INSTRUCTIONS}`, n, 1, { long_name: textOf(n % INSTRUCTIONS) }));
  return JSON.stringify({ displayTimeUnit: "ns", traceEvents: [head, runs, ops].flat() });
}

/** Each event has as many bytes, so that one can be copied, and its start written in. */
function lineOf(name, count, kindOf, lengthPs) {
  const START_BYTES = 7;
  const lead = (kind) => message([4, message([1, kind], [3, lengthPs], [2, 2 ** (7 * START_BYTES - 1)])]);
  const patterns = lines(INSTRUCTIONS + 2, lead);
  const size = patterns[0].length;
  const events = Buffer.alloc(count * size);
  for (let n = 0; n < count; n++) {
    events.set(patterns[kindOf(n)], n * size);
    for (let byte = 0, rest = n * lengthPs; byte < START_BYTES; byte++, rest = Math.floor(rest / 128)) {
      events[(n + 1) * size - START_BYTES + byte] = (rest % 128) | (byte + 1 < START_BYTES ? 128 : 0);
    }
  }
  return Buffer.concat([message([2, name]), events]);
}

export function xplaneOf(events) {
  const kinds = ["", PROGRAM, ...lines(INSTRUCTIONS, textOf)];
  const plane = message(
    [2, "/device:TPU:0"],
    [3, lineOf("XLA Modules", runsIn(events), () => 1, INSTRUCTIONS * 1e6)],
    [3, lineOf("XLA Ops", events, (n) => 2 + (n % INSTRUCTIONS), 1e6)],
    ...kinds.map((name, id) => [4, message([1, id], [2, message([1, id], [2, name])])]),
  );
  return message([1, plane]);
}
