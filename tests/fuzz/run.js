// Builds the libFuzzer targets with ASan and UBSan, and runs each from the fixtures.
// Usage: node tests/fuzz/run.js [SECONDS [TARGET...]]

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { announce, exitCodeOf, main, root, run } from "../../scripts/lib/run.js";
import { environment } from "../../scripts/lib/toolchain.js";
import { chromeTrace, DUMP, OOM, opProfile, xplane } from "../api/evidence.js";

const SEEDS = {
  text: /\.hlo$/,
  mlir: /\.mlir$/,
  proto: /\.pb$/,
  npz: /\.(npz|gz)$/,
  configs: /\.json$/,
  evidence: /\.pb$/,
  model: /^$/,
  forecast: /\.hlo$/,
};
const EVIDENCE = [
  xplane(),
  JSON.stringify(chromeTrace({ devices: 1 })),
  JSON.stringify(opProfile()),
  OOM,
  OOM.match(/%fusion.*/)[0],
  Object.entries(DUMP)
    .map(([name, text]) => `@@${name}\n${text}`)
    .join(""),
];
const CHECKSUM_BYTES = 8;
const fixtures = join(root, "tests/fixtures/formats");
const folder = join(root, "build/fuzz");

function seed(target) {
  const corpus = join(folder, "corpus", target);
  mkdirSync(corpus, { recursive: true });
  for (const name of readdirSync(fixtures).filter((each) => SEEDS[target].test(each))) {
    const bytes = readFileSync(join(fixtures, name));
    const pieces = /\.(hlo|mlir)$/.test(name) ? bytes.toString().split("// -----") : [bytes];
    if (name.endsWith(".npz")) {
      const arrays = Object.entries(unzipSync(bytes));
      pieces.push(Buffer.concat(arrays.flatMap(([array, data]) => [Buffer.from(`@@${array}\n`), data])));
    }
    for (const [place, piece] of pieces.entries()) writeFileSync(join(corpus, `${name}.${place}`), piece);
  }
  if (target === "evidence") {
    for (const [place, bytes] of EVIDENCE.entries()) writeFileSync(join(corpus, `made.${place}`), bytes);
  }
  if (target === "model") {
    for (const name of readdirSync(join(root, "models")).filter((each) => each.endsWith(".hlorank"))) {
      writeFileSync(join(corpus, name), readFileSync(join(root, "models", name)).subarray(0, -CHECKSUM_BYTES));
    }
  }
  return corpus;
}

await main(async () => {
  const [seconds = "600", ...named] = process.argv.slice(2);
  const targets = named.length > 0 ? named : Object.keys(SEEDS);
  const { env, tool } = await environment("build");
  const options = { env, output: "on-failure", advice: "The fuzzers did not build. Fix the error above." };
  announce("Compiling the fuzzers");
  const flags = ["-DHLORANK_FUZZ=ON", `-DCMAKE_CXX_COMPILER=${tool("clang++")}`, "-DCMAKE_CXX_FLAGS_RELEASE="];
  await run(tool("cmake"), ["--preset", "native", "-B", folder, ...flags], options);
  const names = targets.map((target) => `${target}_fuzzer`);
  await run(tool("ninja"), ["-C", folder, "-j", String(availableParallelism()), ...names], options);

  for (const target of targets) {
    announce(`Fuzzing the ${target} reader for ${seconds} s`);
    const limits = [`-max_total_time=${seconds}`, "-max_len=16384", "-timeout=60", "-print_final_stats=1"];
    const args = [seed(target), ...limits, `-artifact_prefix=${folder}/${target}-`];
    const exitCode = await exitCodeOf(join(folder, `tests/fuzz/${target}_fuzzer`), args, { env, output: "inherit" });
    if (exitCode !== 0) return exitCode;
  }
  return 0;
});
