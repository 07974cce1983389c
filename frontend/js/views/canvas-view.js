/** A canvas that follows its box, the screen's density and the theme. */

import { h } from "../lib/dom.js";
import { onThemeChange } from "../lib/theme.js";

/** @typedef {CanvasRenderingContext2D} Context */

/** A detached canvas's context. @param {number} width @param {number} height @param {number} [scale] */
export function newContext(width, height, scale = 1) {
  const canvas = h("canvas", {
    width: Math.round(width * scale),
    height: Math.round(height * scale),
  });
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  return context;
}

/** A frame's array is flat when it came as binary, and nested as JSON. @param {any} values @returns {ArrayLike<number>} */
export const flat = (values) => (Array.isArray(values) ? values.flat(3) : values);

/** A subclass overrides `paint`, and calls `redraw` when it has something new. */
export class CanvasView {
  width = 0;
  height = 0;
  #context = newContext(1, 1);
  #due = false;
  #alive = new AbortController();
  #observer = new ResizeObserver(([{ contentRect }]) => {
    this.width = contentRect.width;
    this.height = contentRect.height;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.invalidate();
  });

  /** @param {string} label for screen readers @param {string} className sets the box's size */
  constructor(label, className) {
    this.canvas = this.#context.canvas;
    this.canvas.role = "img";
    this.canvas.ariaLabel = label;
    this.element = h("div", { class: `canvas-box ${className}` }, this.canvas);
    this.#observer.observe(this.element);
    onThemeChange(() => this.invalidate(), this.#alive.signal);
  }

  /** Draw, in CSS pixels, on a cleared canvas. @param {Context} _context */
  paint(_context) {}

  /** The size or the theme changed: a subclass drops what it has cached. */
  invalidate() {
    this.redraw();
  }

  /** Paint once, when the code that is running has finished. A hidden view waits. */
  redraw() {
    if (this.#due) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      if (!this.width || !this.height) return;
      this.#context.reset();
      this.#context.scale(this.canvas.width / this.width, this.canvas.height / this.height);
      this.paint(this.#context);
    });
  }

  /** Where a pointer is, in CSS pixels from the top left. @param {MouseEvent} event @returns {[number, number]} */
  pointer(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** Free a view that has left the page for good. */
  destroy() {
    this.#alive.abort();
    this.#observer.disconnect();
  }
}
