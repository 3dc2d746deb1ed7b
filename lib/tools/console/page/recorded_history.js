// The samples of a run file. The server reduces any span to its extremes, so zooming in brings
// more detail, down to single ticks.

import { toNumber } from "./format.js";
import { call } from "./rpc.js";
import { session } from "./session.js";

/** @import { History, Point, Span, Value } from "./types.js" */

/** The same for any size of plot, so that a change of size reads nothing again. */
const BUCKETS = 1000;

/** The whole run is the dearest to read, and the most often shown. */
const SPANS_KEPT = 8;

/** @returns {History} */
export function recordedHistory() {
  /** @type {Map<string, Map<string, Point[]>>} By span, the least lately used first; by name. */
  const cache = new Map();
  let isReading = false;

  /** @param {Span} span */
  function cached(span) {
    const key = String(span);
    const byName = cache.get(key) ?? new Map();
    cache.delete(key);
    cache.set(key, byName);
    [...cache.keys()].slice(0, -SPANS_KEPT).forEach((old) => cache.delete(old));
    return /** @type {Map<string, Point[]>} */ (byName);
  }

  return {
    version: () => 0,
    extent: () => [Number(session.status.start_time), Number(session.status.time)],
    note: () => (isReading ? "reading…" : ""),
    async points(name, span) {
      const byName = cached(span);
      if (!byName.has(name)) {
        // One pass over the file serves all the plots.
        const wanted = new Set([name, ...session.plotted]);
        const names = [...wanted].filter((one) => session.parameters.has(one) && !byName.has(one));
        const [from, to] = span.map((time) => time.toFixed(9));
        isReading = true;
        /** @type {Record<string, [number, Value | null][]>} */
        const lines = await call("history", { names, from, to, buckets: BUCKETS }).finally(
          () => (isReading = false),
        );
        for (const [one, line] of Object.entries(lines)) {
          byName.set(
            one,
            line.map(([time, value]) => [time, toNumber(value)]),
          );
        }
      }
      return byName.get(name) ?? [];
    },
  };
}
