// Programs and configs for the flows.

/** `length` matrix products in a row, named dot.0 onwards. */
export function chain(length, name = "chain") {
  const steps = Array.from({ length }, (_, step) => {
    const operand = step === 0 ? "x" : `dot.${step - 1}`;
    return `  w.${step} = f32[200,200] parameter(${step + 1})
  dot.${step} = f32[8,64,200] dot(${operand}, w.${step}), lhs_contracting_dims={2}, rhs_contracting_dims={0}`;
  });
  return `HloModule ${name}
ENTRY main {
  x = f32[8,64,200] parameter(0)
${steps.join("\n")}
  ROOT y = f32[8,64,200] negate(dot.${length - 1})
}
`;
}

export const NOTHING_TO_CONFIGURE = `HloModule sum
ENTRY main {
  x = f32[64] parameter(0)
  ROOT y = f32[64] add(x, x)
}
`;

const ORDERS = [null, [2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2], [0, 2, 1], [0, 1, 2]];

/** Distinct configs for a chain, the first of them the default. A chain of n has 7ⁿ. */
export function chainConfigs(count) {
  return Array.from({ length: count }, (_, index) => {
    const digits = [...index.toString(ORDERS.length)].reverse();
    const pins = digits.flatMap((digit, step) => (ORDERS[digit] ? [[`dot.${step}`, { output: ORDERS[digit] }]] : []));
    return { name: index === 0 ? "default" : `c${index}`, layouts: Object.fromEntries(pins) };
  });
}

/** The same, with runtimes. */
export const timedConfigs = (count, runtime = (index) => 1000 + index) =>
  chainConfigs(count).map((config, index) => ({ ...config, runtime_ns: runtime(index) }));

export const configsFile = (configs, target = "cpu") => JSON.stringify({ target, configs });
