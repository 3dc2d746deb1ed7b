// A flight program's variables, from what `emulator.variable` gives to what a script sees.

import { mapValues } from "./values.mjs";

/**
 * @param {any} json
 * @param {any} shape
 * @returns {any}
 */
export function variableOf(json, shape) {
  if (Array.isArray(shape)) {
    return json.map((/** @type {unknown} */ element) => variableOf(element, shape[0]));
  }
  switch (shape) {
    case "integer64":
      return BigInt(json);
    case "real":
      return Number(json);
    case "bytes":
      return Buffer.from(json, "hex");
    default:
      return typeof shape === "string"
        ? json
        : mapValues(json, (member, name) => variableOf(member, shape[name]));
  }
}
