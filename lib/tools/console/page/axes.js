// The marks and labels of a plot's axes.

import { formatClock } from "./format.js";

/** Steps that a clock divides into. */
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const DAY = 86400;

/** @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} step
 */
function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 50) || 0;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** @param {number} step */
const decimalsFor = (step) => Math.min(12, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));

/**
 * @param {number} from
 * @param {number} to
 * @param {number} pixels
 */
export function timeTicks(from, to, pixels) {
  // The room that a label takes, in seconds. One at the very end would be cut.
  const least = ((to - from) * 90) / pixels;
  const step =
    least <= 0.5
      ? roundStep(least)
      : (CLOCK_STEPS.find((each) => each >= least) ?? DAY * Math.ceil(roundStep(least / DAY)));
  const decimals = decimalsFor(step);
  return multiples(from, to - least / 3, step).map((v) => {
    const clock = formatClock(v.toFixed(decimals), decimals);
    return { v, label: to < 3600 ? clock.replace("00:", "") : clock };
  });
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} pixels
 * @param {number} finest The least step that means anything.
 */
export function valueTicks(low, high, pixels, finest) {
  const step = roundStep(Math.max(((high - low) * 18) / pixels, finest));
  const size = Math.max(Math.abs(low), Math.abs(high));
  const digits = Math.min(4, decimalsFor(step / 10 ** Math.floor(Math.log10(size))));
  const isPlain = size >= 1e-3 && size < 1e7;
  return multiples(low, high, step).map((v) => ({
    v,
    label: v === 0 ? "0" : isPlain ? v.toFixed(decimalsFor(step)) : v.toExponential(digits),
  }));
}
