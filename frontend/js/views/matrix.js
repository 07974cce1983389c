/** A matrix as a heatmap: blue below zero, orange above. */

import { CanvasView, flat } from "./canvas-view.js";
import { level, picture, ramp } from "./colours.js";

/**
 * @typedef {object} Matrix
 * @property {any} values flat or nested, row by row
 * @property {number} rows
 * @property {number} columns
 * @property {number} [limit] the size that gets the full colour; by default the largest
 */

/** @param {ArrayLike<number>} values */
export function largestSize(values) {
  let largest = 0;
  for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]) || 0);
  return largest;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Matrix} matrix
 * @param {{x: number, y: number, width: number, height: number}} box
 */
export function paintMatrix(context, { values, rows, columns, limit }, { x, y, width, height }) {
  const [numbers, colours] = [flat(values), ramp()];
  const full = limit ?? largestSize(numbers);
  const image = picture(
    rows,
    columns,
    (row, column) => colours[level(numbers[row * columns + column] / full)],
  );
  context.save();
  context.imageSmoothingEnabled = columns > width * devicePixelRatio;
  context.drawImage(image, x, y, width, height);
  context.restore();
}

/** Square by default; set `aspect-ratio` on its element for another shape. */
export class MatrixView extends CanvasView {
  /** @type {Matrix | null} */
  #matrix = null;

  /** @param {string} label */
  constructor(label) {
    super(label, "matrix");
  }

  /** @param {Matrix | null} matrix */
  show(matrix) {
    this.#matrix = matrix;
    this.redraw();
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    const box = { x: 0, y: 0, width: this.width, height: this.height };
    if (this.#matrix) paintMatrix(context, this.#matrix, box);
  }
}
