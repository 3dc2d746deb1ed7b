// The types of a test procedure. An editor completes `sim` after this comment:
//
//   /** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
//   export default async function (sim) {

/** An integer beyond 2^53 is a bigint. */
export type Value = number | bigint | boolean | string;

/** Simulated seconds, or a string with a unit: `0.1`, `"100ms"`, `"5min"`. */
export type Time = number | string;

type Limit = number | bigint;

/** A parameter's label stands for all of its values. */
type Bound = Limit | string;

export type Condition =
  | { /** Exactly. `NaN` equals `NaN`. A label will do. */ equals: Value }
  | { near: Limit; /** To either side, ends included. */ tolerance: Limit }
  | { /** Ends included. */ between: [low: Bound, high: Bound] }
  | { /** Strictly. */ above: Bound; /** Strictly. */ below?: Bound }
  | { /** Strictly. */ below: Bound };

export interface Freshness {
  /**
   * How old the value may be. By default its model may not have missed a step. `false` takes any
   * age, and a value that has never been written.
   */
  fresh?: Time | boolean;
}

export interface Span {
  /** Passes at the first tick at which the condition is met, and fails if there is none. */
  within?: Time;
  /** Fails at the first tick at which the condition is not met. */
  during?: Time;
}

/** What the bench may do wrong during one check, before that is `INVALID`. Each is 0 by default. */
export interface Budget {
  overruns?: number;
  holdover?: Time;
  gaps?: number;
  foreign_commands?: number;
}

export interface Reading {
  value: Value;
  /** Only of a parameter that has labels. Null if this value has none. */
  label?: string | null;
  type: "float" | "int" | "bool" | "string";
  /** When it was written, in decimal seconds. Null for an initial value. */
  t: string | null;
}

/** The fields that matter, each as a value, a condition, a regular expression or a function. */
export type Pattern<T> =
  | ((item: T) => boolean)
  | (T extends (infer Element)[]
      ? Pattern<Element>[]
      : T extends object
        ? { [Key in keyof T]?: Pattern<T[Key]> }
        : T | Condition | RegExp);

export interface Packet {
  time: string;
  service: number;
  subtype: number;
  name: string;
  apid: number;
  sequence: number;
  /** `request`, `failure`, `structure`, `event`, `mode`, `terminal`, and parameters by name. */
  fields: Record<string, Value>;
  hex: string;
}

export interface Telecommand {
  /** The `request` in the fields of its verification reports. */
  sequence: number;
  hex: string;
  /** Why it did not reach the OBC, if it did not. A loss is an error unless the script reads this. */
  readonly lost: string | null;
}

export interface BusMessage {
  time: string;
  end: string;
  bus: string;
  /** Of the first command word. */
  rt: number;
  sa: number;
  line: "A" | "B";
  format: string;
  /** Retries count from 1. */
  attempt: number;
  errors: string[];
  commands: {
    word: number;
    rt: number;
    transmit: boolean;
    sa: number;
    count: number;
    mode_code?: number;
  }[];
  statuses: { word: number; flags: string[]; response_ns: number }[];
  data: number[];
  values: Record<string, Value>;
  units: Record<string, string>;
}

export interface ConsoleLine {
  time: string;
  text: string;
}

export interface Stream<Item, Like = Pattern<Item>> {
  /**
   * Checks that such an item has come since the last action; or, with `within`, since the last
   * action or wait, or else comes within that time. An item meets only one expectation.
   */
  expect(pattern: Like, options?: { within?: Time }): Promise<Item>;
  /** Checks that no such item has come since the last action or `wait`, nor comes in that time. */
  expectNone(pattern: Like, options: { during: Time }): Promise<void>;
}

export interface OverLink<Item> extends Stream<Item> {
  /** A link that is down is an error, unless `linkDown` says that this is expected. */
  expectNone(pattern: Pattern<Item>, options: { during: Time; linkDown?: boolean }): Promise<void>;
}

export interface Telemetry extends OverLink<Packet> {}

export interface Watch<Item> extends Stream<Item> {
  close(): Promise<void>;
}

export interface BusWatch extends Watch<BusMessage> {}

export interface Computer {
  /** What the flight software prints. A string matches a line that has it anywhere. */
  readonly console: Stream<ConsoleLine, string | RegExp | Pattern<ConsoleLine>>;
  /** Its memory at present, as a Buffer. If it is not running, that needs `fresh: false`. */
  readMemory(
    address: number | bigint,
    size: number,
    options?: { fresh?: boolean },
  ): Promise<Uint8Array & Record<`read${string}`, (offset?: number) => any>>;
  /**
   * A global or static variable at present, such as `state.axes[2]`, by its type in the program.
   * Without `-g` it is a Buffer, unless `type` names one such as `uint16`.
   */
  readVariable(
    name: string,
    options?: { type?: string; fresh?: boolean; emulator?: string },
  ): Promise<any>;
}

/** Await each call before making the next. A check that fails throws, and fails the case. */
export interface Sim extends Computer {
  /** The cursor, in seconds of simulation time. */
  readonly time: number;
  /** Whether the run is paced, and so goes on by itself. */
  readonly live: boolean;
  /** The campaign's values for this case. */
  readonly parameters: Readonly<Record<string, any>>;

  /** Names the part of the procedure that follows. */
  step(name: string): void;
  /** Puts a remark in the report. */
  note(text: unknown): void;

  /**
   * The value at the cursor. One that is stale or was never written is an error, and so is a `verify`
   * of one that the last action has not reached. With `fresh: false` any value will do.
   */
  get(name: string, options?: Freshness): Promise<any>;
  get<Name extends string>(names: Name[], options?: Freshness): Promise<Record<Name, any>>;
  /** The same, with its label or its raw value, and with when and by whom it was written. */
  read(
    name: string,
    options?: Freshness,
  ): Promise<Reading & { unit: string; model_id: string; raw?: Value | null }>;
  /** What an IN port holds at present, and from whom. */
  peek(name: string): Promise<Reading & { pending: boolean; source: string; source_id: string }>;
  /**
   * Commands every IN port of that name, for its model's next step. A value beyond the port's limits
   * is noted in the report, and reaches a real unit only with `force`.
   */
  inject(name: string, value: Value, options?: { force?: boolean }): Promise<void>;

  /** Lets simulation time pass. */
  wait(time: Time): Promise<void>;
  /** Moves the cursor to the present of a live run, after slow work outside it. */
  catchUp(): Promise<void>;

  /**
   * Checks a parameter, at the cursor or at every tick from there. Gives its last value. It does not
   * pass before it has seen a value from after the last action.
   */
  expect(name: string, condition: Condition & Freshness & Span): Promise<any>;
  /** Checks up to 16 parameters, all at the same ticks. */
  expect<Name extends string>(
    conditions: Record<Name, Condition & Freshness>,
    span?: Span,
  ): Promise<Record<Name, any>>;
  /** Checks a value of the script's own; without a condition, that it is `true`. */
  verify(label: string, value: Value, condition?: Condition): void;

  /** Begins a fault on a port, a bus, a terminal or a computer, and gives its id. It ends with the case. */
  fault(
    target: string,
    kind: "stuck" | "bias" | "scale" | "noise" | "fail" | "silent" | "no_response" | (string & {}),
    options?: { value?: Value; line?: "A" | "B"; duration?: Time; force?: boolean },
  ): Promise<number>;
  /** Ends one fault; or all, the scenario's too. */
  clearFaults(id?: number): Promise<void>;

  /**
   * Sends bytes on a serial, CAN, SpaceWire or datagram bus, from the host's side unless `from` says
   * otherwise. A string is hexadecimal digits; for a text, give `Buffer.from(text)`.
   */
  sendOnBus(
    bus: string,
    data: Uint8Array | number[] | string,
    options?: { address?: number; from?: "host" | "unit" },
  ): Promise<void>;

  /** Calls a published service, `INSTANCE.name`. */
  call(service: string): Promise<void>;
  /** Runs a service after `delta`, and then every `cycle`, until the case ends. Gives an id. */
  schedule(service: string, options?: { delta?: Time; cycle?: Time }): Promise<number | bigint>;
  unschedule(id: number | bigint): Promise<void>;

  /** Sends a telecommand. `data` is bytes, or hexadecimal digits. */
  send(
    service: number,
    subtype: number,
    options?: { data?: Uint8Array | number[] | string; apid?: number; ack?: number; link?: string },
  ): Promise<Telecommand>;
  /**
   * Sends a telecommand of the scenario's database. An argument is a value, a label, bytes, or a list
   * of these. `link` is `ground` or a bus, if several have that command.
   */
  command(
    name: string,
    args?: Record<string, Value | Uint8Array | (Value | Uint8Array)[]>,
    options?: { link?: string },
  ): Promise<Telecommand>;
  /** Sends bytes as they are, good or bad. */
  sendRaw(packet: Uint8Array | number[] | string, options?: { link?: string }): Promise<Telecommand>;
  /** Sets an on-board parameter by TC(20,3). */
  setOnBoard(name: string, value: Value): Promise<Telecommand>;
  /** Why it has been lost so far, also on its way over the ground link. That loss is then no error. */
  lossOf(telecommand: Telecommand): Promise<string | null>;
  readonly telemetry: Telemetry;

  /** Follows bus messages from now on. `errors: true` keeps only errors, refusals and retries. */
  watchBus(filter?: {
    bus?: string;
    rt?: number;
    sa?: number;
    errors?: boolean;
  }): Promise<BusWatch>;

  /**
   * Follows any stream from now on, such as `bus/platform`. `where` keeps only the records in which
   * each of those fields has that value, or one of those.
   */
  stream<Item = Record<string, any>>(
    name: string,
    where?: Record<string, Value | Value[]>,
  ): Promise<Watch<Item> & OverLink<Item>>;

  /** One of several flight computers. With only one, `sim` itself has its calls. */
  emulator(id: string): Computer;

  readonly checkpoint: {
    /** Saves the run in the case's folder, and gives the file's path. */
    save(name: string): Promise<string>;
    /** Goes back to one that this case has saved, or to a file relative to the procedure. */
    restore(name: string): Promise<void>;
  };
}
