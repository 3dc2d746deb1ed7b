// What main.mjs and the program that starts it tell each other. Times are decimal seconds.

import type { Budget } from "./orrery.js";

/** The one argument of main.mjs. */
export interface Case {
  procedure: string;
  socket: string;
  /** The case's own. */
  folder: string;
  name?: string;
  parameters?: Record<string, number | boolean | string>;
  budget?: Budget;
}

export interface Place {
  file: string;
  line: number | null;
}

/** NaN, the infinities and integers beyond 2^53 are strings. */
type JsonValue = number | boolean | string;

interface Measurement {
  name: string;
  /** Whether `name` is a parameter's, and not a stream's or a label. */
  is_parameter?: boolean;
  /** In words. */
  expected: string;
  low?: JsonValue;
  high?: JsonValue;
  /** Null if nothing came. */
  actual: JsonValue | null;
  /** The extremes of a check that took time. */
  least?: JsonValue;
  most?: JsonValue;
  unit: string;
  /** Of a paced run, up to a check that has not passed. */
  samples?: [time: string, value: JsonValue][];
  /** A sentence with the name, the time, and the actual and the expected value. */
  message: string;
}

export interface Finding extends Measurement {
  passed: boolean;
}

interface Check extends Measurement, Place {
  event: "check";
  verdict: "PASS" | "FAIL" | "INVALID";
  raw: "PASS" | "FAIL";
  from: string;
  time: string;
  step: string | null;
  /** How many checkpoints the case had restored. */
  run: number;
  invalid_because: string[];
}

/**
 * One to a line, on descriptor 3. A case has passed only if it has an `end`, a `check`, no `error`,
 * and no verdict but PASS.
 */
export type Event =
  | { event: "begin"; requirements: string[]; description: string; budget: Budget }
  | { event: "step"; name: string; time: string }
  | { event: "note"; text: string; time: string }
  | ({ event: "action"; text: string; time: string } & Place)
  | Check
  | ({ event: "error"; message: string; time: string } & Place)
  | { event: "end"; time: string; digest: string | null };

/** The daemon's reply to `bench.wait`. */
export interface Span {
  from: string;
  time: string;
  expired: boolean;
  /** By subscription, how many notifications it had been given at `time`. */
  heard: Record<number, number>;
  invalid_because: string[];
}
