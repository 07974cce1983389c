/** A network's output over one input, and any other curves laid over it. */

import { token, translucent } from "../lib/theme.js";
import { flat } from "./canvas-view.js";
import { classTokens } from "./colours.js";

/** @typedef {import("../lib/api.js").Json} Json */
/**
 * Values at even steps across `span`, by default the whole window.
 * @typedef {object} Curve
 * @property {ArrayLike<number>} values
 * @property {string} colour a token's name
 * @property {number[]} [span]
 * @property {number[]} [dash]
 * @property {number} [width] in pixels
 * @property {{low: ArrayLike<number>, high: ArrayLike<number>}} [band]
 */

/** A curve for each class, or for a regression's first target. @param {Json} surface @param {unknown[] | null} classes @returns {Curve[]} */
export function curvesOf(surface, classes) {
  const [length, outputs = 1] = surface.shape;
  const values = flat(surface.values);
  const colours = classes && outputs > 1 ? classTokens(classes) : ["accent"];
  return colours.map((colour, output) => ({
    values: Float64Array.from({ length }, (_, at) => values[at * outputs + output]),
    span: surface.bounds.x,
    colour,
  }));
}

/** @param {CanvasRenderingContext2D} context @param {import("./axes.js").Axes} axes @param {Curve} curve */
export function paintCurve(
  context,
  axes,
  { values, colour, span = axes.bounds.x, dash = [], width = 2.25, band },
) {
  /** @param {ArrayLike<number>} heights */
  const pixels = (heights) =>
    Array.from(heights, (value, at) => [
      axes.x(span[0] + ((span[1] - span[0]) * at) / (heights.length - 1)),
      Math.max(-1e5, Math.min(1e5, axes.y(value))),
    ]);
  /** @param {number[][]} line */
  const trace = (line) => {
    context.beginPath();
    for (const [x, y] of line) context.lineTo(x, y);
  };
  if (band) {
    trace([...pixels(band.low), ...pixels(band.high).reverse()]);
    context.fillStyle = translucent(colour, 0.16);
    context.fill();
  }
  trace(pixels(values));
  context.setLineDash(dash);
  context.lineWidth = width;
  context.lineJoin = "round";
  context.strokeStyle = token(colour);
  context.stroke();
  context.setLineDash([]);
}
