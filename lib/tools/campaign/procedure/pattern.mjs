// A pattern on its way to the daemon. Its functions and regular expressions stay here, and the
// daemon asks about them.

import { Misuse, isPlainObject } from "./arguments.mjs";
import { mapValues, revived, toJson } from "./values.mjs";

export class Pattern {
  /** @type {((value: any) => unknown)[]} */
  #tests = [];
  /** @type {Map<string, {test: number, keys: string[]}>} Since the last answer. */
  #looks = new Map();

  /** @param {unknown} pattern */
  constructor(pattern) {
    this.json = this.#encode(pattern, "the pattern");
  }

  /** @param {import("./events.js").Candidates} question */
  answer({ candidates, each }) {
    this.#looks.clear();
    const answers = [];
    for (const candidate of candidates) {
      answers.push(candidate.every(({ test, value }) => this.#run(test, value)));
      if (answers.at(-1) && !each) {
        break;
      }
    }
    return { answers, looked_at: [...this.#looks.values()] };
  }

  /**
   * @param {unknown} pattern
   * @param {string} what
   * @returns {unknown}
   */
  #encode(pattern, what) {
    const $test = this.#tests.length;
    if (typeof pattern === "function") {
      this.#tests.push((value) => pattern(value));
      return { $test, source: String(pattern) };
    }
    if (pattern instanceof RegExp) {
      this.#tests.push((text) => text.search(pattern) >= 0);
      return { $test, $regexp: true, source: String(pattern) };
    }
    if (Array.isArray(pattern)) {
      return Array.from(pattern, (each) => this.#encode(each, what));
    }
    return isPlainObject(pattern)
      ? mapValues(pattern, (each, key) => this.#encode(each, key))
      : toJson(pattern, what);
  }

  /**
   * @param {number} test
   * @param {unknown} value
   */
  #run(test, value) {
    const answer = this.#tests[test](this.#observed(revived(value), test, []));
    if (typeof answer !== "boolean") {
      throw new Misuse("a function in a pattern returns true or false, and is not async");
    }
    return answer;
  }

  /**
   * Notes each field that a function asks for, since it may be misspelt, or hold an old value.
   * @param {any} value
   * @param {number} test
   * @param {string[]} path
   * @returns {any}
   */
  #observed(value, test, path) {
    if (Array.isArray(value)) {
      return value.map((each) => this.#observed(each, test, path));
    }
    if (!isPlainObject(value)) {
      return value;
    }
    return new Proxy(value, {
      get: (target, key) => {
        if (typeof key === "symbol" || key === "toJSON" || key in Object.prototype) {
          return Reflect.get(target, key);
        }
        const keys = [...path, key];
        this.#looks.set(`${test} ${keys}`, { test, keys });
        return this.#observed(target[key], test, keys);
      },
    });
  }
}
