// The plots together. They share one span of time, which follows the run unless it is zoomed.

import { tell } from "./command.js";
import { dispatchKey, find, write } from "./dom.js";
import { decimalsOf } from "./format.js";
import { Plot } from "./plot.js";
import { callError } from "./rpc.js";
import { announce, on, session } from "./session.js";
import { onThemeChange } from "./theme.js";
import { recall, remember } from "./view_state.js";

/** @import { History, Span } from "./types.js" */

const MAX_PLOTS = 12;
const PX_A_BUCKET = 2;

/** @param {string} name */
export function togglePlot(name) {
  const others = session.plotted.filter((other) => other !== name);
  if (others.length < session.plotted.length) {
    session.plotted = others;
  } else if (session.parameters.get(name)?.type === "string") {
    tell(`${name} is a text, which cannot be plotted.`, "caution");
  } else {
    // Those of an earlier scenario wait for its return only until another is chosen.
    const present = others.filter((other) => session.parameters.has(other));
    if (present.length < MAX_PLOTS) {
      session.plotted = [...present, name];
    } else {
      tell(`There is room for ${MAX_PLOTS} plots. Remove one first.`, "caution");
    }
  }
  remember("plot", session.plotted);
  announce("plotted");
}

export class Plots {
  #element = find("#charts");
  #history;
  #pick;
  /** @type {Map<string, Plot>} */
  #plots = new Map();
  /** @type {Span | null} */
  #zoomed = null;
  /** How much is shown, up to the present or about the cursor, unless zoomed. */
  #seconds = Infinity;
  #drawn = "";
  #isDrawing = false;

  /**
   * @param {History} history
   * @param {(time: number) => void} pick Hears of a click in a plot.
   */
  constructor(history, pick) {
    this.#history = history;
    this.#pick = pick;
    session.plotted = [...new Set(recall("plot"))].slice(0, MAX_PLOTS);
    on("plotted", () => this.#arrange(session.plotted));
    on("run", () => {
      this.#zoomed = null;
      this.#arrange([]);
      this.#arrange(session.plotted);
    });
    on("readings", () => this.#draw());
    onThemeChange(() => this.#fit());
    new ResizeObserver(() => this.#fit()).observe(this.#element);

    for (const button of find("#spans").querySelectorAll("button")) {
      button.addEventListener("click", () => this.#follow(Number(button.value)));
    }
    this.#element.addEventListener("dblclick", () => this.#follow(this.#seconds));
    this.#element.addEventListener("keydown", (event) =>
      dispatchKey(event, {
        "+": () => this.#move(0.5, 0),
        "=": () => this.#move(0.5, 0),
        "-": () => this.#move(2, 0),
        ArrowLeft: () => this.#move(1, -0.25),
        ArrowRight: () => this.#move(1, 0.25),
        0: () => this.#follow(Infinity),
      }),
    );
  }

  /** @param {string[]} names */
  #arrange(names) {
    for (const [name, plot] of this.#plots) {
      if (!names.includes(name)) {
        if (plot.element.contains(document.activeElement)) {
          this.#element.focus();
        }
        plot.destroy();
        this.#plots.delete(name);
      }
    }
    for (const name of names) {
      const parameter = session.parameters.get(name);
      if (parameter && !this.#plots.has(name)) {
        const plot = new Plot(this.#element, parameter, {
          zoom: (span) => this.#zoom(span),
          pick: this.#pick,
          remove: () => togglePlot(name),
        });
        this.#plots.set(name, plot);
      }
    }
    this.#fit();
  }

  #fit() {
    this.#plots.forEach((plot) => plot.fit());
    this.#drawn = "";
    this.#draw();
  }

  /** @returns {Span} */
  #span() {
    const [start, end] = this.#history.extent();
    const width = Number.isFinite(this.#seconds)
      ? this.#seconds
      : Math.max(end - start, this.#leastWidth());
    const from = Math.max(start, Math.min((session.cursor ?? end) - width / 2, end - width));
    return this.#zoomed ?? [from, from + width];
  }

  #leastWidth() {
    return 10 * Number(session.status.dt ?? 1);
  }

  /** @param {number} seconds */
  #follow(seconds) {
    [this.#seconds, this.#zoomed] = [seconds, null];
    this.#draw();
  }

  /** @param {Span} span It is kept within the run. */
  #zoom([from, to]) {
    const [start, end] = this.#history.extent();
    const width = Math.max(to - from, this.#leastWidth());
    const first = Math.max(start, Math.min((from + to - width) / 2, end - width));
    if (width < end - start) {
      this.#zoomed = [first, first + width];
      this.#draw();
    } else {
      this.#follow(Infinity);
    }
  }

  /**
   * @param {number} factor Of the width. The cursor stays in sight.
   * @param {number} shift In widths.
   */
  #move(factor, shift) {
    const [from, to] = this.#span();
    const cursor = session.cursor ?? NaN;
    const pivot = cursor > from && cursor < to ? cursor : (from + to) / 2;
    const moved = pivot + shift * (to - from);
    this.#zoom([moved - (pivot - from) * factor, moved + (to - pivot) * factor]);
  }

  /** Points may be slow to come, so only the latest wish is served. */
  async #draw() {
    this.#plots.forEach((plot) => plot.showValue());
    this.#showNote();
    const span = this.#span();
    const picture = JSON.stringify([span, this.#history.version(), session.cursor]);
    if (picture === this.#drawn || this.#isDrawing || document.hidden) {
      return;
    }
    [this.#drawn, this.#isDrawing] = [picture, true];
    try {
      for (const [name, plot] of this.#plots) {
        const buckets = Math.max(1, Math.round(plot.width / PX_A_BUCKET));
        const coming = this.#history.points(name, span, buckets);
        this.#showNote();
        const points = await coming;
        if (this.#plots.get(name) === plot) {
          plot.draw(points, span);
        }
      }
    } catch (error) {
      tell(`Cannot plot: ${callError(error).message}`, "alarm");
    } finally {
      this.#isDrawing = false;
    }
    this.#draw();
  }

  #showNote() {
    const decimals = decimalsOf(session.status.dt ?? "");
    const [from, to] = (this.#zoomed ?? []).map((time) => time.toFixed(decimals));
    const zoom = this.#zoomed ? `${from} to ${to} s` : "";
    const notes = this.#plots.size > 0 ? [zoom, this.#history.note()] : [];
    write(find("#sampling"), notes.filter(Boolean).join(" · "));
    for (const button of find("#spans").querySelectorAll("button")) {
      button.ariaPressed = String(!this.#zoomed && Number(button.value) === this.#seconds);
    }
  }
}
