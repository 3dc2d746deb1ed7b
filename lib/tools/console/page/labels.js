// The words for a parameter's values.

import { make } from "./dom.js";
import { formatValue } from "./format.js";

/** @import { Port, Value } from "./types.js" */

/**
 * @param {Port} port
 * @param {Value} value
 */
export function labelOf({ labels }, value) {
  if (!labels || value === "" || !Number.isInteger(Number(value))) {
    return undefined;
  }
  const whole = BigInt(value);
  return labels.find(({ low, high }) => BigInt(low) <= whole && whole <= BigInt(high))?.text;
}

/**
 * As "pointing (2)".
 * @param {Port} port
 * @param {Value} value
 * @param {string} [number] The value as a text.
 */
export function formatLabelled(port, value, number = formatValue(value)) {
  const label = labelOf(port, value);
  return label === undefined ? number : `${label} (${number})`;
}

/**
 * Lets a field offer the labels. It still takes a number.
 * @param {HTMLElement} datalist
 * @param {Port | undefined} port
 */
export function offerLabels(datalist, port) {
  const texts = new Set(port?.labels?.map(({ text }) => text));
  datalist.replaceChildren(...[...texts].map((value) => make("option", { value })));
}
