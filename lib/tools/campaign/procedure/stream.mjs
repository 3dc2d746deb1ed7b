// Checks of what comes and goes: telemetry, bus messages and console lines.

import { Misuse, checkOptions, isPlainObject, timeText, wrongKind } from "./arguments.mjs";
import { CarriedValues } from "./carried_values.mjs";
import { ANY_PARAMETER, Pattern } from "./pattern.mjs";
import { fromJson, show } from "./values.mjs";

/** @typedef {import("./events.js").Span} Span */
/** @typedef {import("./session.mjs").Session} Session */
/** @typedef {import("./pattern.mjs").Shape} Shape */
/** @typedef {"back" | "within" | "none"} Look `expect` without and with a time; `expectNone`. */
/**
 * @typedef {object} Kind
 * @property {string} noun
 * @property {Shape} shape
 * @property {import("./carried_values.mjs").Carriage} carriage
 * @property {(notification: any) => any} read Makes the item that a script sees.
 * @property {(item: any) => unknown} gist What a message shows of it.
 * @property {(pattern: unknown) => unknown} [expand] Spells out a short form of a pattern.
 * @property {(session: Session) => boolean} [mayBeDead] Whether a check that nothing at all comes
 *   can be about the stream itself.
 * @property {string} [ifDead] What to do about a check that fails for want of a stream.
 * @property {string[]} [options] Those that its `expectNone` has beside `during`.
 */

/** @param {string} keys */
const flat = (keys) => Object.fromEntries(keys.split(" ").map((key) => [key, null]));

/** @param {Record<string, any>} values */
const exact = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, json]) => [key, fromJson(json)]));

/** @type {Kind} */
const TELEMETRY = {
  noun: "packet",
  // Housekeeping has the values of the tick before, and the computer may show a command a step late.
  carriage: { key: "fields", lateness: 2 },
  shape: {
    ...flat("time service subtype name apid sequence hex"),
    fields: flat(`request failure structure event mode terminal ${ANY_PARAMETER}`),
  },
  read: (packet) => ({ ...packet, fields: exact(packet.fields) }),
  mayBeDead: (session) => session.knowsLinkIsDown,
  ifDead: "wait for the link first, or add linkDown: true if that is expected",
  options: ["linkDown"],
  gist: ({ service, subtype, fields }) => ({ service, subtype, fields }),
};

/** @type {Kind} */
const BUS_MESSAGES = {
  noun: "message",
  carriage: { key: "values", lateness: 0, showsAbsence: true },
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
  mayBeDead: () => true,
  ifDead: "watch more of the bus; to check that nothing is sent there, use the pattern {}",
};

/** @type {Kind} */
const BUS_ERRORS = {
  ...BUS_MESSAGES,
  mayBeDead: () => false,
  ifDead: "watch a terminal and a subaddress that are in use",
};

/** @type {Kind} */
const CONSOLE_LINES = {
  noun: "line",
  carriage: { key: "values", lateness: 0 },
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

export const KINDS = {
  telemetry: TELEMETRY,
  bus: BUS_MESSAGES,
  busErrors: BUS_ERRORS,
  console: CONSOLE_LINES,
};

/**
 * The checks that no longer see what had come before a move of the cursor. No check hides anything
 * from an `expectNone`.
 * @type {Record<import("./session.mjs").Cause, Look[]>}
 */
const PUTS_ASIDE_FOR = {
  action: ["back", "within", "none"],
  wait: ["within", "none"],
  "catch up": ["back", "within"],
  span: ["within"],
  check: [],
  glance: [],
};

/**
 * One subscription. The daemon says how many of its items had come by the cursor, and only those
 * are looked at; so it does not matter how far a live run has gone on, nor how fast they are sent.
 */
export class Stream {
  #session;
  #name;
  #kind;
  #subscription;
  /** @type {any} As the daemon gives it, once that has been asked. */
  #vocabulary;
  // Counts of items: at the cursor, and where each kind of check begins to look.
  #atCursor = 0;
  #starts = { back: 0, within: 0, none: 0 };
  /** @type {Set<number>} Those that have met an expectation, which each does only once. */
  #used = new Set();

  /**
   * @param {Session} session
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
   * @param {import("./session.mjs").Cause} cause
   */
  follow(span, cause) {
    this.#atCursor = span.heard[this.#subscription];
    for (const start of PUTS_ASIDE_FOR[cause]) {
      this.#starts[start] = this.#atCursor;
    }
    if (cause === "action") {
      this.#used.clear();
    }
  }

  /**
   * @param {unknown} pattern
   * @param {unknown} options
   */
  async expect(pattern, options) {
    const { within } = checkOptions(options, ["within"]);
    const duration = within === undefined ? undefined : timeText(within, "within");
    const look = duration === undefined ? "back" : "within";
    const { item, last, count, span, values } = await this.#search(pattern, look, duration);

    const limit = duration ? ` within ${duration}` : "";
    const expected = `a ${this.#kind.noun} like ${show(pattern)}${limit}`;
    const others = last ? `; the last of ${count} others was ${this.#show(last)}` : "";
    const found = item
      ? `${this.#show(item)} came at ${item.time} s`
      : `no such ${this.#kind.noun} had come by ${span.time} s${others}`;
    this.#session.readings.add(this.#name, item, true);
    this.#judge(Boolean(item), expected, item, found, span);
    return values.watched(item);
  }

  /**
   * @param {unknown} pattern
   * @param {unknown} options
   */
  async expectNone(pattern, options) {
    const known = ["during", ...(this.#kind.options ?? [])];
    const { during, linkDown = false } = checkOptions(options, known);
    const duration = timeText(during, "during");
    if (typeof linkDown !== "boolean") {
      throw wrongKind("linkDown", "true or false", linkDown);
    }
    const isAboutAll = isPlainObject(pattern) && Object.keys(pattern).length === 0;
    const mayBeDead = linkDown || (isAboutAll && this.#kind.mayBeDead?.(this.#session));
    const { item, lost, count, span, unseen } = await this.#search(pattern, "none", duration);
    this.#session.streams.forEach((stream) => stream.follow(span, "span"));
    const blindness = lost
      ? `${this.#show(lost)} was sent at ${lost.time} s, but the downlink was down`
      : span.dead && `the check could not fail, as ${span.dead}`;
    if (blindness && !item && !mayBeDead) {
      throw new Misuse(`${blindness}; ${this.#kind.ifDead}`);
    }
    if (unseen && !item && !mayBeDead) {
      throw new Misuse(
        `the check could not fail, as no ${this.#kind.noun} had brought a new value of ${unseen} ` +
          `by ${span.time} s; give it more time, or leave the value out of the pattern`,
      );
    }

    const expected = `no ${this.#kind.noun} like ${show(pattern)} during ${duration}`;
    const found = item
      ? `${this.#show(item)} came at ${item.time} s`
      : `none of the ${count} that came by ${span.time} s was such`;
    this.#judge(!item, expected, item, found, span);
  }

  /**
   * @param {unknown} given
   * @param {Look} look
   * @param {string | undefined} duration
   */
  async #search(given, look, duration) {
    const { connection } = this.#session;
    const pattern = new Pattern(this.#kind.expand?.(given) ?? given, this.#kind.shape);
    this.#vocabulary ??= await connection.call("bench.vocabulary", {
      subscription: this.#subscription,
    });
    await pattern.checkCanMatch(connection, this.#vocabulary);
    const values = new CarriedValues(this.#session, this.#kind.carriage);
    const outcome = await this.#scan(pattern, look, duration, values);
    await pattern.checkParameters(connection, this.#vocabulary);
    const unseen = look === "none" && (await values.findUnseen(pattern));
    return { ...outcome, values, unseen };
  }

  /**
   * Looks at the items that have come, and then moves the cursor on until one matches. A look back
   * to the last action stays at the cursor, and answers for the bench since then.
   * @param {Pattern} pattern
   * @param {Look} look
   * @param {string | undefined} duration
   * @param {CarriedValues} values
   */
  async #scan(pattern, look, duration, values) {
    const { connection } = this.#session;
    const subscription = this.#subscription;
    const inbox = connection.inbox(subscription);
    const wait = (/** @type {object} */ params) =>
      this.#session.advance("bench.wait", { subscription, ...params }, "check");

    /** @type {{item?: any, last?: any, lost?: any, count: number}} */
    const seen = { count: 0 };
    let index = this.#starts[look];
    const fill = async () => {
      await connection.fill(inbox, this.#atCursor);
      if (index < inbox.oldest) {
        throw new Misuse(`more ${this.#kind.noun}s have come than are kept; expect them sooner`);
      }
    };
    const later = () =>
      Array.from({ length: this.#atCursor - index - 1 }, (_, ahead) =>
        this.#kind.read(inbox.at(index + 1 + ahead)),
      ).filter((item) => !item.lost);
    /** @type {boolean | undefined} Whether the values in what had come before no longer hold. */
    let isPast;
    let span = await wait({ duration: 0, from_mark: look === "back" });
    for (let isFirst = true; ; isFirst = false) {
      for (await fill(); index < this.#atCursor; ++index) {
        if (this.#used.has(index)) {
          continue;
        }
        const { lost, ...item } = this.#kind.read(inbox.at(index));
        if (lost) {
          seen.lost ??= look === "none" && pattern.matches(item) ? item : undefined;
          continue;
        }
        let isMatch = pattern.matches(item);
        if (isMatch && isFirst && look === "within") {
          isMatch = !(isPast ??= values.isReplaced(item, pattern, later));
        }
        if (isMatch) {
          if (look === "none" || (await values.isBorneOut(item, pattern))) {
            this.#used.add(index);
            return { ...seen, item, span };
          }
          await fill(); // Time may have passed for that.
        }
        values.note(item);
        [seen.count, seen.last] = [seen.count + 1, item];
      }
      if (isFirst ? look === "back" : span.expired) {
        return { ...seen, span };
      }
      span = await wait(isFirst ? { duration, past_action: look === "none" } : {});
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
