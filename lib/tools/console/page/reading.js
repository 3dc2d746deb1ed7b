// How a parameter's latest value is to be shown.

import { formatDuration, toNumber } from "./format.js";
import { formatLabelled } from "./labels.js";
import { session } from "./session.js";

/** @import { Parameter, Tone } from "./types.js" */

/** An output is old when its model has stepped this often without writing it. */
const STEPS_TO_OLD = 3;

/** @param {Parameter} parameter */
export const limitsOf = ({ valid_range }) => (valid_range ?? [-Infinity, Infinity]).map(Number);

/**
 * @param {Parameter} parameter
 * @returns {{value: string, tone: Tone, age: string, isOld: boolean}}
 */
export function describeReading(parameter) {
  const { name, model_id, direction, type } = parameter;
  const reading = session.readings.get(name);
  if (!reading) {
    return { value: "", tone: "", age: "", isOld: false };
  }
  if (reading.value === null) {
    return { value: "—", tone: "quiet", age: "missing", isOld: false };
  }
  const value = formatLabelled(parameter, reading.value);
  if (reading.t === null) {
    return { value, tone: "quiet", age: "initial", isOld: false };
  }
  const age = Math.max(0, Number((session.readingTime - Number(reading.t)).toFixed(7)));
  const period = Number(session.equipment.get(model_id)?.period);
  const isOld = direction === "out" && age >= STEPS_TO_OLD * period;
  const number = toNumber(reading.value);
  const [low, high] = limitsOf(parameter);
  const isOutside = type !== "string" && !(number >= low && number <= high);
  return {
    value: isOutside ? `! ${value}` : value,
    tone: isOutside ? "alarm" : isOld ? "caution" : "",
    age: formatDuration(age),
    isOld,
  };
}

/** @param {Parameter} parameter */
export function describeLimits({ valid_range }) {
  /** @param {import("./types.js").Value} limit */
  const brief = (limit) => (typeof limit === "number" ? Number(limit.toPrecision(6)) : limit);
  return valid_range?.map(brief).join(" … ") ?? "";
}
