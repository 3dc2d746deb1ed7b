// A procedure's hold on the bench, and the record of what it does there.

import { Misuse, unknown } from "./arguments.mjs";
import { fs } from "./builtins.mjs";
import { Refusal } from "./connection.mjs";
import { callingPlace, placeOf } from "./source.mjs";
import { show } from "./values.mjs";

/** @typedef {import("./events.js").Place} Place */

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
 * The latest call that has to be awaited.
 * @typedef {object} Operation
 * @property {string} name
 * @property {() => Place | null} place
 * @property {Promise<any>} [promise]
 * @property {boolean} isSettled
 */

export class Session {
  /** The cursor, in decimal seconds. */
  time = "0";
  /** @type {string | null} */
  step = null;
  isInLockStep = true;
  /** @type {Record<string, number | string>} Of telemetry and the console; or why there is none. */
  subscriptions = {};
  /** @type {Map<string, number | string>} The same for the console of each computer, by its id. */
  consoles = new Map();
  /** How many checkpoints have been restored. Each begins another run. */
  run = 0;
  /** From then on, a call can only be from something that the script did not await. */
  hasReturned = false;

  /** @type {() => Place | null} */
  #lastPlace = () => null;
  #testCase;
  #unawaited;
  #budget = {};
  /** @type {Map<number, {place: Place | null, text?: string}>} Calls that may yet be errors. */
  #tickets = new Map();
  /** @type {WeakMap<object, number | undefined>} The ticket of each telecommand that was sent. */
  #telecommands = new WeakMap();
  #holdsBench = false;
  /** @type {Operation | null} */
  #operation = null;
  #reported = new Set();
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

  /** Of the script's latest call. */
  get lastPlace() {
    return this.#lastPlace();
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
    const request = { name, keep_records: true, ...Object.fromEntries(texts) };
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
    this.time = hold.time;

    const subscribe = (/** @type {string} */ method, params = {}) =>
      this.request(method, params).then(
        (reply) => reply.subscription,
        (error) => error.message, // Whatever needs the stream says so.
      );
    const [telemetry, console, emulators] = await Promise.all([
      subscribe("packets.subscribe", { lost: true }),
      subscribe("emulator.console"),
      this.connection.call("emulator.list"),
    ]);
    this.subscriptions = { telemetry, console };
    this.consoles.clear();
    for (const { id } of emulators) {
      const isOnly = emulators.length === 1;
      this.consoles.set(id, isOnly ? console : await subscribe("emulator.console", { emulator: id }));
    }
    for (const text of hold.injected) {
      this.qualify(text, null);
    }
  }

  /**
   * Closing the connection releases the bench too, without waiting for what is under way.
   * @param {boolean} [returned] If the script has come to its end: whether it gave other than false.
   * @returns {Promise<string | null>} The digest.
   */
  async releaseBench(returned) {
    if (!this.#holdsBench || this.connection.isBusy) {
      return null;
    }
    try {
      const { digest, errors } = await this.connection.call("bench.release", { returned });
      for (const { message, ticket, time = this.time } of errors) {
        const { place, text } = this.#tickets.get(ticket) ?? {};
        const whole = text ? `${text}: ${message}` : message;
        emit({ event: "error", message: whole, ...this.#located(place), time });
      }
      return digest;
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
    const call = (/** @type {any[]} */ ...args) => {
      const place = callingPlace(call)() ?? placeOf(new Error());
      this.#lastPlace = () => place;
      try {
        return this.#invoke(body, args);
      } catch (error) {
        throw this.#blame(error, name, place);
      }
    };
    return call;
  }

  /**
   * Makes a function of the API that has to be awaited before the next is called.
   * @param {string} name
   * @param {(...args: any[]) => Promise<any>} body It takes as many arguments as it declares.
   */
  operation(name, body) {
    const call = (/** @type {any[]} */ ...args) => {
      this.checkNothingIsPending(`${name} was called`);
      const place = (this.#lastPlace = callingPlace(call));
      /** @type {Operation} */
      const operation = { name, place, isSettled: false };
      operation.promise = this.#unawaited.exempt(async () => {
        try {
          return await this.#invoke(body, args);
        } catch (error) {
          throw this.#blame(error, name, place() ?? placeOf(error));
        } finally {
          operation.isSettled = true;
        }
      });
      this.#operation = operation;
      return operation.promise;
    };
    return call;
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
    if (operation?.promise && !(this.#unawaited.isAwaited(operation.promise) && operation.isSettled)) {
      const error = new Misuse(
        `${operation.name} had not been awaited when ${occasion}; put await before each call, ` +
          "and make one at a time",
      );
      this.report(error, operation.place());
      throw error;
    }
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  request(method, params) {
    return this.connection.call(method, params).then((reply) => this.record(reply));
  }

  /**
   * Passes on what a reply says of the cursor and of checks, and throws if one has failed.
   * @param {import("./events.js").Reply} reply
   * @returns {any} The rest of it.
   */
  record({ cursor = this.time, notes = [], checks = [], ...rest }) {
    this.time = cursor;
    if (rest.ticket) {
      this.#tickets.set(rest.ticket, { place: this.lastPlace });
    }
    notes.forEach((text) => this.log({ event: "note", text }));
    const { step, run } = this;
    for (const check of checks) {
      const { file, line } = this.#located(this.lastPlace);
      emit(Object.assign(check, { event: /** @type {const} */ ("check"), file, line, step, run }));
    }
    const failure = checks.find((check) => check.raw === "FAIL");
    if (failure) {
      const error = new CheckFailed(failure.message);
      this.#reported.add(error);
      throw error;
    }
    return rest;
  }

  /**
   * Calls a method that puts the cursor where it takes effect, and records that.
   * @param {string} text For the record.
   * @param {string} method
   * @param {object} params
   */
  async act(text, method, params) {
    const reply = this.record(await this.connection.call(method, params));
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
    const { lost, ticket, ...telecommand } = await this.act(text, method, params);
    if (ticket) {
      this.#tickets.set(ticket, { place: this.lastPlace, text });
    }
    const get = () => (this.connection.notify("bench.accept_loss", { ticket }), lost);
    // Not enumerable, so that printing the telecommand does not count as looking.
    Object.defineProperty(telecommand, "lost", lost ? { get } : { value: lost, enumerable: true });
    this.#telecommands.set(telecommand, ticket);
    return telecommand;
  }

  /**
   * Why a telecommand has been lost so far, or null. The script then knows of that loss.
   * @param {any} telecommand
   */
  async lossOf(telecommand) {
    if (!this.#telecommands.has(telecommand)) {
      throw new Misuse("expected what send, sendRaw, command or setOnBoard has given");
    }
    const ticket = this.#telecommands.get(telecommand);
    return ticket ? (await this.connection.call("bench.accept_loss", { ticket })).lost : null;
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
    const { file, line } = this.#located(place);
    emit(Object.assign(entry, { time: this.time, file, line }));
  }

  /** @param {string} text */
  recordAction(text) {
    this.log({ event: "action", text });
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

  /** @param {Place | null | undefined} place */
  #located(place) {
    return place ?? { file: this.#testCase.procedure, line: null };
  }
}
