// Generated programs of any size.

export const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n));

export const moduleOf = (body, callees = []) =>
  `HloModule chain\n\n${callees.join("")}ENTRY main {\n  ${[...body.slice(0, -1), `ROOT ${body.at(-1)}`].join("\n  ")}\n}\n`;

const DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";
const SQUARE = "f32[128,128]";
const BLOCK_INSTRUCTIONS = 100;

function block(n, input, rows) {
  const [hidden, heads] = [16 * (2 + n), 2 ** (1 + (n % 4))];
  const [flat, wide, split] = [`f32[${rows},64]`, `f32[${rows},${hidden}]`, `f32[${rows},${heads},${hidden / heads}]`];
  const body = [
    `up.${n} = f32[64,${hidden}] parameter(${2 * n + 1})`,
    `down.${n} = f32[${hidden},64] parameter(${2 * n + 2})`,
    `dot.${n} = ${wide} dot(${input}, up.${n}), ${DOT}`,
    `split.${n} = ${split} reshape(dot.${n})`,
    `step.${n}.0 = ${split} tanh(split.${n})`,
  ];
  const steps = BLOCK_INSTRUCTIONS - body.length - 3;
  for (let step = 1; step <= steps; step++) {
    body.push(`step.${n}.${step} = ${split} ${step % 2 ? "negate" : "abs"}(step.${n}.${step - 1})`);
  }
  body.push(
    `merge.${n} = ${wide} reshape(step.${n}.${steps})`,
    `project.${n} = ${flat} dot(merge.${n}, down.${n}), ${DOT}`,
    `out.${n} = ${flat} tanh(project.${n})`,
  );
  return body;
}

/** A chain of feed-forward blocks. Each has its own size, so that blocks share no states. */
export function syntheticHlo(instructions, rows = 96) {
  const blocks = lines(instructions / BLOCK_INSTRUCTIONS, (n) => block(n, n === 0 ? "x" : `out.${n - 1}`, rows));
  return moduleOf([`x = f32[${rows},64] parameter(0)`, ...blocks.flat()]);
}

/** One value that every dot reads. */
export function fanOut(instructions) {
  const dots = instructions / 2;
  return moduleOf([
    `x = ${SQUARE} parameter(0)`,
    `hub = ${SQUARE} dot(x, x), ${DOT}`,
    ...lines(dots, (n) => `w${n} = ${SQUARE} parameter(${n + 1})\n  d${n} = ${SQUARE} dot(hub, w${n}), ${DOT}`),
    `all = f32[${128 * dots},128] concatenate(${lines(dots, (n) => `d${n}`)}), dimensions={0}`,
  ]);
}

/** Dots of which no two have one shape. */
export function distinctShapes(instructions) {
  const layer = (n) => [
    `w${n} = f32[${8 + n},${9 + n}] parameter(${n + 1})`,
    `x${n + 1} = f32[64,${9 + n}] dot(x${n}, w${n}), ${DOT}`,
  ];
  return moduleOf(["x0 = f32[64,8] parameter(0)", ...lines(instructions / 2, layer).flat()]);
}

/** Half of the instructions call a function that holds the other half. */
export function manyCalls(instructions) {
  const step = (n) => `  a${n + 1} = ${SQUARE} ${n % 5 === 0 ? `dot(a${n}, a0), ${DOT}` : `tanh(a${n})`}\n`;
  const callee = `f {\n  a0 = ${SQUARE} parameter(0)\n${lines(instructions / 2, step).join("")}}\n`;
  const calls = lines(instructions / 2, (n) => `x${n + 1} = ${SQUARE} call(x${n}), to_apply=f`);
  return moduleOf([`x0 = ${SQUARE} parameter(0)`, ...calls], [callee]);
}
