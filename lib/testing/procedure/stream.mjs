// Checks of what comes and goes: telemetry, bus messages and console lines.

import { Misuse, checkOptions, timeText } from "./arguments.mjs";
import { ANY_PARAMETER, Pattern } from "./pattern.mjs";
import { fromJson, show } from "./values.mjs";

/** @typedef {import("./events.js").Span} Span */
/** @typedef {import("./pattern.mjs").Shape} Shape */
/**
 * @typedef {object} Kind
 * @property {string} noun
 * @property {Shape} shape
 * @property {(notification: any) => any} read Makes the item that a script sees.
 * @property {(item: any) => unknown} gist What a message shows of it.
 * @property {(pattern: unknown) => unknown} [expand] Spells out a short form of a pattern.
 */

/** @param {string} keys */
const flat = (keys) => Object.fromEntries(keys.split(" ").map((key) => [key, null]));

/** @param {Record<string, any>} values */
const exact = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, json]) => [key, fromJson(json)]));

/** @type {Kind} */
const TELEMETRY = {
  noun: "packet",
  shape: {
    ...flat("time service subtype name apid sequence hex"),
    fields: flat(`request failure structure event mode terminal ${ANY_PARAMETER}`),
  },
  read: (packet) => ({ ...packet, fields: exact(packet.fields) }),
  gist: ({ service, subtype, fields }) => ({ service, subtype, fields }),
};

/** @type {Kind} */
const BUS_MESSAGES = {
  noun: "message",
  shape: {
    ...flat("time end bus rt sa line format attempt errors data"),
    commands: flat("word rt transmit sa count mode_code"),
    statuses: flat("word flags response_ns"),
    values: flat(ANY_PARAMETER),
    units: flat(ANY_PARAMETER),
  },
  read(message) {
    const [{ rt, sa }] = message.commands;
    return { ...message, rt, sa, values: exact(message.values) };
  },
  gist: ({ rt, sa, line, attempt, errors, values }) => ({ rt, sa, line, attempt, errors, values }),
};

/** @type {Kind} */
const CONSOLE_LINES = {
  noun: "line",
  shape: flat("time text"),
  read: (line) => line,
  gist: (line) => line.text,
  expand(pattern) {
    if (typeof pattern === "string") {
      return { text: (/** @type {string} */ text) => text.includes(pattern) };
    }
    return pattern instanceof RegExp ? { text: pattern } : pattern;
  },
};

export const KINDS = { telemetry: TELEMETRY, bus: BUS_MESSAGES, console: CONSOLE_LINES };

/**
 * One subscription. The daemon says how many of its items had come by the cursor, and only those
 * are looked at; so it does not matter how far a live run has gone on, nor how fast they are sent.
 */
export class Stream {
  #session;
  #name;
  #kind;
  #subscription;
  // Counts of items.
  #atCursor = 0;
  #atAction = 0;
  #atWait = 0;
  /** @type {Set<number>} Those that have met an expectation, which each does only once. */
  #used = new Set();

  /**
   * @param {import("./session.mjs").Session} session
   * @param {string} name
   * @param {Kind} kind
   * @param {number} subscription It has begun at the cursor.
   */
  constructor(session, name, kind, subscription) {
    this.#session = session;
    this.#name = name;
    this.#kind = kind;
    this.#subscription = subscription;
    session.streams.add(this);
  }

  get isOpen() {
    return this.#session.streams.has(this);
  }

  close() {
    this.#session.streams.delete(this);
    this.#session.connection.forget(this.#subscription);
  }

  /**
   * @param {Span} span
   * @param {"action" | "wait" | "check"} cause
   */
  follow(span, cause) {
    this.#atCursor = span.heard[this.#subscription];
    if (cause === "action") {
      this.#atAction = this.#atCursor;
      this.#used.clear();
    }
    if (cause !== "check") {
      this.#atWait = this.#atCursor;
    }
  }

  /**
   * @param {unknown} pattern
   * @param {unknown} options
   */
  async expect(pattern, options) {
    const { within } = checkOptions(options, ["within"]);
    const duration = within === undefined ? undefined : timeText(within, "within");
    const { item, last, count, span } = await this.#search(pattern, duration);

    const limit = duration ? ` within ${duration}` : "";
    const expected = `a ${this.#kind.noun} like ${show(pattern)}${limit}`;
    const others = last ? `; the last of ${count} others was ${this.#show(last)}` : "";
    const found = item
      ? `${this.#show(item)} came at ${item.time} s`
      : `no such ${this.#kind.noun} had come by ${span.time} s${others}`;
    this.#judge(Boolean(item), expected, item, found, span);
    return item;
  }

  /**
   * @param {unknown} pattern
   * @param {unknown} options
   */
  async expectNone(pattern, options) {
    const duration = timeText(checkOptions(options, ["during"]).during, "during");
    // Not from the cursor: what came with the item that ended the last check has not been seen.
    const { item, count, span } = await this.#search(pattern, duration);
    this.#session.streams.forEach((stream) => stream.follow(span, "wait"));

    const expected = `no ${this.#kind.noun} like ${show(pattern)} during ${duration}`;
    const found = item
      ? `${this.#show(item)} came at ${item.time} s`
      : `none of the ${count} that came by ${span.time} s was such`;
    this.#judge(!item, expected, item, found, span);
  }

  /**
   * @param {unknown} given
   * @param {string | undefined} duration
   */
  async #search(given, duration) {
    const { connection } = this.#session;
    const pattern = new Pattern(this.#kind.expand?.(given) ?? given, this.#kind.shape);
    await pattern.checkSpelling(connection);
    const outcome = await this.#scan(pattern, duration);
    await pattern.checkSpelling(connection);
    return outcome;
  }

  /**
   * Looks at the items that have come, and then moves the cursor on until one matches. Without a
   * duration it looks back to the last action, and answers for the bench since then.
   * @param {Pattern} pattern
   * @param {string | undefined} duration
   */
  async #scan(pattern, duration) {
    const { connection } = this.#session;
    const subscription = this.#subscription;
    const inbox = connection.inbox(subscription);
    const wait = (/** @type {object} */ params) =>
      this.#session.advance("bench.wait", { subscription, ...params }, "check");

    const looksBack = duration === undefined;
    let [index, count, last] = [looksBack ? this.#atAction : this.#atWait, 0, undefined];
    let span = await wait({ duration: 0, from_mark: looksBack });
    for (let isFirst = true; ; isFirst = false) {
      await connection.fill(inbox, this.#atCursor);
      if (index < inbox.oldest) {
        throw new Misuse(`more ${this.#kind.noun}s have come than are kept; expect them sooner`);
      }
      for (; index < this.#atCursor; ++index) {
        if (!this.#used.has(index)) {
          const item = this.#kind.read(inbox.at(index));
          if (pattern.matches(item)) {
            this.#used.add(index);
            return { item, last, count, span };
          }
          [count, last] = [count + 1, item];
        }
      }
      if (isFirst ? looksBack : span.expired) {
        return { item: undefined, last, count, span };
      }
      span = await wait(isFirst ? { duration } : {});
    }
  }

  /** @param {any} item */
  #show(item) {
    return show(this.#kind.gist(item));
  }

  /**
   * @param {boolean} passed
   * @param {string} expected
   * @param {any} item
   * @param {string} found
   * @param {Span} span
   */
  #judge(passed, expected, item, found, span) {
    const actual = item ? this.#show(item) : null;
    const message = `${this.#name}: ${found}; expected ${expected}`;
    this.#session.judge([{ passed, name: this.#name, expected, actual, unit: "", message }], span);
  }
}
