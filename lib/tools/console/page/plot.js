// One parameter's plot. dygraphs is only ever given numbers; the caption is ours.

import { timeTicks, valueTicks } from "./axes.js";
import { make, write } from "./dom.js";
import { formatLabelled, labelOf } from "./labels.js";
import { describeReading, limitsOf } from "./reading.js";
import { session } from "./session.js";
import { colourOf } from "./theme.js";

/** @import { Parameter, Point, Span } from "./types.js" */

/**
 * @typedef {object} PlotActions
 * @property {(span: Span) => void} zoom
 * @property {(time: number) => void} pick
 * @property {() => void} remove
 */

const LEAST_DRAG_PX = 5;

// dygraphs writes its axis labels as markup, which the page's policy would refuse. This lets them
// through, as text.
window.trustedTypes?.createPolicy("default", {
  createHTML: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
});

// Its legend sets a style attribute, which the policy refuses too. Only these two are of use here.
Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

export class Plot {
  /** Kept here, since asking the element would lay the page out again for each plot. */
  width = 0;
  #parameter;
  #graph;
  #value = make("output", { ariaLive: "off" });
  #frame = make("div", { className: "frame" });
  /** @type {Point | null} The sample under the pointer. */
  #pointedAt = null;
  /** Or a value that rests on its limit would have the axis's margin shaded. */
  #isBeyondLimits = false;

  /**
   * @param {HTMLElement} parent
   * @param {Parameter} parameter
   * @param {PlotActions} actions
   */
  constructor(parent, parameter, actions) {
    const { name, description = "", type, labels } = parameter;
    const ariaLabel = `Remove the plot of ${name}`;
    const caption = make(
      "figcaption",
      {},
      make("span", { className: "name" }, name),
      make("span", { className: "quiet", title: description }, description),
      this.#value,
      make("button", { className: "plain", ariaLabel, onclick: actions.remove }, "×"),
    );
    const chart = make("div", { className: "chart" });
    this.#frame.append(chart);
    this.#parameter = parameter;
    this.element = parent.appendChild(make("figure", {}, caption, this.#frame));

    const isWhole = type !== "float" || labels !== undefined;
    this.#graph = new Dygraph(chart, [[0, NaN]], {
      labels: ["time", "value"],
      interactionModel: {},
      stepPlot: isWhole,
      strokeWidth: 1.5,
      gridLineWidth: 1,
      pointSize: 2,
      yRangePad: 8,
      rightGap: 2,
      axes: {
        // A label of any width would be pushed off its mark near the edge.
        x: { ticker: timeTicks, axisLabelWidth: 2 },
        y: {
          ticker: (low, high, pixels) => valueTicks(low, high, pixels, isWhole ? 1 : 0),
          axisLabelWidth: 54,
        },
      },
      drawCallback: () => labels && this.#labelAxis(),
      underlayCallback: (context, area, graph) => this.#drawMarks(context, area, graph),
      highlightCallback: (_event, time, [point]) => this.#point([time, point.yval ?? NaN]),
      unhighlightCallback: () => this.#point(null),
    });
    this.#frame.addEventListener("pointerdown", (event) => this.#drag(event, actions));
  }

  /**
   * @param {Point[]} points
   * @param {Span} span
   */
  draw(points, span) {
    const [low, high] = limitsOf(this.#parameter);
    this.#isBeyondLimits = points.some(([, value]) => value < low || value > high);
    this.#graph.updateOptions({
      file: points.length > 0 ? points : [[span[0], NaN]],
      dateWindow: span,
      colors: [colourOf("accent")],
      gridLineColor: colourOf("grid"),
      axisLineColor: colourOf("rule"),
    });
  }

  fit() {
    this.width = this.#frame.clientWidth;
    this.#graph.resize(this.width, this.#frame.clientHeight);
  }

  showValue() {
    const { unit } = this.#parameter;
    const { value, tone, age, isOld } = describeReading(this.#parameter);
    if (this.#pointedAt) {
      const [time, pointed] = this.#pointedAt;
      const text = formatLabelled(this.#parameter, pointed);
      write(this.#value, `${text} ${unit} at ${time} s`, "quiet");
    } else {
      write(this.#value, `${value} ${unit}${isOld ? `, ${age} old` : ""}`.trim(), tone);
    }
  }

  destroy() {
    this.#graph.destroy();
    this.element.remove();
  }

  /** dygraphs would take a label for markup, so it writes numbers, and they are replaced here. */
  #labelAxis() {
    for (const mark of this.#frame.querySelectorAll(".dygraph-axis-label-y")) {
      const label = labelOf(this.#parameter, Number(mark.textContent));
      if (label !== undefined) {
        mark.replaceChildren(make("span", { className: "word", title: label }, label));
      }
    }
  }

  /** @param {Point | null} point */
  #point(point) {
    this.#pointedAt = point;
    this.showValue();
  }

  /**
   * The limits, and the time that is looked at in a run file.
   * @param {CanvasRenderingContext2D} context
   * @param {{x: number, y: number, w: number, h: number}} area
   * @param {Readonly<Dygraph>} graph
   */
  #drawMarks(context, { x, y, w, h }, graph) {
    context.save();
    if (this.#isBeyondLimits) {
      const [low, high] = limitsOf(this.#parameter).map((limit) =>
        Math.max(y, Math.min(y + h, graph.toDomYCoord(limit) ?? 0)),
      );
      context.fillStyle = colourOf("alarm");
      context.globalAlpha = 0.12;
      context.fillRect(x, low, w, y + h - low);
      context.fillRect(x, y, w, high - y);
    }
    if (session.cursor !== null) {
      context.fillStyle = colourOf("ink");
      context.globalAlpha = 0.6;
      context.fillRect(Math.round(graph.toDomXCoord(session.cursor) ?? 0) - 1, y, 1, h);
    }
    context.restore();
  }

  /**
   * A drag zooms, and a click picks a time.
   * @param {PointerEvent} start
   * @param {PlotActions} actions
   */
  #drag(start, actions) {
    if (start.button !== 0) {
      return;
    }
    const frame = this.#frame;
    const { left } = frame.getBoundingClientRect();
    const brush = frame.appendChild(make("div", { className: "brush" }));
    let edges = [start.clientX - left, start.clientX - left];
    frame.setPointerCapture(start.pointerId);
    frame.onpointermove = (event) => {
      edges = [start.clientX - left, event.clientX - left].sort((a, b) => a - b);
      brush.style.left = `${edges[0]}px`;
      brush.style.width = `${edges[1] - edges[0]}px`;
    };
    frame.onpointerup = frame.onpointercancel = (event) => {
      frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
      brush.remove();
      const [from, to] = edges.map((edge) => this.#graph.toDataXCoord(edge) ?? 0);
      if (event.type === "pointerup" && edges[1] - edges[0] >= LEAST_DRAG_PX) {
        actions.zoom([from, to]);
      } else if (event.type === "pointerup") {
        actions.pick(from);
      }
    };
  }
}
