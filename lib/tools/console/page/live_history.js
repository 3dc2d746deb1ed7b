// The samples of the plotted parameters, as a running daemon sends them.

import { Feed, serveFeeds } from "./feed.js";
import { formatCount, toNumber } from "./format.js";
import { callError } from "./rpc.js";
import { Series } from "./series.js";
import { isRunning, on, session } from "./session.js";

/** @import { History, Value } from "./types.js" */

// Asking for more than the daemon can send would raise a warning in the run. Flat out, all the
// samples of a step or run-until have to fit its queue, since they may come before it next looks.
const SAMPLES_A_SECOND = 100;
const SAMPLES_AN_ADVANCE = 4000;
const EVERY_WITHOUT_END = 10_000;

/** @type {Map<string, Series>} */
const series = new Map();
let version = 0;

/** How far the step or run-until that this page gave goes, or NaN. */
let advanceTicks = NaN;
let isStarting = false;

function ticksBetweenSamples() {
  const { speed, dt, stop_time } = session.status;
  if (speed) {
    return Math.ceil(speed / Number(dt) / SAMPLES_A_SECOND);
  }
  const ticks = advanceTicks > 0 ? advanceTicks : Number(stop_time) / Number(dt);
  return ticks > 0 ? Math.ceil(ticks / SAMPLES_AN_ADVANCE) : EVERY_WITHOUT_END;
}

/**
 * Sets the sampling up for so many ticks, and then starts.
 * @param {number} ticks NaN for one to the end of the run.
 * @param {() => Promise<unknown>} start
 */
export async function sampleFor(ticks, start) {
  [advanceTicks, isStarting] = [ticks, true];
  await serveFeeds().catch(callError);
  await start();
  isStarting = false;
}

/**
 * @param {{time: string, dropped: number, values: Record<string, Value>}[]} samples
 * @param {number} missed
 */
function receive(samples, missed) {
  samples.forEach(({ time, dropped, values }, index) => {
    for (const [name, one] of series) {
      if (dropped > 0 || (index === 0 && missed > 0)) {
        one.add((one.end + Number(time)) / 2, NaN);
      }
      if (Object.hasOwn(values, name)) {
        one.add(Number(time), toNumber(values[name]));
      }
    }
  });
  version++;
}

function matchPlots() {
  for (const name of new Set([...series.keys(), ...session.plotted])) {
    if (!session.plotted.includes(name) || !session.parameters.has(name)) {
      series.delete(name);
    } else if (!series.has(name)) {
      series.set(name, new Series());
    }
  }
  version++;
}

/** @returns {History} */
export function liveHistory() {
  const feed = new Feed({
    method: "subscribe",
    params: () =>
      series.size > 0 ? { names: [...series.keys()], every: ticksBetweenSamples() } : null,
    room: 2 * SAMPLES_AN_ADVANCE,
    receive,
  });
  on("plotted", matchPlots);
  on("run", () => {
    series.clear();
    matchPlots();
  });
  on("status", () => {
    if (!isStarting && !isRunning()) {
      advanceTicks = NaN;
    }
  });

  return {
    version: () => [version, ...session.plotted.map((name) => session.readings.get(name))],
    extent() {
      const all = [...series.values()];
      const end = Math.max(session.readingTime, ...all.map((one) => one.end));
      return [Math.min(end, ...all.map((one) => one.start)), end];
    },
    note() {
      const every = ticksBetweenSamples();
      return feed.problem || (every > 1 ? `one tick in ${formatCount(every)}` : "every tick");
    },
    async points(name, span, buckets) {
      const one = series.get(name);
      const points = one?.points(span, buckets) ?? [];
      // A run may halt between two samples.
      const reading = session.readings.get(name);
      if (one && reading && !isRunning() && session.readingTime > one.end) {
        points.push([session.readingTime, toNumber(reading.value)]);
      }
      return points;
    },
  };
}
