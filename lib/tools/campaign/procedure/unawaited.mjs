// Finds the work that a script has begun and not awaited, whose checks would never be made. Node.js
// ends without a word when a promise never settles, or when a timer is unreferenced.

import { require } from "./builtins.mjs";
import { placeOf, traceBelow } from "./source.mjs";

/** @typedef {import("./events.js").Place} Place */
/** @typedef {{what: string, place: Place | null}} Work */
/** @typedef {import("./source.mjs").Trace} Trace */
/** @typedef {{wait: Promise<any>}} Thread An async function's latest `await`. */
/**
 * @typedef {object} Birth The making of a promise.
 * @property {Trace} trace
 * @property {Thread} [thread] If an `await` or a `then` has made it.
 * @property {boolean} [isSettled] Otherwise.
 */

/** @type {typeof import("node:async_hooks")} */
const { createHook } = require("node:async_hooks");
/** @type {typeof import("node:v8")} */
const { promiseHooks } = require("node:v8");

export const TIMER = "a timer";

/** The kinds of resource that run a script's code later, by what a message calls them. */
const RESOURCES = new Map([
  ["Timeout", TIMER],
  ["Immediate", TIMER],
  ["PROCESSWRAP", "a process"],
]);

/** Frames that lie between a hook and whoever has asked for the promise or the resource. */
const MACHINERY =
  /\((node:(internal\/)?(async_hooks|promise_hooks|timers|child_process)\b.*|<anonymous>)\)$/;

// Marks on a promise. A WeakSet would take longer than all else that a promise of the API costs.
const OF_API = Symbol("of the API");
const AWAITED = Symbol("awaited");

const RACE = / at \w+\.(race|any) \(<anonymous>/;

/**
 * Without the one from which Node.js calls several hooks.
 * @param {Trace} trace
 */
function framesOf({ stack }) {
  const [, ...frames] = String(stack).split("\n");
  return frames.filter((frame) => !frame.includes("node:internal/promise_hooks"));
}

/**
 * Who has called the function in which a promise was made. Null if a built-in one has made it.
 * @param {Birth} birth
 */
function callersOf({ trace }) {
  const [maker, ...callers] = framesOf(trace);
  return !maker || maker.endsWith("(<anonymous>)") ? null : callers.join();
}

/**
 * Where the script itself has asked for something. Null if Node.js, a package or this API has.
 * @param {Trace} trace
 */
function placeOfRequest(trace) {
  const caller = framesOf(trace).find((frame) => !MACHINERY.test(frame));
  return caller && !caller.includes("/node_modules/")
    ? placeOf(Object.assign(new Error(), { stack: caller }))
    : null;
}

/** Only a timer's own fields tell that it is over (`_destroyed`), or cleared (`_idleTimeout`). */
export class UnawaitedWork {
  /** @type {Map<Promise<any>, {awaited: Promise<any>, trace: Trace}>} Each `await` and `then`. */
  #continuations = new Map();
  /** @type {Map<any, Trace & {what: string}>} */
  #resources = new Map();
  #room = 1000;
  /** @type {WeakMap<Promise<any>, any>} The timer that was set as a promise was made. */
  #timers = new WeakMap();
  /** @type {Promise<any> | null} */
  #newest = null;
  #isInApi = false;
  /** @type {Birth[]} Since a promise's job last began or ended. */
  #turn = [];
  /** @type {WeakMap<Promise<any>, {birth: Birth, turn: Birth[]}>} */
  #births = new WeakMap();
  /** @type {WeakMap<Promise<any>, Thread>} Of the function that each one's job goes on with. */
  #threads = new WeakMap();

  /** To be made before the script is imported. */
  constructor() {
    /** @type {(promise: any, awaited: any) => void} */
    const onPromise = (promise, awaited) => {
      this.#newest = awaited ? null : promise;
      if (this.#isInApi) {
        promise[OF_API] = true;
        return;
      }
      if (awaited?.[OF_API]) {
        awaited[AWAITED] = true;
      }
      // The session knows where a call was made. So to wait for one needs a trace only if that may
      // be a function's first `await`, or part of a race: either comes after another promise.
      const isPlain = awaited?.[OF_API] && this.#turn.length === 0;
      this.#noteBirth(promise, awaited, isPlain ? {} : traceBelow(onPromise, 5));
    };
    promiseHooks.createHook({
      init: onPromise,
      before: (/** @type {any} */ promise) => {
        this.#isInApi = promise[OF_API] === true;
        this.#turn = [];
      },
      after: (promise) => {
        this.#isInApi = false;
        this.#endTurn(promise);
      },
      settled: (/** @type {any} */ promise) => {
        if (promise[OF_API]) {
          return;
        }
        this.#continuations.delete(promise);
        const made = this.#births.get(promise);
        if (made) {
          made.birth.isSettled = true;
        }
      },
    });

    /** @type {(id: number, type: string, trigger: number, resource: any) => void} */
    const onResource = (id, type, trigger, resource) => {
      const what = RESOURCES.get(type);
      if (what) {
        this.#forgetFinished();
        this.#resources.set(resource, Object.assign(traceBelow(onResource, 12), { what }));
        if (this.#newest) {
          this.#timers.set(this.#newest, resource);
        }
      }
    };
    createHook({ init: onResource }).enable();
  }

  /**
   * Starts work of this API's own, which is not traced: that would take longer than the work.
   * @template T
   * @param {() => Promise<T>} work
   */
  exempt(work) {
    this.#isInApi = true;
    const promise = work();
    this.#isInApi = false;
    return promise;
  }

  /**
   * Whether the script has used `await` or `then` on what exempt() has given.
   * @param {Promise<any>} promise
   */
  isAwaited(promise) {
    return AWAITED in promise;
  }

  /**
   * Makes the process wait for the script's timers and children, though they are unreferenced.
   * @returns {Work[]} Those that are still there.
   */
  keepAlive() {
    const work = [];
    for (const [resource, trace] of this.#resources) {
      const place = resource._destroyed ? null : placeOfRequest(trace);
      if (place) {
        resource.ref();
      }
      if (place && resource.hasRef()) {
        work.push({ what: trace.what, place });
      }
    }
    return work;
  }

  /**
   * The functions that still wait, and the timers and children that are still there.
   * @returns {Work[]}
   */
  find() {
    const givenUp = this.#findLosersOfRaces();
    const work = [];
    for (const [promise, { awaited, trace }] of this.#continuations) {
      if (!givenUp.has(promise) && !this.#isCalledOff(awaited)) {
        work.push({ what: "a function that waits here", place: placeOfRequest(trace) });
      }
    }
    return [...work.filter(({ place }) => place), ...this.keepAlive()];
  }

  /**
   * @param {Promise<any>} promise
   * @param {Promise<any> | undefined} awaited
   * @param {Trace} trace
   */
  #noteBirth(promise, awaited, trace) {
    /** @type {Birth} */
    const birth = { trace };
    if (awaited) {
      this.#continuations.set(promise, { awaited, trace });
      birth.thread = { wait: promise };
      this.#threads.set(promise, birth.thread);
    }
    this.#turn.push(birth);
    this.#births.set(promise, { birth, turn: this.#turn });
  }

  /**
   * The last `await` of a job is that of the function which the job has resumed. Likewise, the last
   * `then` is on the promise that a function has returned.
   * @param {Promise<any>} job
   */
  #endTurn(job) {
    const wait = this.#turn.at(-1)?.thread?.wait;
    if (wait) {
      const thread = Object.assign(this.#threads.get(job) ?? {}, { wait });
      this.#threads.set(job, thread).set(wait, thread);
    }
    this.#turn = [];
  }

  /** Now and then, so that a script that sets timers for days fills no memory. */
  #forgetFinished() {
    if (this.#resources.size >= this.#room) {
      this.#resources = new Map([...this.#resources].filter(([each]) => !each._destroyed));
      this.#room = 2 * this.#resources.size + 1000;
    }
  }

  #findLosersOfRaces() {
    /** @type {Set<Promise<any> | undefined>} */
    const losers = new Set();
    for (const [promise, { trace }] of this.#continuations) {
      if (RACE.test(String(trace.stack)) && this.#isRaceOver(promise)) {
        losers.add(promise);
      }
    }
    for (const loser of losers) {
      if (loser) {
        losers.add(this.#continuations.get(loser)?.awaited).add(this.#waitBehind(loser));
      }
    }
    return losers;
  }

  /**
   * In a race that nothing has won, nothing has lost.
   * @param {Promise<any>} entry What Promise.race has made of one of its arguments.
   */
  #isRaceOver(entry) {
    const [before] = this.#birthsAround(entry);
    return before.reverse().find(({ trace }) => RACE.test(framesOf(trace)[0]))?.isSettled;
  }

  /**
   * Where the async function waits whose result this is. V8 does not say. But a function's first
   * `await` comes in the turn in which it was called, and has the same callers.
   * @param {Promise<any>} result
   */
  #waitBehind(result) {
    const [, own, after] = this.#birthsAround(result);
    const callers = own && callersOf(own);
    const isFirstAwait = (/** @type {Birth} */ birth) =>
      birth.thread && this.#continuations.has(birth.thread.wait) && callersOf(birth) === callers;
    const first = callers === null ? null : after.find(isFirstAwait);
    return (this.#threads.get(result) ?? first?.thread)?.wait;
  }

  /**
   * @param {Promise<any>} promise
   * @returns {[before: Birth[], own: Birth | null, after: Birth[]]} Within its turn.
   */
  #birthsAround(promise) {
    const made = this.#births.get(promise);
    if (!made) {
      return [[], null, []];
    }
    const index = made.turn.indexOf(made.birth);
    return [made.turn.slice(0, index), made.birth, made.turn.slice(index + 1)];
  }

  /**
   * Whether it depends on a timer that the script has cleared.
   * @param {Promise<any>} promise
   */
  #isCalledOff(promise) {
    return this.#chainOf(promise).some((each) => this.#timers.get(each)?._idleTimeout === -1);
  }

  /**
   * A promise, the one that it waits for, and so on.
   * @param {Promise<any>} promise
   */
  #chainOf(promise) {
    const chain = [promise];
    for (let link; (link = this.#continuations.get(chain[chain.length - 1])); ) {
      chain.push(link.awaited);
    }
    return chain;
  }
}
