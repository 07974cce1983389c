/** The window of a plot: from the data's units to pixels and back, and its tick labels. */

import { token } from "../lib/theme.js";

/** @typedef {{x: number[], y: number[]}} Bounds */

/** A few round numbers within a range. @param {number[]} range */
function ticks([low, high]) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((size) => size * power >= rough) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 10);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** @param {number} value */
const tickLabel = (value) =>
  (Math.abs(value) >= 1e4 ? compact.format(value) : `${value}`).replace("-", "−");

export class Axes {
  /**
   * @param {Bounds} bounds
   * @param {number} width @param {number} height of the whole canvas
   * @param {boolean} labelled whether to leave room for tick labels
   */
  constructor(bounds, width, height, labelled) {
    const longest = Math.max(...ticks(bounds.y).map((value) => tickLabel(value).length), 2);
    this.bounds = bounds;
    this.left = labelled ? 6 + 6 * longest : 0;
    this.width = width - this.left;
    this.height = height - (labelled ? 18 : 0);
  }

  /** @param {number} value */
  x(value) {
    const [low, high] = this.bounds.x;
    return this.left + ((value - low) / (high - low)) * this.width;
  }

  /** @param {number} value */
  y(value) {
    const [low, high] = this.bounds.y;
    return ((high - value) / (high - low)) * this.height;
  }

  /** The data's coordinates at a pixel. @param {number[]} pixel @returns {[number, number]} */
  valueAt([left, top]) {
    const { x, y } = this.bounds;
    return [
      x[0] + ((left - this.left) / this.width) * (x[1] - x[0]),
      y[1] - (top / this.height) * (y[1] - y[0]),
    ];
  }

  /** Keep further drawing inside the plot. @param {CanvasRenderingContext2D} context @param {boolean} filled */
  clip(context, filled) {
    context.beginPath();
    context.rect(this.left, 0, this.width, this.height);
    context.fillStyle = token("zero");
    if (filled) context.fill();
    context.clip();
  }

  /** @param {CanvasRenderingContext2D} context @param {string[]} names of the two axes */
  label(context, names) {
    const right = this.left + this.width;
    context.strokeStyle = token("line");
    context.lineWidth = 1;
    context.strokeRect(this.left + 0.5, 0.5, this.width - 1, this.height - 1);
    context.font = `10px ${token("font")}`;
    context.fillStyle = token("muted");
    context.textBaseline = "middle";
    context.textAlign = "center";
    for (const value of ticks(this.bounds.x)) {
      const half = context.measureText(tickLabel(value)).width / 2;
      context.fillText(tickLabel(value), Math.min(this.x(value), right - half), this.height + 11);
    }
    context.textAlign = "right";
    for (const value of ticks(this.bounds.y)) {
      const top = Math.max(6, Math.min(this.y(value), this.height - 4));
      context.fillText(tickLabel(value), this.left - 4, top);
    }
    context.font = `500 11px ${token("font")}`;
    context.fillStyle = token("text");
    context.fillText(names[0], right - 6, this.height - 10, this.width - 12);
    context.textAlign = "left";
    context.fillText(names[1], this.left + 6, 11, this.width - 12);
  }
}
