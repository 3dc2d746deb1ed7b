// A procedure's hold on the bench, and the record of what it does there.

import { Misuse, unknown } from "./arguments.mjs";
import { fs } from "./builtins.mjs";
import { Refusal } from "./connection.mjs";
import { Readings } from "./readings.mjs";
import { callingPlace, placeOf } from "./source.mjs";
import { fromJson, show } from "./values.mjs";

/** @typedef {import("./events.js").Place} Place */
/** @typedef {import("./events.js").Span} Span */
/** @typedef {import("./events.js").Finding} Finding */

/**
 * What has moved the cursor. Each but the last two puts aside some of what the streams have brought.
 * A glance is a check with no span, which lets time pass only for an action to take effect.
 * @typedef {"action" | "wait" | "catch up" | "span" | "check" | "glance"} Cause
 */

const EVENTS_DESCRIPTOR = 3;

/** How long a holder that has just died is given to be noticed. */
const HOLD_ATTEMPTS = 20;
const HOLD_PAUSE_MS = 50;

/**
 * Writes at once, so that the event outlasts whatever ends the process.
 * @param {import("./events.js").Event} event
 */
export function emit(event) {
  const bytes = Buffer.from(`${JSON.stringify(event)}\n`);
  for (let written = 0; written < bytes.length;) {
    try {
      written += fs.writeSync(EVENTS_DESCRIPTOR, bytes, written);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") {
        throw error;
      }
    }
  }
}

/** Ends the script. It has been recorded, so catching it changes no verdict. */
export class CheckFailed extends Error {
  name = "CheckFailed";
}

/**
 * A promise that knows whether anyone has waited for it.
 * @extends {Promise<any>}
 */
class WatchedPromise extends Promise {
  isAwaited = false;

  /** @type {Promise<any>["then"]} */
  then(onFulfilled, onRejected) {
    this.isAwaited = true;
    return super.then(onFulfilled, onRejected);
  }
}

/**
 * The latest call that has to be awaited.
 * @typedef {object} Operation
 * @property {string} name
 * @property {Place | null} place
 * @property {WatchedPromise} promise
 * @property {boolean} isSettled
 */

export class Session {
  /** The cursor, in decimal seconds. */
  time = "0";
  /** @type {string | null} */
  step = null;
  isInLockStep = true;
  dt = 0;
  /** @type {Place | null} Of the script's latest call. */
  lastPlace = null;
  /** @type {Set<import("./stream.mjs").Stream>} Those that are open. */
  streams = new Set();
  /** @type {Record<string, number | string>} Of telemetry and the console; or why there is none. */
  subscriptions = {};
  /** How many checkpoints have been restored. Each begins another run. */
  run = 0;
  /** From then on, a call can only be from something that the script did not await. */
  hasReturned = false;
  /** The script has seen that its last action, a telecommand, was lost. */
  knowsLinkIsDown = false;
  /** @type {string | null} The last action was a fault on this, which an output shows at once. */
  distortedPort = null;
  readings = new Readings();

  #testCase;
  #unawaited;
  #budget = {};
  /** @type {Set<{text: string, time: string, place: Place | null}>} The script has not asked. */
  #lostTelecommands = new Set();
  #holdsBench = false;
  /** @type {Cause} What the next action is to the streams. */
  #nextAction = "action";
  /** @type {Operation | null} */
  #operation = null;
  #reported = new Set();
  /** @type {string | null} */
  #timeOfAction = null;
  /** @type {Set<string>} */
  #qualifications = new Set();

  /**
   * @param {import("./connection.mjs").Connection} connection
   * @param {import("./events.js").Case} testCase
   * @param {import("./unawaited.mjs").UnawaitedWork} unawaited
   */
  constructor(connection, testCase, unawaited) {
    this.#unawaited = unawaited;
    this.connection = connection;
    this.#testCase = testCase;
  }

  /**
   * Also puts the cursor at the present, after the run has been replaced.
   * @param {object} budget
   */
  async holdBench(budget = this.#budget) {
    this.#budget = budget;
    const name = this.#testCase.name ?? this.#testCase.procedure.replace(/^.*\/|\.mjs$/g, "");
    // As text: JSON would turn Infinity into null, and so into no budget.
    const texts = Object.entries(budget).map(([key, most]) => [key, String(most)]);
    const request = { name, ...Object.fromEntries(texts) };
    let hold;
    for (let attempt = 1; !hold; ++attempt) {
      hold = await this.connection.call("bench.hold", request).catch((error) => {
        if (!error.data?.held_by || attempt === HOLD_ATTEMPTS) {
          throw error;
        }
        return new Promise((resolve) => setTimeout(resolve, HOLD_PAUSE_MS));
      });
    }
    this.#holdsBench = true;
    this.isInLockStep = hold.lock_step;
    this.dt = Number(hold.dt);
    this.#timeOfAction = null;
    this.readings.noteAction();

    const subscribe = (/** @type {string} */ method, params = {}) =>
      this.connection.call(method, params).then(
        (reply) => reply.subscription,
        (error) => error.message, // Whatever needs the stream says so.
      );
    const [telemetry, console, span] = await Promise.all([
      subscribe("packets.subscribe", { lost: true }),
      subscribe("emulator.console"),
      this.connection.call("bench.wait", { duration: 0, mark: true }),
    ]);
    this.subscriptions = { telemetry, console };
    this.time = span.time;
    for (const text of hold.injected) {
      this.qualify(text, null);
    }
  }

  /**
   * Closing the connection releases the bench too, without waiting for what is under way.
   * @returns {Promise<string | null>} The digest.
   */
  async releaseBench() {
    if (!this.#holdsBench || this.connection.isBusy) {
      return null;
    }
    try {
      return (await this.connection.call("bench.release")).digest;
    } catch (error) {
      this.report(error);
      return null;
    }
  }

  /**
   * Makes a function of the API that answers at once.
   * @param {string} name
   * @param {(...args: any[]) => void} body It takes as many arguments as it declares.
   */
  immediate(name, body) {
    return (/** @type {any[]} */ ...args) => {
      const place = (this.lastPlace = callingPlace());
      try {
        return this.#invoke(body, args);
      } catch (error) {
        throw this.#blame(error, name, place);
      }
    };
  }

  /**
   * Makes a function of the API that has to be awaited before the next is called.
   * @param {string} name
   * @param {(...args: any[]) => Promise<any>} body It takes as many arguments as it declares.
   */
  operation(name, body) {
    return (/** @type {any[]} */ ...args) => {
      this.checkNothingIsPending(`${name} was called`);
      const place = (this.lastPlace = callingPlace());
      const run = async () => {
        try {
          return await this.#invoke(body, args);
        } catch (error) {
          throw this.#blame(error, name, place);
        } finally {
          // Not at once: wrong arguments get here before `operation` has been made.
          await null;
          operation.isSettled = true;
        }
      };
      const promise = new WatchedPromise((resolve, reject) =>
        this.#unawaited.exempt(() => run().then(resolve, reject)),
      );
      const operation = { name, place, promise, isSettled: false };
      this.#operation = operation;
      return promise;
    };
  }

  /**
   * Makes a misspelt member an error, even where the script would catch or ignore it.
   * @template {object} T
   * @param {T} api
   * @returns {T}
   */
  sealed(api) {
    return new Proxy(Object.freeze(api), {
      get: (target, key) => {
        if (typeof key === "string" && !(key in target) && !["then", "toJSON"].includes(key)) {
          const error = unknown("member", key, Object.keys(target));
          this.report(error);
          throw error;
        }
        return Reflect.get(target, key);
      },
    });
  }

  /** @param {string} occasion */
  checkNothingIsPending(occasion) {
    const operation = this.#operation;
    this.#operation = null;
    if (operation && !(operation.promise.isAwaited && operation.isSettled)) {
      const error = new Misuse(
        `${operation.name} had not been awaited when ${occasion}; put await before each call, ` +
          "and make one at a time",
      );
      this.report(error, operation.place);
      throw error;
    }
  }

  /**
   * Calls a method that moves the cursor on.
   * @param {"bench.wait" | "bench.check"} method
   * @param {object} params
   * @param {Cause} cause
   */
  async advance(method, params, cause) {
    const span = await this.connection.call(method, params);
    // A script that has not waited is still to hear what its earlier actions have brought.
    const hasNotWaited = cause === "glance" && this.#nextAction !== "action";
    this.#nextAction = hasNotWaited ? "catch up" : "action";
    if (span.time !== this.time) {
      this.readings.notePassingOfTime();
    }
    this.#follow(span, cause);
    return span;
  }

  /**
   * Calls a method that puts the cursor where it takes effect, and records that.
   * @param {string} text For the record.
   * @param {string} method
   * @param {object} params
   * @param {"action" | "catch up"} cause The latter commands nothing.
   */
  async act(text, method, params, cause = "action") {
    // Several actions in a row are one stimulus, though a live run moves on between them.
    const isFirst = this.#nextAction !== "check";
    const [reply, span] = await Promise.all([
      this.connection.call(method, params),
      this.connection.call("bench.wait", { duration: 0, mark: isFirst }),
    ]);
    this.#follow(span, cause === "action" || !isFirst ? this.#nextAction : cause);
    if (cause === "action") {
      this.#nextAction = "check";
      this.readings.noteAction();
      this.#timeOfAction = this.time;
      this.knowsLinkIsDown = false;
      this.distortedPort = null;
    }
    this.recordAction(reply.lost ? `${text}, which is lost: ${reply.lost}` : text);
    if (reply.beyond_limits) {
      this.qualify(`${text}: ${reply.beyond_limits}`);
    }
    return reply;
  }

  /**
   * Sends a telecommand. If that is lost, the script has to look at the `lost` of what this gives.
   * @param {string} text
   * @param {string} method
   * @param {object} params
   */
  async uplink(text, method, params) {
    const { lost, ...telecommand } = await this.act(text, method, params);
    if (!lost) {
      return { ...telecommand, lost };
    }
    const loss = { text: `${text}: ${lost}`, time: this.time, place: this.lastPlace };
    this.#lostTelecommands.add(loss);
    const get = () => {
      this.knowsLinkIsDown = this.#lostTelecommands.delete(loss) || this.knowsLinkIsDown;
      return lost;
    };
    // Not enumerable, so that printing the telecommand does not count as looking.
    return Object.defineProperty(telecommand, "lost", { get });
  }

  reportLostTelecommands() {
    for (const { text, time, place } of this.#lostTelecommands) {
      const message =
        `a telecommand was lost (${text}); wait for the link before sending, or check the ` +
        "`lost` of the call's result if that is expected";
      emit({ event: "error", message, ...this.#located(place), time });
    }
  }

  /**
   * Reads parameters. The next `verify` answers for the bench at that tick.
   * @param {string[]} names
   * @param {string | boolean} fresh
   */
  async read(names, fresh) {
    const entries = await this.connection.call("bench.get", { names, fresh });
    for (const [name, { is_new, invalid_because, ...entry }] of Object.entries(entries)) {
      delete entry.new_from;
      entries[name] = { ...entry, value: fromJson(entry.value, entry.type) };
      this.readings.doubt(invalid_because);
      const isNew = is_new || fresh === false || name === this.distortedPort;
      this.readings.add(name, entries[name].value, isNew);
    }
    return entries;
  }

  /**
   * What the daemon says of ports at the cursor, for this API's own use. Those that a real unit has
   * replaced are left out.
   * @param {string[]} names
   * @returns {Promise<Record<string, any>>}
   */
  async glimpse(names) {
    try {
      return names.length > 0 ? await this.connection.call("bench.get", { names, fresh: false }) : {};
    } catch (error) {
      if (!(error instanceof Refusal)) {
        throw error;
      }
      const entries = {};
      for (const name of names.length > 1 ? names : []) {
        Object.assign(entries, await this.glimpse([name]));
      }
      return entries;
    }
  }

  /** Whether no time has passed since the last action. */
  get isAtAction() {
    return this.time === this.#timeOfAction;
  }

  /**
   * Reads something that has no history, and so may be ahead of the cursor in a live run.
   * @param {string} method
   * @param {object} params
   */
  async readPresent(method, params) {
    const [{ time, ...reply }, span] = await Promise.all([
      this.connection.call(method, params),
      this.connection.call("bench.wait", { duration: 0 }),
    ]);
    this.readings.doubt(span.invalid_because);
    // One tick is allowed, as for the way of an action; the half is for rounding.
    if (Number(time) - Number(this.time) > 1.5 * this.dt) {
      this.readings.doubt([
        `a reading for ${this.time} s was taken at ${time} s, as the run had gone on; ` +
          "call catchUp() before peek or readMemory",
      ]);
    }
    return reply;
  }

  /**
   * Notes, once, something that whoever reads the verdict has to know.
   * @param {string} text
   * @param {Place | null} place
   */
  qualify(text, place = this.lastPlace) {
    if (!this.#qualifications.has(text)) {
      this.#qualifications.add(text);
      this.log({ event: "note", text, qualifies: true }, place);
    }
  }

  /**
   * @param {import("./events.js").LogEntry} entry
   * @param {Place | null} place
   */
  log(entry, place = this.lastPlace) {
    emit({ ...entry, time: this.time, ...this.#located(place) });
  }

  /** @param {string} text */
  recordAction(text) {
    this.log({ event: "action", text });
  }

  /**
   * Records the findings of one check, and throws if any has failed.
   * @param {Finding[]} findings
   * @param {{from: string, time: string, invalid_because: string[]}} span
   */
  judge(findings, { from, time, invalid_because }) {
    for (const { passed, ...finding } of findings) {
      const raw = passed ? "PASS" : "FAIL";
      emit({
        event: "check",
        verdict: invalid_because.length > 0 ? "INVALID" : raw,
        raw,
        ...finding,
        from,
        time,
        ...this.#located(this.lastPlace),
        step: this.step,
        run: this.run,
        invalid_because,
      });
    }
    const failure = findings.find((finding) => !finding.passed);
    if (failure) {
      const error = new CheckFailed(failure.message);
      this.#reported.add(error);
      throw error;
    }
  }

  /**
   * Records an error, once.
   * @param {unknown} error
   * @param {Place | null} place
   */
  report(error, place = placeOf(error)) {
    if (this.#reported.has(error)) {
      return;
    }
    this.#reported.add(error);
    let message = `the procedure threw ${show(error)}`;
    if (error instanceof Error) {
      const isOwn = error instanceof Misuse || error instanceof Refusal;
      message = isOwn ? error.message : `${error.name}: ${error.message}`;
    }
    emit({ event: "error", message, ...this.#located(place), time: this.time });
  }

  /**
   * @template T
   * @param {(...args: any[]) => T} body
   * @param {unknown[]} args
   */
  #invoke(body, args) {
    if (this.hasReturned) {
      throw new Misuse("it was called after the procedure had ended; an await is missing");
    }
    const most = body.length;
    if (args.length > most) {
      throw new Misuse(`it takes ${most} argument${most === 1 ? "" : "s"}, not ${args.length}`);
    }
    // As with an option, it comes of a misspelt name, and would loosen or widen the call.
    if (args.includes(undefined)) {
      throw new Misuse(`argument ${args.indexOf(undefined) + 1} is undefined`);
    }
    return body(...args);
  }

  /**
   * @param {unknown} error
   * @param {string} name
   * @param {Place | null} place
   */
  #blame(error, name, place) {
    if ((error instanceof Misuse || error instanceof Refusal) && !this.#reported.has(error)) {
      error.message = `${name}: ${error.message}`;
      this.time = (error instanceof Refusal && error.data.time) || this.time;
      this.report(error, place);
    }
    this.report(error);
    return error;
  }

  /**
   * @param {Span} span
   * @param {Cause} cause
   */
  #follow(span, cause) {
    this.time = span.time;
    this.streams.forEach((stream) => stream.follow(span, cause));
  }

  /** @param {Place | null} place */
  #located(place) {
    return place ?? { file: this.#testCase.procedure, line: null };
  }
}
