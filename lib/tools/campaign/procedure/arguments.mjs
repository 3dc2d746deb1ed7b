// Checks what a script passes in. Nothing that is misspelt or left over is passed over in silence.

/** The script has used the API wrongly. */
export class Misuse extends Error {}

/**
 * The number of letters to add, drop or change, to turn one word into the other.
 * @param {string} from
 * @param {string} to
 */
function distance(from, to) {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 0; i < from.length; ++i) {
    const next = [i + 1];
    for (let j = 0; j < to.length; ++j) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (from[i] === to[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[to.length];
}

/**
 * What a misspelt name may have been meant to be.
 * @param {string} name
 * @param {string[]} known
 */
export function nearest(name, known) {
  const gap = (/** @type {string} */ other) => distance(name.toLowerCase(), other.toLowerCase());
  return known.filter((other) => gap(other) <= 2).sort((a, b) => gap(a) - gap(b))[0];
}

/**
 * @param {string} what
 * @param {string} name
 * @param {string[]} known
 */
export function unknown(what, name, known) {
  const meant = nearest(name, known);
  const hint = meant ? `did you mean "${meant}"?` : `there are ${known.join(", ")}`;
  return new Misuse(`there is no ${what} "${name}"; ${hint}`);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isPlainObject(value) {
  return (
    typeof value === "object" &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value))
  );
}

/**
 * @param {string} what
 * @param {string} wanted
 * @param {unknown} value
 */
export function wrongKind(what, wanted, value) {
  if (value instanceof Promise) {
    return new Misuse(`${what} is a promise; an await is missing`);
  }
  const kind = Array.isArray(value)
    ? "a list"
    : typeof value === "object"
      ? "an object"
      : `a ${typeof value}`;
  return new Misuse(`${what} has to be ${wanted}, not ${value == null ? value : kind}`);
}

/**
 * An option that is there but undefined is refused too: it comes of a misspelt variable.
 * @param {unknown} options
 * @param {string[]} known
 * @param {string} what
 * @returns {Record<string, any>}
 */
export function checkOptions(options, known, what = "the options") {
  if (options === undefined) {
    return {};
  }
  if (!isPlainObject(options)) {
    throw wrongKind(what, `an object with ${known.join(", ")}`, options);
  }
  for (const [key, value] of Object.entries(options)) {
    if (!known.includes(key)) {
      throw unknown("key", key, known);
    }
    if (value == null) {
      throw new Misuse(`${key} is ${value}`);
    }
  }
  return options;
}

/**
 * @param {unknown} value
 * @param {string} what
 */
export function checkText(value, what) {
  if (typeof value !== "string") {
    throw wrongKind(what, "a string", value);
  }
  return value;
}

/**
 * A time as the daemon reads it. That refuses a part of a nanosecond, which arithmetic as plain as
 * `3 * 0.1` leaves; so a number is rounded, unless nothing would be left of it.
 * @param {unknown} time
 * @param {string} what
 */
export function timeText(time, what) {
  if (typeof time !== "string" && typeof time !== "number") {
    throw wrongKind(what, 'seconds, or a string such as "100ms"', time);
  }
  return typeof time === "number" ? `${Number(time.toFixed(9)) || time}s` : time;
}
