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
  /** The procedure, or the helper file in which the call or the error is. */
  file: string;
  line: number | null;
}

/** NaN, the infinities and integers beyond 2^53 are strings. */
type JsonValue = number | boolean | string;

/** As the daemon gives it. */
interface Check {
  verdict: "PASS" | "FAIL" | "INVALID";
  raw: "PASS" | "FAIL";
  name: string;
  /** Whether `name` is a parameter's, and not a stream's or a label. */
  is_parameter?: boolean;
  /** In words. */
  expected: string;
  low?: JsonValue;
  high?: JsonValue;
  /** Null if nothing came. */
  actual: JsonValue | null;
  /** Of `actual`, if it has one. */
  label?: string;
  /** Of a check of a parameter that took time. */
  span?: "within" | "during";
  /** The extremes of a check that took time, over every tick that it has judged. */
  least?: JsonValue;
  most?: JsonValue;
  unit: string;
  /** Of a paced run, up to a check that has not passed. */
  samples?: [time: string, value: JsonValue][];
  /** A sentence with the name, the time, and the actual and the expected value. */
  message: string;
  from: string;
  time: string;
  invalid_because: string[];
}

export type LogEntry =
  | { event: "step"; name: string }
  | { event: "action"; text: string }
  | { event: "note"; text: string; /** Whoever reads the verdict has to know it. */ qualifies?: true };

/** What is at a path, with links followed. A device is a file. */
export type Kind = "absent" | "file" | "folder";

interface End {
  event: "end";
  time: string;
  digest: string | null;
  /** Absolute and sorted: the procedure, all that it has imported, and the files that it has read. */
  files: string[];
  /** The names in each folder that it has listed. */
  listings: Record<string, string[]>;
  /** The other paths that it has looked for or failed to read, but for its own outputs. */
  probes: Record<string, Kind>;
  /** The keys of the case's `parameters` that the script has looked at. */
  parameters_read: string[];
}

/**
 * One to a line, on descriptor 3. A case has passed only if it has an `end`, a `check`, no `error`,
 * and no verdict but PASS.
 */
export type Event =
  | { event: "begin"; requirements: string[]; description: string; budget: Budget }
  | (LogEntry & Place & { time: string })
  | (Check &
      Place & {
        event: "check";
        step: string | null;
        /** How many checkpoints the case had restored. */
        run: number;
      })
  | ({ event: "error"; message: string; time: string } & Place)
  | End;

/** What any reply to the holder of the bench may have. */
export interface Reply {
  cursor?: string;
  ticket?: number;
  notes?: string[];
  checks?: Check[];
}

/** The daemon asks whether the script's functions hold for values of records. */
export interface Candidates {
  candidates: { test: number; value: unknown }[][];
  each: boolean;
}
