/** A square to draw on, with a mouse, a pen or a finger. */

import { token } from "../lib/theme.js";
import { CanvasView } from "../views/canvas-view.js";
import { digitPicture } from "./pictures.js";
import { paintStrokes, SIDE } from "./strokes.js";

// Strokes are kept in these units, so that they survive a change of size.
const UNITS = 100;
const PEN = 6;

export class Pad extends CanvasView {
  /** @type {import("./strokes.js").Stroke[]} */
  strokes = [];
  /** An image that is shown until the next stroke. @type {number[] | null} */
  image = null;

  /** @param {() => void} onDraw */
  constructor(onDraw) {
    super("Drawing pad", "pad");
    /** @type {number | null} */
    let drawing = null;
    /** @param {PointerEvent} event */
    const extend = (event) => {
      if (event.pointerId !== drawing) return;
      const [x, y] = this.pointer(event).map((at) => (at / this.width) * UNITS);
      this.strokes.at(-1)?.push([x, y]);
      this.redraw();
      onDraw();
    };
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button || drawing !== null) return;
      drawing = event.pointerId;
      this.canvas.setPointerCapture(drawing);
      this.image = null;
      this.strokes.push([]);
      extend(event);
    });
    this.canvas.addEventListener("pointermove", extend);
    this.canvas.addEventListener("lostpointercapture", () => {
      drawing = null;
    });
  }

  /** @param {number[] | null} [image] to show instead */
  clear(image = null) {
    this.strokes = [];
    this.image = image;
    this.redraw();
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    context.scale(this.width / UNITS, this.height / UNITS);
    context.fillStyle = context.strokeStyle = token("text");
    paintStrokes(context, this.strokes, PEN);
    if (this.image) {
      context.drawImage(digitPicture(this.image, SIDE, 1), 0, 0, UNITS, UNITS);
      context.globalCompositeOperation = "source-in";
      context.fillRect(0, 0, UNITS, UNITS);
    } else if (!this.strokes.length) {
      context.fillStyle = token("muted");
      context.font = `6.5px ${token("font")}`;
      context.textAlign = "center";
      context.fillText("Draw here", UNITS / 2, UNITS / 2 + 2);
    }
  }
}
