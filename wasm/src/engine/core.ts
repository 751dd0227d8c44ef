// The JavaScript half of wasm/binding/bridge.hpp.

import { type ErrorPlace, engineFailure, HlorankError, outOfMemory } from "../errors.ts";
import type { ErrorCode } from "../types.ts";

/** Stands for an object in the module's memory, until it is released. */
export type Handle = number;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  buffer_reset(buffer: number, size: number): number;
  buffer_data(buffer: number): number;
  buffer_size(buffer: number): number;
}
interface Failure extends ErrorPlace {
  code: ErrorCode;
  message: string;
}

const JSON_BUFFER = 0;
const BYTES_BUFFER = 1;
const NO_BYTES = new Uint8Array(0);
const WASI_NOT_SUPPORTED = 52;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** The core makes no system calls, but the C library that it links names a few. */
function importsFor(module: WebAssembly.Module): WebAssembly.Imports {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
    imports[namespace] = { ...imports[namespace], [name]: () => WASI_NOT_SUPPORTED };
  }
  return imports;
}

/** One instance of the compiled core. */
export class Core {
  readonly #exports: Exports & WebAssembly.Exports;

  private constructor(instance: WebAssembly.Instance) {
    this.#exports = instance.exports as Exports & WebAssembly.Exports;
    this.#exports._initialize();
  }

  static async instantiate(module: WebAssembly.Module): Promise<Core> {
    return new Core(await WebAssembly.instantiate(module, importsFor(module)));
  }

  get memoryBytes(): number {
    return this.#exports.memory.buffer.byteLength;
  }

  /** Runs an operation and returns its JSON. A failure throws a HlorankError. */
  call<Result>(operation: string, args: object = {}, input: Uint8Array = NO_BYTES): Result {
    const run = this.#exports[operation] as () => number;
    this.#write(JSON_BUFFER, encoder.encode(JSON.stringify(args)));
    this.#write(BYTES_BUFFER, input);
    const succeeded = run();
    const reply: unknown = JSON.parse(decoder.decode(this.#view(JSON_BUFFER)));
    if (succeeded) return reply as Result;
    const { code, message, line, column } = reply as Failure;
    if (code === "out-of-memory") throw outOfMemory();
    throw code === "engine-failure" ? engineFailure(message) : new HlorankError(code, message, { line, column });
  }

  /** A copy of the bytes that the last operation gave. */
  output(): Uint8Array<ArrayBuffer> {
    return this.#view(BYTES_BUFFER).slice();
  }

  release(handle: Handle): void {
    this.call("release", { handle });
  }

  /** Releases the handle once `use` is done with it. */
  async holding<Result>(handle: Handle, use: (handle: Handle) => Result | Promise<Result>): Promise<Result> {
    try {
      return await use(handle);
    } finally {
      this.release(handle);
    }
  }

  #write(buffer: number, bytes: Uint8Array): void {
    const address = bytes.length < 2 ** 31 ? this.#exports.buffer_reset(buffer, bytes.length) >>> 0 : 0;
    if (address === 0) throw outOfMemory();
    this.#view(buffer).set(bytes);
  }

  #view(buffer: number): Uint8Array {
    const { memory, buffer_data, buffer_size } = this.#exports;
    return new Uint8Array(memory.buffer, buffer_data(buffer) >>> 0, buffer_size(buffer) >>> 0);
  }
}
