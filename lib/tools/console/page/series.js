// One parameter's samples, in memory that never grows. The latest are kept as they came, and older
// ones are thinned to their extremes, so a spike is still seen an hour later.

/** @import { Point, Span } from "./types.js" */

const CAPACITY = 16384;
const KEPT_WHOLE = 4096;
const THINNED_BUCKETS = 2048;

export class Series {
  #times = new Float64Array(CAPACITY);
  #values = new Float64Array(CAPACITY);
  length = 0;

  get start() {
    return this.length > 0 ? this.#times[0] : Infinity;
  }

  get end() {
    return this.length > 0 ? this.#times[this.length - 1] : -Infinity;
  }

  /**
   * @param {number} time One that is not after the latest is passed over.
   * @param {number} value NaN breaks the line.
   */
  add(time, value) {
    if (time > this.end) {
      if (this.length === CAPACITY) {
        this.#thin();
      }
      this.#times[this.length] = time;
      this.#values[this.length++] = value;
    }
  }

  /**
   * What draws like the samples of a span, with a neighbour at each end.
   * @param {Span} span
   * @param {number} buckets
   */
  points([from, to], buckets) {
    const first = Math.max(0, this.#firstFrom(from) - 1);
    const end = Math.min(this.length, this.#firstFrom(to) + 1);
    return this.#envelope(first, end, (to - from) / buckets);
  }

  #thin() {
    const old = CAPACITY - KEPT_WHOLE;
    const points = this.#envelope(0, old, (this.#times[old] - this.start) / THINNED_BUCKETS);
    points.forEach(([time, value], index) => {
      this.#times[index] = time;
      this.#values[index] = value;
    });
    this.#times.copyWithin(points.length, old);
    this.#values.copyWithin(points.length, old);
    this.length = points.length + KEPT_WHOLE;
  }

  /** @param {number} time */
  #firstFrom(time) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = this.#times[middle] < time ? [middle + 1, high] : [low, middle];
    }
    return low;
  }

  /**
   * Of each bucket of time, the lowest, the highest, the last and a break.
   * @param {number} first
   * @param {number} end
   * @param {number} width
   */
  #envelope(first, end, width) {
    const [times, values] = [this.#times, this.#values];
    /** @type {Point[]} */
    const points = [];
    for (let index = first; index < end;) {
      const bucket = Math.floor(times[index] / width);
      let [low, high, gap] = [index, index, index];
      while (++index < end && Math.floor(times[index] / width) === bucket) {
        if (Number.isNaN(values[index])) {
          gap = index;
        } else {
          low = values[index] >= values[low] ? low : index;
          high = values[index] <= values[high] ? high : index;
        }
      }
      for (const kept of new Set([low, high, gap, index - 1].sort((a, b) => a - b))) {
        points.push([times[kept], values[kept]]);
      }
    }
    return points;
  }
}
