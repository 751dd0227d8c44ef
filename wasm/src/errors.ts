import type { ErrorCode } from "./types.ts";

export interface ErrorPlace {
  line?: number | undefined;
  column?: number | undefined;
}

/** Every failure but a cancellation, which throws the signal's reason. The message is fit to show to a user. */
export class HlorankError extends Error {
  override readonly name = "HlorankError";
  readonly code: ErrorCode;
  /** From 1, where the cause is at a place in text. */
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(code: ErrorCode, message: string, place: ErrorPlace = {}) {
    super(message);
    this.code = code;
    this.line = place.line || undefined;
    this.column = place.column || undefined;
  }
}

export function outOfMemory(): HlorankError {
  return new HlorankError(
    "out-of-memory",
    "The engine ran out of memory. Rank fewer configs at a time, or use the native hlorank-train predict.",
  );
}

export function engineFailure(cause: string): HlorankError {
  return new HlorankError("engine-failure", `The engine stopped (${cause}). It starts afresh on the next file.`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toHlorankError(error: unknown): HlorankError {
  if (error instanceof HlorankError) return error;
  const message = messageOf(error);
  return error instanceof RangeError && /alloc|memory/i.test(message) ? outOfMemory() : engineFailure(message);
}
