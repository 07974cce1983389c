/** Digits and first-layer weights as small images. */

import { CanvasView, newContext } from "../views/canvas-view.js";
import { paintMatrix } from "../views/matrix.js";

const GAP = 3;

/** Black ink on a clear ground; the dark theme inverts it. @param {ArrayLike<number>} pixels @param {number} side @param {number} full */
export function digitPicture(pixels, side, full) {
  const image = new ImageData(side, side);
  for (let at = 0; at < pixels.length; at++) image.data[4 * at + 3] = (255 * pixels[at]) / full;
  const context = newContext(side, side);
  context.putImageData(image, 0, 0);
  context.canvas.className = "digit";
  return context.canvas;
}

export class WeightPictures extends CanvasView {
  /** @type {number[][]} */
  #units = [];
  #side = 0;

  constructor() {
    super("Each first-layer unit's weights, as an image", "weight-pictures");
  }

  /** @param {import("../lib/api.js").Json} views */
  show({ weights, side }) {
    this.#units = weights;
    this.#side = side;
    this.redraw();
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    const count = this.#units.length;
    /** @param {number} columns */
    const fit = (columns) =>
      Math.min(this.width / columns, this.height / Math.ceil(count / columns));
    let columns = 1;
    for (let tried = 2; tried <= count; tried++) if (fit(tried) > fit(columns)) columns = tried;
    const step = Math.floor(fit(columns));
    const left = Math.floor((this.width - columns * step + GAP) / 2);
    for (const [unit, values] of this.#units.entries()) {
      const [x, y] = [left + (unit % columns) * step, Math.floor(unit / columns) * step];
      const box = { x, y, width: step - GAP, height: step - GAP };
      paintMatrix(context, { values, rows: this.#side, columns: this.#side }, box);
    }
  }
}
