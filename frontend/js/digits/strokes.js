/** Pen strokes as an image like MNIST's: fitted to 20 pixels, with their weight centred in 28. */

import { h } from "../lib/dom.js";

/** @typedef {[number, number][]} Stroke */

export const SIDE = 28;
const BOX = 20;
// About as thick as MNIST's strokes, however large the digit was drawn.
const PEN = 2.6;

/** @param {CanvasRenderingContext2D} context @param {Stroke[]} strokes @param {number} width */
export function paintStrokes(context, strokes, width) {
  context.lineWidth = width;
  context.lineCap = context.lineJoin = "round";
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(...stroke[0]);
    // The nudge lets a single click leave a dot.
    for (const [x, y] of stroke) context.lineTo(x + 0.01, y);
  }
  context.stroke();
}

/** Row by row, from 0 to 1. @param {Stroke[]} strokes */
export function toPixels(strokes) {
  const points = strokes.flat();
  const [across, down] = [0, 1].map((axis) => {
    const low = points.reduce((least, point) => Math.min(least, point[axis]), Infinity);
    const high = points.reduce((most, point) => Math.max(most, point[axis]), -Infinity);
    return { middle: (low + high) / 2, size: high - low };
  });
  const scale = (BOX - PEN) / Math.max(across.size, down.size, 1e-6);
  /** @param {number} left @param {number} top where the middle of its box goes */
  const placed = (left, top) =>
    render(
      strokes.map((stroke) =>
        stroke.map(([x, y]) => [
          left + (x - across.middle) * scale,
          top + (y - down.middle) * scale,
        ]),
      ),
    );
  const [x, y] = centreOfMass(placed(SIDE / 2, SIDE / 2));
  // MNIST's centres of mass are at pixel 14, counting from 0.
  return placed(SIDE - x, SIDE - y);
}

/** @param {Stroke[]} strokes */
function render(strokes) {
  const canvas = h("canvas", { width: SIDE, height: SIDE });
  const context = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  paintStrokes(context, strokes, PEN);
  const { data } = context.getImageData(0, 0, SIDE, SIDE);
  return Array.from({ length: SIDE * SIDE }, (_, at) => data[4 * at + 3] / 255);
}

/** @param {number[]} pixels */
function centreOfMass(pixels) {
  let [x, y, ink] = [0, 0, 0];
  for (const [at, value] of pixels.entries()) {
    x += value * (at % SIDE);
    y += value * Math.floor(at / SIDE);
    ink += value;
  }
  return ink ? [x / ink, y / ink] : [SIDE / 2, SIDE / 2];
}
