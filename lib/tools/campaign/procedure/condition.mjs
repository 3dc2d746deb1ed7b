// What a value has to be. The daemon judges parameters; this judges a script's own values and the
// fields of packets, by the same rules.

import { Misuse, wrongKind } from "./arguments.mjs";
import { checkValue, show, toJson, valueText } from "./values.mjs";

/** @typedef {import("./orrery.js").Value} Value */

export const CONDITION_KEYS = ["equals", "near", "tolerance", "above", "below", "between"];

/**
 * @param {unknown} value
 * @param {string} what
 */
function checkLimit(value, what) {
  if (typeof value !== "number" && typeof value !== "bigint") {
    throw wrongKind(what, "a number", value);
  }
  if (Number.isNaN(value)) {
    throw new Misuse(`${what} is NaN`);
  }
  return value;
}

/**
 * The ends of `near` ± `tolerance`, exactly if either is a bigint.
 * @param {number | bigint} near
 * @param {number | bigint} tolerance
 */
function around(near, tolerance) {
  if (!isFinite(Number(near)) || !isFinite(Number(tolerance)) || tolerance < 0) {
    throw new Misuse("near and tolerance are finite, and tolerance is not negative");
  }
  if (typeof near === "bigint") {
    const whole = typeof tolerance === "bigint" ? tolerance : BigInt(Math.floor(tolerance));
    return [near - whole, near + whole];
  }
  return [near - Number(tolerance), near + Number(tolerance)];
}

export class Condition {
  /** @type {Record<string, string>} As bench.check takes it. */
  request = {};
  /** @type {string[]} */
  #words = [];
  /** @type {((value: any) => boolean)[]} */
  #tests = [];
  /** @type {Pick<import("./events.js").Finding, "low" | "high">} For reports. */
  limits = {};

  /** @param {Record<string, any>} keys Any but CONDITION_KEYS are passed over. */
  constructor({ equals, near, tolerance, above, below, between }) {
    const forms = [equals, near ?? tolerance, above ?? below, between];
    if (forms.filter((form) => form !== undefined).length !== 1) {
      throw new Misuse("a condition has one of equals, near, between, or above and below");
    }
    if (equals !== undefined) {
      this.#equal(checkValue(equals, "equals"));
    } else if (between !== undefined) {
      if (!Array.isArray(between) || between.length !== 2) {
        throw new Misuse("between is [low, high]");
      }
      const [low, high] = between.map((limit) => checkLimit(limit, "a limit of between"));
      this.#enclose(low, high, `between ${low} and ${high}`, { low, high });
    } else if (near !== undefined || tolerance !== undefined) {
      if (near === undefined || tolerance === undefined) {
        throw new Misuse("near and tolerance go together");
      }
      const [low, high] = around(checkLimit(near, "near"), checkLimit(tolerance, "tolerance"));
      this.#enclose(low, high, `${near} ± ${tolerance}`, { near, tolerance });
    }
    if (above >= below) {
      throw new Misuse(`nothing is above ${above} and below ${below}`);
    }
    if (above !== undefined) {
      this.#add(`above ${checkLimit(above, "above")}`, { above }, (value) => value > above);
      this.limits.low = toJson(above);
    }
    if (below !== undefined) {
      this.#add(`below ${checkLimit(below, "below")}`, { below }, (value) => value < below);
      this.limits.high = toJson(below);
    }
  }

  get words() {
    return this.#words.join(" and ");
  }

  /** @param {unknown} value */
  isMetBy(value) {
    const isComparable = "equals" in this.request || isNumber(value);
    return isComparable && this.#tests.every((test) => test(value));
  }

  /** @param {Value} wanted */
  #equal(wanted) {
    this.#add(show(wanted), { equals: wanted }, (value) => areEqual(value, wanted));
    if (isNumber(wanted) && !Number.isNaN(wanted)) {
      this.limits = { low: toJson(wanted), high: toJson(wanted) };
    }
  }

  /**
   * @param {number | bigint} low
   * @param {number | bigint} high
   * @param {string} words
   * @param {Record<string, Value>} request
   */
  #enclose(low, high, words, request) {
    if (low > high) {
      throw new Misuse(`nothing lies ${words}; the lower limit comes first`);
    }
    this.#add(words, request, (value) => value >= low && value <= high);
    this.limits = { low: toJson(low), high: toJson(high) };
  }

  /**
   * @param {string} words
   * @param {Record<string, Value>} request
   * @param {(value: any) => boolean} test
   */
  #add(words, request, test) {
    this.#words.push(words);
    this.#tests.push(test);
    for (const [key, value] of Object.entries(request)) {
      this.request[key] = valueText(value);
    }
  }
}

/**
 * @param {unknown} value
 * @returns {value is number | bigint}
 */
function isNumber(value) {
  return typeof value === "number" || typeof value === "bigint";
}

/**
 * NaN equals NaN, and 1n equals 1.
 * @param {unknown} a
 * @param {unknown} b
 */
export function areEqual(a, b) {
  return Object.is(a, b) || (isNumber(a) && isNumber(b) && a <= b && a >= b);
}
