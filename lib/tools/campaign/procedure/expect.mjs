// Checks of parameters, and of a script's own values.

import { checkOptions, checkText, isPlainObject, timeText } from "./arguments.mjs";
import { fromJson, mapValues, toJson } from "./values.mjs";

/** @typedef {import("./session.mjs").Session} Session */

const CONDITION_KEYS = ["equals", "near", "tolerance", "above", "below", "between"];
const SPAN_KEYS = ["within", "during"];

/**
 * The option `fresh`, as the daemon takes it.
 * @param {unknown} fresh
 */
export function freshness(fresh = true) {
  return typeof fresh === "boolean" ? fresh : timeText(fresh, "fresh");
}

/** @param {Record<string, unknown>} condition */
function conditionJson(condition) {
  return mapValues(condition, (each, key) =>
    Array.isArray(each) ? each.map((limit) => toJson(limit, key)) : toJson(each, key),
  );
}

/**
 * @param {Session} session
 * @param {unknown} subject A name, or conditions by name.
 * @param {unknown} options
 */
export async function expectParameters(session, subject, options) {
  const keys = [...CONDITION_KEYS, "fresh"];
  const isOne = !isPlainObject(subject);
  const { within, during, ...rest } = isOne
    ? checkOptions(options, [...keys, ...SPAN_KEYS], "the condition")
    : checkOptions(options, SPAN_KEYS);
  const named = Object.entries(isOne ? { [checkText(subject, "the name")]: rest } : subject);
  const conditions = named.map(([name, each]) => {
    const { fresh, ...condition } = checkOptions(each, keys, `the condition of ${name}`);
    return { name, ...conditionJson(condition), fresh: freshness(fresh) };
  });
  const span = mapValues({ within, during }, (time, key) =>
    time === undefined ? time : timeText(time, key),
  );
  const reply = await session.request("bench.check", { conditions, ...span });
  const values = named.map(([name], index) => {
    const { value, type } = reply.conditions[index];
    return [name, fromJson(value, type)];
  });
  return isOne ? values[0][1] : Object.fromEntries(values);
}

/**
 * @param {Session} session
 * @param {unknown} label
 * @param {unknown} value
 * @param {unknown} keys
 */
export function verifyValue(session, label, value, keys = { equals: true }) {
  const params = {
    label: checkText(label, "the label"),
    value: toJson(value, "the value"),
    condition: conditionJson(checkOptions(keys, CONDITION_KEYS, "the condition")),
  };
  session.record(session.connection.callNow("bench.verify", params));
}
