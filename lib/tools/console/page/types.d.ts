// What the console's server answers. Times are decimal strings of seconds.

export type Value = number | string | boolean;
export type Tone = "" | "quiet" | "well" | "caution" | "alarm";

/** A time and a value. NaN breaks the line. */
export type Point = [number, number];
export type Span = [from: number, to: number];

export interface About {
  live: boolean;
  read_only: boolean;
  path: string;
}

export interface Quantiles {
  p50: number;
  p99: number;
  max: number;
}

export interface Status {
  state: "empty" | "standby" | "executing" | "waiting" | "finished" | "failed" | "recorded";
  time: string;
  ticks: number;
  warnings: { kind: string; name: string; count: number; message: string }[];
  name?: string;
  dt?: string;
  start_time?: string;
  stop_time?: string | null;
  result?: string | null;
  reason?: string | null;
  loading?: boolean;
  waiting_on?: string | null;
  stalled_for?: string;
  held_by?: string | null;
  armed?: boolean;
  realtime?: boolean;
  cpu?: number | null;
  speed?: number | null;
  timing?: { lateness_ns: Quantiles; overruns: number };
  hardware?: { name: string; has_outputs: boolean }[];
  recording?: { bytes: number; closed: boolean; error: string | null; gaps: unknown[] } | null;
  gaps?: { stream: string; from: string; to: string; count: number; cause: string }[];
  links?: { id: string; timing: string; connected: boolean; age: string | null }[];
}

export interface Port {
  name: string;
  /** A run file has none: it lists a port that shares its name under this one too. */
  qualified_name?: string;
  model_id: string;
  direction: string;
  type: string;
  unit: string;
  description?: string;
  valid_range?: [Value, Value];
  labels?: { low: Value; high: Value; text: string }[];
}

/** All the ports of one name. */
export interface Parameter extends Port {
  takesCommands: boolean;
}

export interface Reading {
  /** Null where a run file has no sample. */
  value: Value | null;
  raw?: Value | null;
  t: string | null;
}

export interface Equipment {
  id: string;
  period: string;
  worker: string | null;
  cost_ns: Quantiles | null;
}

export interface Computer {
  id: string;
  type: string;
  state: string;
  processor_time: string;
  stops: number;
  accesses: number;
  worst_overshoot_ns: number;
}

export interface Fault {
  id: number;
  target: string;
  kind: string;
  line: string | null;
  value: string | null;
  at: string;
  until: string | null;
  active: boolean;
}

export interface StreamField {
  name: string;
  title: string;
  type: string;
  /** Whether records can be chosen by it. */
  filter: boolean;
  labels: string[];
}

/** All but its name is its codec's. */
export interface Stream {
  name: string;
  codec: string;
  title: string;
  noun: string;
  volume: "high" | "moderate" | "low";
  columns: string[];
  fields: StreamField[];
}

export interface StreamRecord {
  time: string;
  stream: string;
  cells: string[];
  severity: "routine" | "normal" | "caution" | "alarm";
  dropped?: number;
}

export interface Trouble {
  tone: Tone;
  title: string;
  detail: string;
}

/** One of the tabs. */
export interface TelecommandArgument {
  name: string;
  description: string;
  takes: string;
  choices: string[];
  unit: string;
  list: boolean;
  default: string | null;
}

export interface Telecommand {
  name: string;
  link: string;
  description: string;
  arguments: TelecommandArgument[];
}

export interface Panel {
  title: string;
  element: HTMLElement;
  /** Called now and then while it is shown. */
  refresh?: () => Promise<void> | void;
}

/** Where the plots get their points. */
export interface History {
  extent: () => Span;
  /** Its JSON changes whenever points() might answer differently. */
  version: () => unknown;
  note: () => string;
  points: (name: string, span: Span, buckets: number) => Promise<Point[]>;
}

declare global {
  interface Window {
    trustedTypes?: {
      createPolicy: (name: string, rules: { createHTML: (text: string) => string }) => void;
    };
  }
}
