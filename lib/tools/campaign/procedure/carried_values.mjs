// The values of parameters in a packet or a bus message. An item can come after an action, and still
// carry values from before it.

import { fromJson } from "./values.mjs";

/** @typedef {import("./session.mjs").Session} Session */
/** @typedef {import("./pattern.mjs").Pattern} Pattern */

/**
 * @typedef {object} Carriage How one kind of item carries values.
 * @property {string} key Of the item's field that holds them.
 * @property {number} lateness For how many ticks after a value is new an item may have the old one.
 * @property {boolean} [showsAbsence] An item without values tells that they did not come.
 */

/** Of one `bench.check`. */
const MOST_CONDITIONS = 16;

/** Of a tick: for the rounding of times, which are decimal texts. */
const MARGIN = 1e-6;

export class CarriedValues {
  #session;
  #carriage;
  /** @type {Map<string, number>} By name, in seconds. */
  #newFrom = new Map();
  /** @type {Map<string, string>} The time of the latest item that had each. */
  #latest = new Map();
  /** @type {string | undefined} */
  #latestAbsence;

  /**
   * It serves one check, since the next action changes what is old.
   * @param {Session} session
   * @param {Carriage} carriage
   */
  constructor(session, carriage) {
    this.#session = session;
    this.#carriage = carriage;
  }

  /**
   * @param {any} item
   * @returns {string[]}
   */
  namesIn(item) {
    return Object.keys(item[this.#carriage.key] ?? {}).filter((key) => key.includes("."));
  }

  /**
   * Those of the names for which an item of that time can only have a value from before an action.
   * @param {string[]} names
   * @param {string} time
   */
  async oldAt(names, time) {
    const { dt } = this.#session;
    const unasked = names.filter((name) => !this.#newFrom.has(name));
    const entries = await this.#session.glimpse(unasked);
    for (const name of unasked) {
      const from = Number(entries[name]?.new_from ?? -Infinity);
      this.#newFrom.set(name, from + (this.#carriage.lateness - MARGIN) * dt);
    }
    return names.filter((name) => Number(time) < Number(this.#newFrom.get(name)));
  }

  /**
   * Whether an item that matches would also do so with the new values of those that the pattern has
   * looked at. This waits for them, if need be.
   * @param {any} item
   * @param {Pattern} pattern
   */
  async isBorneOut(item, pattern) {
    const { key } = this.#carriage;
    const { looksAtWords, valuesLookedAt } = pattern;
    const names = this.namesIn(item).filter((name) => looksAtWords || valuesLookedAt.has(name));
    const old = await this.oldAt(names, item.time);
    if (old.length === 0) {
      return true;
    }
    const values = await this.#awaitNew(old.slice(0, MOST_CONDITIONS));
    if (looksAtWords) {
      // Words cannot be encoded again here, so they hold only if their values have not changed.
      const rounded = (/** @type {unknown} */ value) => Math.fround(Number(value));
      return old.every((name) => rounded(values[name]) === rounded(item[key][name]));
    }
    return pattern.matches({ ...item, [key]: { ...item[key], ...values } });
  }

  /**
   * Whether the latest item that is like this match, but for its values, no longer matches.
   * @param {any} match
   * @param {Pattern} pattern
   * @param {() => any[]} later The items that have come since.
   */
  isReplaced(match, pattern, later) {
    const { key } = this.#carriage;
    const names = this.namesIn(match).filter((name) => pattern.valuesLookedAt.has(name));
    const values = Object.fromEntries(names.map((name) => [name, match[key][name]]));
    const isLike = (/** @type {any} */ item) =>
      names.every((name) => name in (item[key] ?? {})) &&
      pattern.matches({ ...item, [key]: { ...item[key], ...values } });
    const latest = names.length > 0 && later().reverse().find(isLike);
    return Boolean(latest) && !pattern.matches(latest);
  }

  /** @param {any} item One that a check has looked at. */
  note(item) {
    const names = this.namesIn(item);
    names.forEach((name) => this.#latest.set(name, item.time));
    if (names.length === 0 && this.#carriage.showsAbsence) {
      this.#latestAbsence = item.time;
    }
  }

  /**
   * A parameter of the pattern of which no new value has come, if there is one.
   * @param {Pattern} pattern
   */
  async findUnseen({ looksAtWords, valuesLookedAt }) {
    for (const name of looksAtWords ? this.#latest.keys() : valuesLookedAt) {
      const time = this.#latest.get(name) ?? this.#latestAbsence;
      if (time === undefined || (await this.oldAt([name], time)).length > 0) {
        return name;
      }
    }
    return undefined;
  }

  /**
   * The item as a script gets it: to look at an old value in it is to take an old reading.
   * @param {any} item
   */
  async watched(item) {
    const { key } = this.#carriage;
    for (const name of await this.oldAt(this.namesIn(item), item.time)) {
      const value = item[key][name];
      const get = () => (this.#session.readings.add(name, value, false), value);
      Object.defineProperty(item[key], name, { get, enumerable: true });
    }
    return item;
  }

  /**
   * @param {string[]} names
   * @returns {Promise<Record<string, any>>}
   */
  async #awaitNew(names) {
    // Any condition will do, as only the values are wanted.
    const entries = await this.#session.glimpse(names);
    const conditions = names.map((name) => ({ name, equals: entries[name].value, fresh: false }));
    const reply = await this.#session.advance("bench.check", { conditions }, "glance");
    return Object.fromEntries(
      names.map((name, index) => {
        const { value, type } = reply.conditions[index];
        return [name, fromJson(value, type)];
      }),
    );
  }
}
