import type { Progress } from "../types.ts";

/** Long work awaits this between its steps. It reports progress, lets other events run, and throws if cancelled. */
export type Checkpoint = (progress: Progress) => Promise<void>;

/** One file of the user's input. Text and buffers arrive as blobs too, so that any of them can be read in pieces. */
export interface InputFile {
  /** Empty if it has none. May hold folders. */
  name: string;
  data: Blob;
}
