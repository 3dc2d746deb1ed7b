// Values on their way between a script and JSON, which has no NaN and no integer beyond 2^53.

import { wrongKind } from "./arguments.mjs";

/** @typedef {import("./orrery.js").Value} Value */

/**
 * @param {unknown} value
 * @param {string} what
 * @returns {Value}
 */
export function checkValue(value, what) {
  if (!["number", "bigint", "boolean", "string"].includes(typeof value)) {
    throw wrongKind(what, "a number, a boolean or a string", value);
  }
  return /** @type {Value} */ (value);
}

/**
 * The text that the daemon reads as the same value. A large whole number gets all of its digits.
 * @param {Value} value
 */
export function valueText(value) {
  if (typeof value === "number" && Number.isInteger(value) && Math.abs(value) < 1e21) {
    return Object.is(value, -0) ? "-0" : String(BigInt(value));
  }
  return String(value);
}

/**
 * A value as a check takes it.
 * @param {unknown} given
 * @param {string} what
 */
export function toJson(given, what) {
  const value = checkValue(given, what);
  const isSpelt = typeof value === "bigint" || (typeof value === "number" && !isPlain(value));
  return isSpelt ? { $number: valueText(value) } : value;
}

/** @param {number} number Whether JSON.stringify() gives all of its digits. */
const isPlain = (number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER;

/**
 * A record, or a part of one, as a script sees it.
 * @param {any} json
 * @returns {any}
 */
export function revived(json) {
  if (typeof json !== "object" || json === null) {
    return json;
  }
  if ("$number" in json) {
    return fromJson(json.$number);
  }
  return Array.isArray(json) ? json.map(revived) : mapValues(json, revived);
}

/**
 * @param {Record<string, any>} object
 * @param {(value: any, key: string) => any} change
 */
export function mapValues(object, change) {
  const changed = { ...object };
  for (const key of Object.keys(object)) {
    changed[key] = change(object[key], key);
  }
  return changed;
}

/**
 * @param {number | boolean | string} json
 * @param {string} [type] The port's. Without one, a string is a number if it looks like one
 *   that JSON cannot hold.
 * @returns {Value}
 */
export function fromJson(json, type) {
  if (typeof json !== "string" || type === "string") {
    return json;
  }
  if (/^-?\d{16,}$/.test(json)) {
    return BigInt(json);
  }
  return /^(NaN|-?Infinity)$/.test(json) ? Number(json) : json;
}

/**
 * For messages.
 * @param {unknown} value
 * @returns {string}
 */
export function show(value) {
  if (Array.isArray(value)) {
    return `[${value.map(show).join(", ")}]`;
  }
  if (typeof value === "object" && value !== null && !(value instanceof RegExp)) {
    const entries = Object.entries(value).map(([key, each]) => `${key}: ${show(each)}`);
    return `{${entries.join(", ")}}`;
  }
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/**
 * @param {unknown} data Bytes, or hexadecimal digits.
 * @param {string} what
 */
export function hexText(data, what) {
  const isByte = (/** @type {any} */ byte) => Number.isInteger(byte) && byte >= 0 && byte < 256;
  if (data instanceof Uint8Array || (Array.isArray(data) && data.every(isByte))) {
    return Buffer.from(data).toString("hex");
  }
  if (typeof data !== "string") {
    throw wrongKind(what, "bytes from 0 to 255, or a string of hexadecimal digits", data);
  }
  return data;
}
