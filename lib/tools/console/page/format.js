// Numbers and times, as people read them.

/** @import { Value } from "./types.js" */

/** @type {Record<string, number | undefined>} */
const SECONDS_IN = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86400 };

/**
 * A whole number is exact, and any other has six digits.
 * @param {Value} value
 */
export function formatValue(value) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) {
    return String(value);
  }
  const size = Math.abs(value);
  return size >= 1e-3 && size < 1e6 ? value.toPrecision(6) : value.toExponential(4);
}

export const formatCount = new Intl.NumberFormat("en-US").format;

/**
 * To three digits, in the unit that suits it.
 * @param {number} seconds
 */
export function formatDuration(seconds) {
  if (seconds === 0) {
    return "0";
  }
  const unit = ["d", "h", "min", "s", "ms", "µs"].find((name) => {
    const size = SECONDS_IN[name] ?? 1;
    return Math.abs(seconds) >= size * (size > 1 ? 2 : 0.9995);
  });
  return `${Number((seconds / (SECONDS_IN[unit ?? "ns"] ?? 1)).toPrecision(3))} ${unit ?? "ns"}`;
}

/** @param {number} nanoseconds */
export function formatNanoseconds(nanoseconds) {
  return formatDuration(nanoseconds / 1e9);
}

/** @param {string} time */
export function decimalsOf(time) {
  return time.split(".")[1]?.length ?? 0;
}

/**
 * Cuts or pads a decimal string, which a double could not always hold.
 * @param {string} time
 * @param {number} decimals
 */
export function formatSeconds(time, decimals) {
  const [whole, fraction = ""] = time.split(".");
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, "0").slice(0, decimals)}` : whole;
}

/**
 * As "01:40:00.0", with the days in front if there are any.
 * @param {string} time
 * @param {number} decimals
 */
export function formatClock(time, decimals) {
  const [whole, fraction] = formatSeconds(time, decimals).split(".");
  const seconds = Math.abs(Number(whole));
  const days = seconds >= 86400 ? `${Math.floor(seconds / 86400)}d ` : "";
  const clock = new Date((seconds % 86400) * 1000).toISOString().slice(11, 19);
  return `${time.startsWith("-") ? "-" : ""}${days}${clock}${fraction ? `.${fraction}` : ""}`;
}

/**
 * Roughly, for the page's own use. NaN if it is no time.
 * @param {string} text
 */
export function parseTime(text) {
  const [, number, unit] = /^(.*?)\s*([a-zµ]*)$/.exec(text.trim()) ?? [];
  return Number(number || NaN) * (SECONDS_IN[unit || "s"] ?? NaN);
}

/**
 * NaN for a text and the infinities, which have no place on an axis.
 * @param {Value | null} value
 */
export function toNumber(value) {
  const number = Number(value ?? NaN);
  return Number.isFinite(number) ? number : NaN;
}

/** @param {string} message */
export function asSentence(message) {
  const isWord = /^[a-z]+[ ,]/.test(message); // Not a name, whose case matters.
  const text = isWord ? message[0].toUpperCase() + message.slice(1) : message;
  return /[.?]$/.test(text) || text === "" ? text : `${text}.`;
}
