// Patterns for packets, bus messages and console lines.

import { Misuse, checkOptions, isPlainObject, unknown } from "./arguments.mjs";
import { CONDITION_KEYS, Condition, areEqual } from "./condition.mjs";
import { checkValue, show } from "./values.mjs";

/**
 * The keys that an item has, each with those of its own, or null. A pattern with any other key
 * could never match, so a check that nothing matches could never fail.
 * @typedef {{[key: string]: Shape | null}} Shape
 */

/** Stands in a Shape for the name of any parameter. */
export const ANY_PARAMETER = "PARAMETER";

export class Pattern {
  /** @type {Set<string>} The parameters that it names. */
  #parameters = new Set();
  /** @type {[field: string, word: string][]} The texts that it wants, with their fields. */
  #words = [];

  /**
   * @param {unknown} pattern
   * @param {Shape} shape
   */
  constructor(pattern, shape) {
    if (typeof pattern !== "function" && !isPlainObject(pattern)) {
      throw new Misuse(
        `a pattern is a function, or an object with ${Object.keys(shape).join(", ")}`,
      );
    }
    this.matches = this.#compile(pattern, shape, "the pattern");
  }

  /**
   * Refuses a parameter or a word that the daemon does not know, since no item could have it. The
   * parameters that a function asks for are known only once it has run.
   * @param {import("./connection.mjs").Connection} connection
   */
  async checkSpelling(connection) {
    if (this.#parameters.size > 0) {
      await connection.call("parameters.list", { names: [...this.#parameters] });
      this.#parameters.clear();
    }
    if (this.#words.length > 0) {
      const vocabulary = await connection.call("bench.vocabulary");
      for (const [field, word] of this.#words.splice(0)) {
        if (vocabulary[field]?.includes(word) === false) {
          throw unknown(field.replace(/s$/, ""), word, vocabulary[field]);
        }
      }
    }
  }

  /**
   * @param {Shape} shape
   * @param {string} key
   */
  #checkField(shape, key) {
    if (ANY_PARAMETER in shape && key.includes(".")) {
      this.#parameters.add(key);
    } else if (!Object.hasOwn(shape, key)) {
      throw unknown("field", key, Object.keys(shape));
    }
  }

  /**
   * An item as a function of the script's sees it: to ask for a field that none has is an error.
   * @param {any} item
   * @param {Shape | null | undefined} shape
   * @returns {any}
   */
  #guarded(item, shape) {
    if (!shape || typeof item !== "object") {
      return item;
    }
    if (Array.isArray(item)) {
      return item.map((each) => this.#guarded(each, shape));
    }
    return new Proxy(item, {
      get: (target, key) => {
        if (typeof key === "symbol" || key === "toJSON") {
          return target[key];
        }
        if (!(key in target)) {
          this.#checkField(shape, key);
        }
        return this.#guarded(target[key], shape[key]);
      },
    });
  }

  /**
   * @param {string} field
   * @param {unknown} wanted
   */
  #noteWord(field, wanted) {
    if (typeof wanted === "string") {
      this.#words.push([field, wanted]);
    }
  }

  /**
   * @param {unknown} pattern
   * @param {Shape | null} shape
   * @param {string} what
   * @returns {(item: any) => boolean}
   */
  #compile(pattern, shape, what) {
    if (typeof pattern === "function") {
      return (item) => item !== undefined && checkAnswer(pattern(this.#guarded(item, shape)));
    }
    if (pattern instanceof RegExp) {
      return (item) => isLike(item, "", what) && item.search(pattern) >= 0;
    }
    if (Array.isArray(pattern)) {
      const tests = pattern.map((each) => this.#compile(each, shape, what));
      return (item) =>
        isLike(item, pattern, what) &&
        item.length === tests.length &&
        tests.every((test, i) => test(item[i]));
    }
    if (!isPlainObject(pattern)) {
      const wanted = checkValue(pattern, what);
      this.#noteWord(what, wanted);
      return (item) => isLike(item, wanted, what) && areEqual(item, wanted);
    }
    if (!shape) {
      const condition = new Condition(checkOptions(pattern, CONDITION_KEYS));
      this.#noteWord(what, pattern.equals);
      return (item) => isLike(item, pattern.equals ?? 0, what) && condition.isMetBy(item);
    }
    const tests = Object.entries(pattern).map(([key, each]) => {
      this.#checkField(shape, key);
      const test = this.#compile(each, shape[key] ?? null, key);
      return (/** @type {any} */ item) => test(item[key]);
    });
    return (item) => isLike(item, pattern, what) && tests.every((test) => test(item));
  }
}

/** @param {unknown} value */
function sortOf(value) {
  if (typeof value === "object") {
    return Array.isArray(value) ? "a list" : "an object";
  }
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}

/**
 * Whether the item has the field. If it is of another sort than `example`, nothing could match.
 * @param {unknown} field
 * @param {unknown} example
 * @param {string} what
 * @returns {boolean}
 */
function isLike(field, example, what) {
  if (field != null && sortOf(field) !== sortOf(example)) {
    throw new Misuse(
      `${what} is ${sortOf(field)}, such as ${show(field)}, but the pattern has ${sortOf(example)}`,
    );
  }
  return field != null;
}

/** @param {unknown} answer */
function checkAnswer(answer) {
  if (typeof answer !== "boolean") {
    throw new Misuse("a function in a pattern returns true or false, and is not async");
  }
  return answer;
}
