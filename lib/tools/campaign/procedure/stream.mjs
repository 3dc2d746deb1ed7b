// Checks of what comes and goes: telemetry, bus messages, console lines and any other stream.

import { Misuse, checkOptions, timeText, wrongKind } from "./arguments.mjs";
import { Pattern } from "./pattern.mjs";
import { revived } from "./values.mjs";

/**
 * @param {import("./session.mjs").Session} session
 * @param {string} name For the report.
 * @param {() => number | string} current The subscription, or why there is none.
 * @param {string[]} moreOptions Those that its `expectNone` has beside `during`.
 * @returns {Record<string, (pattern: unknown, options: unknown) => Promise<any>>}
 */
export function streamChecks(session, name, current, moreOptions = []) {
  /**
   * @param {string} method
   * @param {unknown} given
   * @param {object} params
   */
  const check = async (method, given, params) => {
    const subscription = current();
    if (typeof subscription === "string") {
      throw new Misuse(subscription);
    }
    const pattern = new Pattern(given);
    const request = { subscription, name, pattern: pattern.json, ...params };
    let reply = await session.request(method, request);
    while (reply.candidates) {
      reply = await session.request("bench.answer", pattern.answer(reply));
    }
    return reply;
  };
  return {
    async expect(pattern, options) {
      const { within } = checkOptions(options, ["within"]);
      const span = within === undefined ? {} : { within: timeText(within, "within") };
      const { record, old } = await check("bench.expect", pattern, span);
      const item = revived(record);
      // To look at a value from before the last action is to take an old reading.
      for (const [field, key] of old) {
        const reading = { name: key, value: record[field][key] };
        const get = () => (
          session.connection.notify("bench.note_reading", reading), revived(reading.value)
        );
        Object.defineProperty(item[field], key, { get, enumerable: true });
      }
      return item;
    },
    async expectNone(pattern, options) {
      const { during, linkDown = false } = checkOptions(options, ["during", ...moreOptions]);
      if (typeof linkDown !== "boolean") {
        throw wrongKind("linkDown", "true or false", linkDown);
      }
      const params = { during: timeText(during, "during"), link_down: linkDown };
      await check("bench.expect_none", pattern, params);
    },
  };
}
