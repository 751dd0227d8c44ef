import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ts from "typescript";
import { root } from "./run.js";

/**
 * Writes NAME.d.ts for each entry, and under types/ the declarations that those reach.
 * @param {Record<string, string>} entries Source files by name, relative to the root.
 * @param {string} dist
 */
export function writeDeclarations(entries, dist) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const sources = Object.values(entries).map((entry) => join(root, entry));
  const emitting = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
  const program = ts.createProgram(sources, { ...options, ...emitting });

  const reached = new Set(sources);
  for (const source of reached) {
    /** @type {ts.WriteFileCallback} */
    const write = (name, text) => {
      const path = join(dist, "types", relative(root, name));
      const published = text.replace(/"(\.[^"]+)\.ts"/g, (_, stem) => {
        reached.add(join(dirname(source), `${stem}.ts`));
        return `"${stem}.js"`;
      });
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, published);
    };
    program.emit(program.getSourceFile(source), write);
  }
  for (const [name, entry] of Object.entries(entries)) {
    writeFileSync(join(dist, `${name}.d.ts`), `export * from "./types/${entry.replace(/\.ts$/, ".js")}";\n`);
  }
}
