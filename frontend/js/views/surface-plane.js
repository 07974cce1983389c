/** A network's output over two inputs, as shades or as class regions. */

import { translucent } from "../lib/theme.js";
import { flat } from "./canvas-view.js";
import { classTokens, cssColour, level, picture, ramp } from "./colours.js";
import { positiveRegion } from "./regions.js";

/** @typedef {import("../lib/api.js").Json} Json */

// The surface is paler than the points, which must stand out on it.
const STRENGTH = 0.46;
const REGION_LEVEL = 220;

/**
 * For each class, how far it leads its best rival at each grid point, from −1 to 1.
 * One output, or a regression's first, is a single field that runs across `range`.
 * @param {Json} surface @param {number[]} range @param {boolean} single
 */
function leads(surface, [low, high], single) {
  const [rows, columns, outputs = 1] = surface.shape;
  const values = flat(surface.values);
  const [zero, step] = surface.range
    ? [surface.range[0], (surface.range[1] - surface.range[0]) / 255]
    : [0, 1];
  const fields = Array.from(
    { length: single ? 1 : outputs },
    () => new Float32Array(rows * columns),
  );
  const span = high - low || 1;
  for (let at = 0; at < rows * columns; at++) {
    if (single) {
      fields[0][at] = (2 * (zero + step * values[at * outputs] - low)) / span - 1;
      continue;
    }
    let [best, second] = [-Infinity, -Infinity];
    for (let k = 0; k < outputs; k++) {
      // The nudge gives a tie to the first class, as the server does.
      const value = (step * values[at * outputs + k]) / span - k * 1e-6;
      fields[k][at] = value;
      second = Math.max(second, Math.min(best, value));
      best = Math.max(best, value);
    }
    best = Math.fround(best);
    for (const field of fields) field[at] -= field[at] === best ? second : best;
  }
  return fields;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./axes.js").Axes} axes
 * @param {Json} surface
 * @param {{classes: unknown[] | null, range: number[], discrete: boolean}} style
 */
export function paintPlane(context, axes, surface, { classes, range, discrete }) {
  const [rows, columns, outputs = 1] = surface.shape;
  const single = !classes || outputs !== classes.length;
  const fields = leads(surface, range, single);
  const tokens = classes ? classTokens(classes) : ["negative", "positive"];
  const ramps = tokens.map((name) => ramp(tokens[0], name, STRENGTH));
  const { x, y } = surface.bounds;
  const across = (axes.x(x[1]) - axes.x(x[0])) / (columns - 1);
  const up = (axes.y(y[1]) - axes.y(y[0])) / (rows - 1);
  const regions = classes ? fields.map((field) => positiveRegion(field, rows, columns)) : [];

  context.save();
  context.transform(across, 0, 0, up, axes.x(x[0]), axes.y(y[0]));
  if (discrete && classes) {
    context.fillStyle = cssColour(ramps[0][REGION_LEVEL]);
    context.fillRect(0, 0, columns - 1, rows - 1);
    for (const [index, { area }] of regions.entries()) {
      context.fillStyle = cssColour(ramps[single ? 1 : index][REGION_LEVEL]);
      context.fill(area);
    }
  } else {
    const image = picture(rows, columns, (row, column) => {
      const at = row * columns + column;
      if (single) return ramps[1][level(fields[0][at])];
      let winner = fields.length - 1;
      while (winner && !(fields[winner][at] > 0)) winner--;
      return ramps[winner][level(fields[winner][at])];
    });
    context.drawImage(image, -0.5, -0.5);
  }
  context.strokeStyle = translucent("text", single ? 0.45 : 0.25);
  context.lineWidth = 1 / Math.max(across, -up);
  for (const { edge } of regions) context.stroke(edge);
  context.restore();
}
