/** A regression's predictions against the true values. */

import { Chart, plotText } from "../lib/chart.js";
import { nameOf } from "../lib/format.js";
import { token } from "../lib/theme.js";
import { throttle } from "../lib/timing.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_MARKERS = 500;

/** @param {ArrayLike<number>} values */
const spaced = (values) =>
  Array.from(values).filter((_, at) => at % Math.ceil(values.length / MOST_MARKERS) === 0);

/** @param {Json} points @param {Json} predicted */
function figure(points, predicted) {
  const data = Object.keys(predicted).map((part) => ({
    x: spaced(points.parts[part].y),
    y: spaced(predicted[part]),
    name: nameOf(part),
    mode: "markers",
    marker: {
      color: token(part),
      size: 5,
      opacity: 0.7,
      symbol: part === "train" ? "circle" : "diamond",
    },
  }));
  const targets = data.flatMap(({ x }) => x);
  const [low, high] = [Math.min(...targets), Math.max(...targets)];
  const line = { color: token("muted"), width: 1, dash: "dot" };
  const name = plotText(points.target_names[0]);
  const layout = {
    xaxis: { title: { text: `True ${name}` } },
    yaxis: { title: { text: `Predicted ${name}` } },
    shapes: [{ type: "line", x0: low, y0: low, x1: high, y1: high, line }],
  };
  return { data, layout };
}

export class PredictedChart extends Chart {
  /** @type {[Json, Json]} */
  #shown = [{}, {}];
  #redraw = throttle(() => this.draw(() => figure(...this.#shown)), 300);

  constructor() {
    super("Predicted against true");
  }

  /** @param {Json} points @param {Json} predicted a frame's */
  show(points, predicted) {
    this.#shown = [points, predicted];
    this.#redraw();
  }
}
