// Patterns for packets, bus messages and console lines.

import { Misuse, checkOptions, isPlainObject, unknown } from "./arguments.mjs";
import { CONDITION_KEYS, Condition, areEqual } from "./condition.mjs";
import { checkValue, show } from "./values.mjs";

/**
 * The keys that an item has, each with those of its own, or null. A pattern with any other key
 * could never match, so a check that nothing matches could never fail.
 * @typedef {{[key: string]: Shape | null}} Shape
 */

/**
 * The words of some fields, and the `kinds` of item that a stream can bring. In a kind, a field has
 * a list of its possible values or an object with its possible keys; any other can hold anything.
 * @typedef {Record<string, any[]>} Vocabulary
 */

/** Stands in a Shape for the name of any parameter. */
export const ANY_PARAMETER = "PARAMETER";

export class Pattern {
  /** @type {Set<string>} The parameters that it names. */
  #parameters = new Set();
  /** @type {[field: string, wanted: unknown][]} The values and expressions, with their fields. */
  #words = [];
  /** @type {Set<string>} The parameters that it, or a function in it, has asked for so far. */
  valuesLookedAt = new Set();
  /** The same for the raw form of all values. */
  looksAtWords = false;
  #pattern;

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
    this.#pattern = pattern;
    this.matches = this.#compile(pattern, shape, "the pattern");
  }

  /**
   * Refuses a pattern that no item of the stream could match.
   * @param {import("./connection.mjs").Connection} connection
   * @param {Vocabulary} vocabulary
   */
  async checkCanMatch(connection, vocabulary) {
    await this.checkParameters(connection, vocabulary);
    for (const [field, wanted] of this.#words) {
      const words = vocabulary[field];
      const isMeant = (/** @type {string} */ word) =>
        wanted instanceof RegExp ? word.search(wanted) >= 0 : word === wanted;
      if (words && !words.some(isMeant)) {
        throw unknown(field.replace(/s$/, ""), String(wanted), words);
      }
    }
    if (!vocabulary.kinds.some((kind) => this.#allows(this.#pattern, kind, true))) {
      throw new Misuse(`nothing that this stream can bring is like ${show(this.#pattern)}`);
    }
  }

  /**
   * Refuses a parameter that no item has. Those that a function asks for are known once it has run.
   * @param {import("./connection.mjs").Connection} connection
   * @param {Vocabulary} vocabulary
   */
  async checkParameters(connection, { kinds }) {
    for (const name of this.#parameters) {
      if (!kinds.some(({ fields, values }) => name in (fields ?? values))) {
        await connection.call("parameters.list", { names: [name] }); // It knows what is misspelt.
        throw new Misuse(`nothing that this stream can bring has ${name}`);
      }
    }
  }

  /**
   * @param {any} pattern
   * @param {Record<string, any>} kind
   * @param {boolean} hasOtherKeys
   * @returns {boolean}
   */
  #allows(pattern, kind, hasOtherKeys) {
    return Object.entries(isPlainObject(pattern) ? pattern : {}).every(([key, each]) => {
      const possible = kind[key];
      if (possible == null || typeof each === "function") {
        return hasOtherKeys || key in kind;
      }
      return Array.isArray(possible)
        ? possible.some(this.#compile(each, null, key))
        : this.#allows(each, possible, false);
    });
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
   * @param {Shape} shape
   * @param {string} key
   */
  #noteLook(shape, key) {
    if (ANY_PARAMETER in shape && key.includes(".")) {
      this.valuesLookedAt.add(key);
    }
    this.looksAtWords ||= key === "data" || key === "hex";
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
        this.#noteLook(shape, key);
        return this.#guarded(target[key], shape[key]);
      },
    });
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
      this.#words.push([what, pattern]);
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
      this.#words.push([what, wanted]);
      return (item) => isLike(item, wanted, what) && areEqual(item, wanted);
    }
    if (!shape) {
      const condition = new Condition(checkOptions(pattern, CONDITION_KEYS));
      this.#words.push([what, pattern.equals ?? show(pattern)]);
      return (item) => isLike(item, pattern.equals ?? 0, what) && condition.isMetBy(item);
    }
    const tests = Object.entries(pattern).map(([key, each]) => {
      this.#checkField(shape, key);
      this.#noteLook(shape, key);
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
