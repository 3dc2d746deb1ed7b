// What a script has read, which is all that a `verify` can rest on.

import { Misuse } from "./arguments.mjs";
import { areEqual } from "./condition.mjs";

/** @typedef {{name: string, value: unknown}} Reading */
/** @typedef {import("./events.js").Place} Place */

/** A script may read for days without acting. */
const MOST_KEPT = 256;

/** @param {string} name */
function oldReading(name) {
  return new Misuse(
    `${name} was read before the last action had reached it; wait before reading, or ` +
      "read a starting value before the action or with {fresh: false}",
  );
}

export class Readings {
  /** @type {Set<string>} About the bench, at the ticks that were read since the last `verify`. */
  #doubts = new Set();
  /** @type {Reading[]} Taken before an action had reached them. */
  #old = [];
  /** @type {unknown[]} The latest other values, since the last action. */
  #new = [];
  /** Since the latest old reading. */
  #hasTimePassed = false;
  /** @type {Map<string, Place | null>} By name, the first `verify` that may rest on an old reading. */
  #suspects = new Map();

  /** @param {string[]} doubts */
  doubt(doubts) {
    doubts.forEach((doubt) => this.#doubts.add(doubt));
  }

  takeDoubts() {
    const doubts = [...this.#doubts];
    this.#doubts.clear();
    return doubts;
  }

  /** What was new before an action is a baseline for what follows. */
  noteAction() {
    this.#new = [];
    if (this.#hasTimePassed) {
      this.#old = [];
    }
  }

  notePassingOfTime() {
    this.#hasTimePassed = true;
  }

  /**
   * An old reading that a later one of its name follows is a baseline.
   * @param {string} name
   * @param {unknown} value
   * @param {boolean} isNew Whether the last action had reached it.
   */
  add(name, value, isNew) {
    if (!isNew && this.#hasTimePassed) {
      this.#old = [];
      this.#new = [];
      this.#hasTimePassed = false;
    }
    this.#old = this.#old.filter((each) => each.name !== name);
    if (!isNew) {
      this.#old.push({ name, value });
    } else {
      this.#new = [...this.#new.slice(-MOST_KEPT), value];
      this.#suspects.delete(name);
    }
  }

  /** @param {unknown} value Whether a reading since the last action has given it. */
  hasGiven(value) {
    return this.#new.some((each) => areEqual(each, value));
  }

  /**
   * Refuses the value of an old reading; and, until time has passed, what may have been made of one.
   * After that, the reading may yet turn out to be a baseline, so the answer is left to `unsound`.
   * @param {unknown} value
   * @param {Place | null} place Of the `verify`.
   */
  checkIsNew(value, place) {
    const isOfNew = this.hasGiven(value);
    const equal = this.#old.filter((each) => areEqual(each.value, value));
    const sources = equal.length > 0 || isOfNew ? equal : this.#old;
    if (sources.length > 0 && (!this.#hasTimePassed || (equal.length > 0 && !isOfNew))) {
      throw oldReading(sources[0].name);
    }
    for (const { name } of sources) {
      this.#suspects.set(name, this.#suspects.get(name) ?? place);
    }
  }

  /** Each `verify` that may have rested on an old reading which no new one has followed. */
  unsound() {
    return [...this.#suspects].map(([name, place]) => ({ error: oldReading(name), place }));
  }
}
