// Checks of parameters, which the daemon judges, and of a script's own values.

import { Misuse, checkOptions, checkText, isPlainObject, timeText } from "./arguments.mjs";
import { CONDITION_KEYS, Condition } from "./condition.mjs";
import { checkValue, fromJson, show, toJson } from "./values.mjs";

/** @typedef {import("./session.mjs").Session} Session */

const SPAN_KEYS = ["within", "during"];

/**
 * The two forms of sim.expect, as one: conditions by name, and the span that they share.
 * @param {unknown} subject
 * @param {unknown} options
 * @returns {[[string, Record<string, any>][], Record<string, any>]}
 */
function readExpectation(subject, options) {
  const keys = [...CONDITION_KEYS, "fresh"];
  if (isPlainObject(subject)) {
    const named = Object.entries(subject).map(([name, each]) => [
      name,
      checkOptions(each, keys, `the condition of ${name}`),
    ]);
    return [/** @type {any} */ (named), checkOptions(options, SPAN_KEYS)];
  }
  const name = checkText(subject, "the name");
  const all = checkOptions(options, [...keys, ...SPAN_KEYS], "the condition");
  return [[[name, all]], all];
}

/**
 * The option `fresh`, as the daemon takes it.
 * @param {unknown} fresh
 */
export function freshness(fresh = true) {
  return typeof fresh === "boolean" ? fresh : timeText(fresh, "fresh");
}

/**
 * What the daemon has found, as the middle of a sentence.
 * @param {any} result One of the `conditions` of its reply.
 * @param {string} time
 */
function describe({ name, finding, value, type, unit, t }, time) {
  const shown = `${show(fromJson(value, type))}${unit && finding !== "nan" ? ` ${unit}` : ""}`;
  if (finding === "unwritten") {
    return `${name} has never been written by ${time} s, and holds its initial ${shown}`;
  }
  if (finding === "stale") {
    return `${name} is stale at ${time} s: it was last written at ${t} s, as ${shown}`;
  }
  return `${name} is ${shown} at ${time} s`;
}

/**
 * @param {Session} session
 * @param {unknown} subject
 * @param {unknown} options
 */
export async function expectParameters(session, subject, options) {
  const [named, { within, during }] = readExpectation(subject, options);
  if (named.length === 0) {
    throw new Misuse("there is nothing to check");
  }
  const conditions = named.map(([, keys]) => new Condition(keys));
  const span = {
    within: within === undefined ? undefined : timeText(within, "within"),
    during: during === undefined ? undefined : timeText(during, "during"),
  };
  const requests = named.map(([name, { fresh }], index) => ({
    name,
    ...conditions[index].request,
    fresh: freshness(fresh),
  }));
  const reply = await session.advance(
    "bench.check",
    { conditions: requests, ...span },
    span.during ? "span" : span.within ? "check" : "glance",
  );

  // A check that a tick has decided is dated by that tick, and not by the cursor after it.
  const hasWaited = !span.within && !span.during && reply.time !== reply.from;
  const isDecidedByTick =
    hasWaited || (reply.passed === Boolean(span.within) && reply.time !== reply.from);
  const time = isDecidedByTick ? reply.tick : reply.time;
  /** @type {"within" | "during" | undefined} */
  const spanName = span.within ? "within" : span.during ? "during" : undefined;
  const spanWords = spanName ? ` ${spanName} ${span[spanName]}` : "";
  const lateness = hasWaited ? ", after waiting for the last action" : "";
  /** @type {any[]} */
  const results = reply.conditions;
  const findings = results.map((result, index) => {
    const expected = conditions[index].words + spanWords;
    const { name, value, unit, least, most, samples } = result;
    const range = spanWords && least !== most ? `, after values from ${least} to ${most}` : "";
    return {
      passed: result.finding === "met",
      name,
      is_parameter: true,
      expected,
      ...conditions[index].limits,
      actual: value,
      unit,
      ...(spanName && { span: spanName, least, most }),
      samples,
      message: `${describe(result, time)}${range}${lateness}; expected ${expected}`,
    };
  });
  if (hasWaited) {
    const text = `the check waited from ${reply.from} s for the last action to take effect`;
    session.log({ event: "note", text });
  }
  // Conditions that were met when another failed have not been seen through.
  session.judge(
    findings.filter((finding) => finding.passed === reply.passed),
    { ...reply, time },
  );
  const values = results.map(({ value, type }) => fromJson(value, type));
  named.forEach(([name], index) => session.readings.add(name, values[index], true));
  return isPlainObject(subject)
    ? Object.fromEntries(named.map(([name], index) => [name, values[index]]))
    : values[0];
}

/**
 * @param {Session} session
 * @param {unknown} label
 * @param {unknown} given
 * @param {unknown} keys
 */
export function verifyValue(session, label, given, keys) {
  const name = checkText(label, "the label");
  const value = checkValue(given, "the value");
  const condition = new Condition(
    keys === undefined ? { equals: true } : checkOptions(keys, CONDITION_KEYS, "the condition"),
  );
  const { time } = session;
  const finding = {
    passed: condition.isMetBy(value),
    name,
    expected: condition.words,
    ...condition.limits,
    actual: toJson(value),
    unit: "",
    message: `${name} is ${show(value)} at ${time} s; expected ${condition.words}`,
  };
  const doubts = session.readings.takeDoubts();
  if (finding.passed) {
    session.readings.checkIsNew(value, session.lastPlace);
    if (Number.isNaN(value) && !session.readings.hasGiven(value)) {
      throw new Misuse(
        `${name} is NaN, which no reading has given; if that is meant, verify Number.isNaN of it`,
      );
    }
  }
  session.judge([finding], { from: time, time, invalid_because: doubts });
}
