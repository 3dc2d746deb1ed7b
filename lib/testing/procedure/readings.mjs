// What a script has read since its last `verify`, which is all that the next can rest on.

import { Misuse } from "./arguments.mjs";
import { areEqual } from "./condition.mjs";

export class Readings {
  /** @type {Set<string>} About the bench, at the ticks that were read. */
  doubts = new Set();
  /** @type {Map<unknown, string>} The values that the last action had not reached, and their names. */
  #old = new Map();
  /** @type {Set<unknown>} */
  #new = new Set();

  /** @param {string[]} doubts */
  doubt(doubts) {
    doubts.forEach((doubt) => this.doubts.add(doubt));
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  addOld(name, value) {
    this.#old.set(value, name);
  }

  /** @param {unknown} [value] Left out for what no `verify` could be given as it is. */
  addNew(value) {
    // Without an old reading nothing is asked of these, and a script may read for days.
    if (this.#old.size > 0 || this.#new.size < 1000) {
      this.#new.add(value);
    }
  }

  /**
   * Refuses a value that can only have come from before an action. An old reading beside a new one is
   * a baseline.
   * @param {unknown} value
   */
  checkIsNew(value) {
    const isNew = [...this.#new].some((each) => areEqual(each, value));
    const source = [...this.#old].find(([each]) => this.#new.size === 0 || areEqual(each, value));
    if (source && !isNew) {
      throw new Misuse(
        `${source[1]} was read before the last action had reached it; wait first, or read a ` +
          "starting value before the action or with {fresh: false}",
      );
    }
  }
}
