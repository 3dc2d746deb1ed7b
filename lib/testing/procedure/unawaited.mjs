// Finds the work that a script has begun and not awaited, whose checks would never be made. Node.js
// ends without a word when a promise never settles, or when a timer is unreferenced.

import { require } from "./builtins.mjs";
import { placeOf } from "./source.mjs";

/** @typedef {import("./events.js").Place} Place */
/** @typedef {{what: string, place: Place | null}} Work */
/** @typedef {{stack?: string}} Trace V8 spells it out only when it is read. */

/** @type {typeof import("node:async_hooks")} */
const { createHook } = require("node:async_hooks");
/** @type {typeof import("node:v8")} */
const { promiseHooks } = require("node:v8");

/** The kinds of resource that run a script's code later, by what a message calls them. */
const RESOURCES = new Map([
  ["Timeout", "a timer"],
  ["Immediate", "a timer"],
  ["PROCESSWRAP", "a process"],
]);

/** Frames that lie between a hook and whoever has asked for the promise or the resource. */
const MACHINERY =
  /\((node:(internal\/)?(async_hooks|promise_hooks|timers|child_process)\b.*|<anonymous>)\)$/;

/**
 * @param {Function} hook The frame below which it begins.
 * @param {number} frames
 */
function traceBelow(hook, frames) {
  /** @type {Trace} */
  const trace = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames;
  Error.captureStackTrace(trace, hook);
  Error.stackTraceLimit = limit;
  return trace;
}

/**
 * Where the script itself has asked for something. Null if Node.js, a package or this API has.
 * @param {Trace} trace
 */
function placeOfRequest({ stack }) {
  const frames = String(stack).split("\n").slice(1);
  const caller = frames.find((frame) => !MACHINERY.test(frame));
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
  /** @type {WeakSet<Promise<any>>} */
  #ofApi = new WeakSet();
  #isInApi = false;

  /** To be made before the script is imported. */
  constructor() {
    /** @type {(promise: Promise<any>, awaited: Promise<any> | undefined) => void} */
    const onPromise = (promise, awaited) => {
      this.#newest = awaited ? null : promise;
      if (this.#isInApi) {
        this.#ofApi.add(promise);
      } else if (awaited) {
        this.#continuations.set(promise, { awaited, trace: traceBelow(onPromise, 5) });
      }
    };
    promiseHooks.createHook({
      init: onPromise,
      before: (promise) => void (this.#isInApi = this.#ofApi.has(promise)),
      after: () => void (this.#isInApi = false),
      settled: (promise) => void this.#continuations.delete(promise),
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

  /** Now and then, so that a script that sets timers for days fills no memory. */
  #forgetFinished() {
    if (this.#resources.size >= this.#room) {
      this.#resources = new Map([...this.#resources].filter(([each]) => !each._destroyed));
      this.#room = 2 * this.#resources.size + 1000;
    }
  }

  #findLosersOfRaces() {
    const losers = new Set();
    for (const [promise, { trace }] of this.#continuations) {
      if (/ at \w+\.(race|any) \(<anonymous>/.test(String(trace.stack))) {
        this.#chainOf(promise).forEach((each) => losers.add(each));
      }
    }
    return losers;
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
