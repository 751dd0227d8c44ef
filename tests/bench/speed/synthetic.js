// A chain of feed-forward blocks of any length. Each has its own size, so that blocks share no states.

const BLOCK_INSTRUCTIONS = 100;

function block(n, input, rows) {
  const [hidden, heads] = [16 * (2 + n), 2 ** (1 + (n % 4))];
  const [flat, wide, split] = [`f32[${rows},64]`, `f32[${rows},${hidden}]`, `f32[${rows},${heads},${hidden / heads}]`];
  const dot = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";
  const lines = [
    `up.${n} = f32[64,${hidden}] parameter(${2 * n + 1})`,
    `down.${n} = f32[${hidden},64] parameter(${2 * n + 2})`,
    `dot.${n} = ${wide} dot(${input}, up.${n}), ${dot}`,
    `split.${n} = ${split} reshape(dot.${n})`,
    `step.${n}.0 = ${split} tanh(split.${n})`,
  ];
  const steps = BLOCK_INSTRUCTIONS - lines.length - 3;
  for (let step = 1; step <= steps; step++) {
    lines.push(`step.${n}.${step} = ${split} ${step % 2 ? "negate" : "abs"}(step.${n}.${step - 1})`);
  }
  lines.push(
    `merge.${n} = ${wide} reshape(step.${n}.${steps})`,
    `project.${n} = ${flat} dot(merge.${n}, down.${n}), ${dot}`,
    `out.${n} = ${flat} tanh(project.${n})`,
  );
  return lines;
}

export function syntheticHlo(instructions, rows = 96) {
  const blocks = Array.from({ length: instructions / BLOCK_INSTRUCTIONS }, (_, n) =>
    block(n, n === 0 ? "x" : `out.${n - 1}`, rows),
  );
  const lines = [`x = f32[${rows},64] parameter(0)`, ...blocks.flat()];
  return `HloModule chain\n\nENTRY main {\n  ${lines.slice(0, -1).join("\n  ")}\n  ROOT ${lines.at(-1)}\n}\n`;
}
