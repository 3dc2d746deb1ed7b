// What a script has read, which is all that a `verify` can rest on.

import { Misuse } from "./arguments.mjs";
import { areEqual } from "./condition.mjs";

/** @typedef {{name: string, value: unknown}} Reading */

/** A script may read for days without acting or waiting. */
const MOST_KEPT = 1000;

export class Readings {
  /** @type {Set<string>} About the bench, at the ticks that were read since the last `verify`. */
  #doubts = new Set();
  /** @type {Reading[]} Since the last action, and before it had reached them. */
  #old = [];
  /** @type {unknown[]} The other values that were read at that same cursor. */
  #new = [];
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

  /** What was read before an action is a baseline, and so is an old reading that a later one follows. */
  beginAfresh() {
    this.#old = [];
    this.#new = [];
    this.#hasTimePassed = false;
  }

  notePassingOfTime() {
    this.#hasTimePassed = true;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {boolean} isNew Whether the last action had reached it.
   */
  add(name, value, isNew) {
    if (this.#hasTimePassed) {
      this.beginAfresh();
    }
    this.#old = this.#old.filter((each) => each.name !== name);
    if (!isNew) {
      this.#old.push({ name, value });
    } else if (this.#new.length < MOST_KEPT) {
      this.#new.push(value);
    }
  }

  /**
   * Refuses the value of an old reading; and, until time has passed, what may have been made of one.
   * @param {unknown} value
   */
  checkIsNew(value) {
    const mayBeDerived = !this.#hasTimePassed && !this.#new.some((each) => areEqual(each, value));
    const source =
      this.#old.find((each) => areEqual(each.value, value)) ?? (mayBeDerived && this.#old.at(0));
    if (source) {
      throw new Misuse(
        `${source.name} was read before the last action had reached it; wait before reading, or ` +
          "read a starting value before the action or with {fresh: false}",
      );
    }
  }
}
