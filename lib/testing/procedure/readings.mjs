// What a script has read, which is all that a `verify` can rest on.

import { Misuse } from "./arguments.mjs";
import { areEqual } from "./condition.mjs";

/** @typedef {{name: string, value: unknown}} Reading */

/** A script may read for days without acting. */
const MOST_KEPT = 256;

export class Readings {
  /** @type {Set<string>} About the bench, at the ticks that were read since the last `verify`. */
  #doubts = new Set();
  /** @type {Reading[]} Taken before an action had reached them. */
  #old = [];
  /** @type {unknown[]} The latest other values, since the last action. */
  #new = [];
  /** Since the latest old reading. */
  #hasTimePassed = false;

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
    }
  }

  /**
   * Refuses the value of an old reading; and, until time has passed, what may have been made of one.
   * @param {unknown} value
   */
  checkIsNew(value) {
    const isOfNew = this.#new.some((each) => areEqual(each, value));
    const equal = this.#old.find((each) => areEqual(each.value, value));
    const source = this.#hasTimePassed ? !isOfNew && equal : (equal ?? (!isOfNew && this.#old[0]));
    if (source) {
      throw new Misuse(
        `${source.name} was read before the last action had reached it; wait before reading, or ` +
          "read a starting value before the action or with {fresh: false}",
      );
    }
    if (this.#hasTimePassed) {
      this.#old = [];
    }
  }
}
