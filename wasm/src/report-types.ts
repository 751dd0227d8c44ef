// The public types of reports and diffs. Figures are for one device, times include repeats, and what is unknown is null.

import type { Input, OpenOptions, RankOptions, SourceLocation, Target } from "./types.ts";

export type Evidence = "predicted" | "compiled" | "measured";
export type Bound = "arithmetic" | "memory" | "communication" | "copying";

interface AnswerOptions extends OpenOptions {
  target?: Target;
  /** A model file of feature version 2, in place of the shipped one. */
  model?: RankOptions["model"];
  format?: "json" | "text" | "markdown";
  /** Cuts each list short. */
  top?: number;
}
export interface ReportOptions extends AnswerOptions {
  /** Which table of times is printed. JSON has all three. */
  by?: "instruction" | "source" | "scope";
}
export interface DiffOptions extends AnswerOptions {
  /** In percent: how far a later version's time or peak memory may be above the first's. */
  failAbove?: number;
}
export interface Printing {
  format: "text" | "markdown";
}
export interface NamedVersion {
  name: string;
  input: Input;
}
/** A list, or an object by name. The first is what the others are compared with. */
export type Versions = ReadonlyArray<Input | NamedVersion> | Readonly<Record<string, Input>>;

export interface Placed {
  op_name: string | null;
  source: SourceLocation | null;
}
export interface Stored {
  shape: string;
  /** From minor to major. */
  layout: number[] | null;
  /** From major to minor, over the most minor dimensions. */
  tile: number[] | null;
}
export interface Roofline {
  bound: Bound | null;
  /** The least time that the chip's peak rates allow. */
  roofline_us: number | null;
}
export interface ReportedInstruction extends Placed, Stored, Roofline {
  /** What the compiler is expected to add is named as in "copy of dot.3". */
  name: string;
  opcode: string;
  time_us: number | null;
  /** Of the time. */
  evidence: Evidence | null;
  runs: number;
  /** These two are of its result. */
  bytes: number;
  padded_bytes: number | null;
  stored: boolean;
  /** The instruction that has its time. */
  fused_into: string | null;
  /** False for a custom kernel: a predicted time then counts its bytes alone. */
  modelled: boolean;
  flops: number | null;
  bytes_accessed: number | null;
}
export interface ReportedSource extends Roofline {
  name: string | null;
  source: SourceLocation | null;
  time_us: number;
}
export interface ReportedScope extends Roofline {
  /** One part of an `op_name`. */
  name: string | null;
  /** An earlier place in `scopes`. */
  parent: number | null;
  /** With the scopes within it. */
  time_us: number;
}
export interface ReportedCopy extends Placed {
  name: string;
  from: string;
  to: string | null;
  shape: string;
  from_layout: number[] | null;
  to_layout: number[] | null;
  bytes: number;
  padded_bytes: number | null;
  runs: number;
  time_us: number | null;
  /** It is a step of another kernel, and writes no buffer. */
  fused: boolean;
  in_loop: boolean;
  /** A "transfer" goes between memories beside other work. Its time is the wait, and `copied_bytes` leaves it out. */
  cause:
    | "argument"
    | "result"
    | "loop"
    | "overwrite"
    | "custom-kernel"
    | "pin"
    | "reshape"
    | "mismatch"
    | "transfer"
    | "short-batch";
  reason: string;
}
export interface ReportedBuffer extends Placed, Omit<Stored, "shape"> {
  name: string;
  kind: "argument" | "output" | "temporary" | "constant" | null;
  shape: string | null;
  bytes: number | null;
  padded_bytes: number;
}
export interface ReportedMemory {
  evidence: Evidence | null;
  /** "hbm" for the main memory. */
  space: string;
  peak_bytes: number | null;
  argument_bytes: number | null;
  output_bytes: number | null;
  /** Outputs that take a donated argument's place, and are counted in both. */
  alias_bytes: number | null;
  temp_bytes: number | null;
  capacity_bytes: number | null;
  fits: boolean | null;
  /** Those alive at the peak. */
  buffers: ReportedBuffer[];
  /** The predicted memory in use as the program goes on, in at most 256 points. */
  curve: { bytes: number; instruction: string }[] | null;
}
export interface Finding extends Placed {
  kind: "padding" | "argument-order" | "copy-in-loop" | "copy" | "reshape" | "communication" | "transfer" | "memory";
  instruction: string;
  text: string;
  advice: string;
  /** Both are predicted, and are the most that can be expected. */
  gain_us: number | null;
  gain_bytes: number | null;
}
export interface Headline {
  module: string;
  /** Null for a GPU. */
  target: Target | null;
  device: string | null;
  evidence: Evidence;
  time_us: number | null;
  /** That of most of the time. */
  time_evidence: Evidence | null;
}
/** Each list has the largest first. */
export interface Report extends Headline {
  /** The part of `time_us` that is neither the compiler's estimate nor measured. */
  predicted_time_us: number | null;
  /** Of a profile: from start to end, with the gaps between instructions. */
  wall_time_us: number | null;
  /** Of a profile: how many runs, over all devices, the times are the mean of. */
  profiled_runs: number | null;
  copied_bytes: number | null;
  /** What the model's evidence is and is not. Show it with the figures. */
  caveat: string | null;
  warnings: string[];
  findings: Finding[];
  memory: ReportedMemory;
  instructions: ReportedInstruction[];
  copies: ReportedCopy[];
  sources: ReportedSource[];
  scopes: ReportedScope[];
}

export interface RankedVersion extends Headline {
  file: string;
  /** Its place among the inputs, from 0. */
  index: number;
  peak_bytes: number | null;
  fits: boolean | null;
  /** Whether it is within the model's error of the fastest. */
  tie: boolean;
}
export interface ChangedSide extends Stored {
  /** The first of `count` instructions with one scope and shape. */
  name: string;
  count: number;
  time_us: number | null;
  padded_bytes: number;
}
export interface Change extends Placed {
  file: string;
  kind: "added" | "removed" | "changed";
  opcode: string;
  delta_us: number | null;
  delta_bytes: number;
  /** In the first version. */
  before: ChangedSide | null;
  after: ChangedSide | null;
}
export interface Regression {
  file: string;
  figure: "time" | "peak memory";
  /** Null if the first version's figure is 0. */
  percent: number | null;
}
export interface Diff {
  /** The fastest first. */
  ranking: RankedVersion[];
  changes: Change[];
  /** What is above `failAbove`. */
  regressions: Regression[];
  warnings: string[];
}

export interface Printed {
  text: string;
  warnings: string[];
}
export interface PrintedDiff extends Printed {
  regressions: Regression[];
}
