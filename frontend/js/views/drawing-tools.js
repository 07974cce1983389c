/** Brushes, stamps and an eraser that edit a form's inline points on a surface. */

import { h, setText } from "../lib/dom.js";
import { formatCount, plural } from "../lib/format.js";
import { button, segmented } from "../lib/widgets.js";
import { marker } from "./points.js";
import * as sketch from "./sketch.js";

/** @typedef {import("./sketch.js").Dot} Dot */
/** @typedef {"brush" | "ring" | "spiral" | "eraser"} Tool */

/** @type {[Tool, import("../lib/icons.js").IconName, string, string][]} */
const TOOLS = [
  ["brush", "pencil", "Brush", "Click for one point, or drag for many."],
  ["ring", "ring", "Ring stamp", "Drag from a ring's centre to its edge."],
  ["spiral", "spiral", "Spiral stamp", "Drag from a spiral's centre to the end of its arm."],
  ["eraser", "eraser", "Eraser", "Drag over points to remove them."],
];
const [BRUSH_SPACING, ERASER_RADIUS, CLICK_SLOP] = [9, 16, 6];
const STAMP_RADIUS = 3;
const UNDO_DEPTH = 100;

export class DrawingTools {
  /** @type {Tool} */
  #tool = "brush";
  #label = 0;
  /** @type {import("../lib/api.js").Json[]} */
  #past = [];
  /** The stroke in progress, in pixels. @type {{from: number[], last: number[], dots: Dot[]} | null} */
  #stroke = null;
  #form;
  #view;
  #hint = h("p", { class: "small muted" });
  #undo = button("Undo", () => this.undo(), { icon: "undo", kind: "small" });
  #kinds = segmented(
    "What to draw",
    [
      ["classification", "Classes"],
      ["regression", "Curve"],
    ],
    "classification",
    (task) => task === this.#data.task || this.#commit([], task),
  );
  #brushes = Array.from({ length: sketch.BRUSHES }, (_, label) => {
    const choose = () => this.#choose(this.#tool === "eraser" ? "brush" : this.#tool, label);
    const brush = h("button", { type: "button", class: "button small icon-only", onclick: choose });
    brush.ariaLabel = `Class ${label}`;
    brush.append(marker(label));
    return brush;
  });
  #tools = TOOLS.map(([tool, icon, name, help]) =>
    button(name, () => this.#choose(tool, this.#label), {
      icon,
      iconOnly: true,
      kind: "small",
      help: `${name}: ${help}`,
    }),
  );

  /** @param {import("../lib/form.js").SpecForm} form @param {import("./surface.js").SurfaceView} view */
  constructor(form, view) {
    this.#form = form;
    this.#view = view;
    const clear = button("Clear", () => this.#commit([]), { icon: "trash", kind: "small" });
    this.element = h(
      "div",
      { class: "drawing-tools", role: "group", "aria-label": "Drawing tools" },
      this.#kinds.element,
      h("div", { class: "tool-row" }, this.#brushes),
      h("div", { class: "tool-row" }, this.#tools),
      h("div", { class: "tool-row" }, this.#undo, clear),
      this.#hint,
    );
    view.canvas.addEventListener("pointerdown", (event) => this.#begin(event));
    view.canvas.addEventListener("pointermove", (event) => this.#extend(view.pointer(event)));
    view.canvas.addEventListener("lostpointercapture", () => this.#end());
    addEventListener("keydown", (event) => {
      const undoing = event.key === "z" && (event.ctrlKey || event.metaKey);
      if (undoing && this.open && !(event.target instanceof HTMLInputElement)) this.undo();
    });
    this.open = false;
  }

  get #data() {
    return this.#form.get("data");
  }

  get #curve() {
    return this.#data.task === "regression";
  }

  /** Show the form's drawing, if the tools are `open` and it has one. */
  refresh() {
    this.open &&= sketch.isSketch(this.#data);
    this.element.hidden = !this.open;
    this.#view.element.classList.toggle("drawing", this.open);
    if (!this.open) return this.#view.set({ sketch: null });
    if (this.#curve && this.#tool !== "eraser") this.#tool = "brush";
    this.#kinds.show(this.#data.task);
    for (const [label, brush] of this.#brushes.entries()) {
      brush.ariaPressed = `${label === this.#label}`;
      brush.hidden = this.#curve;
    }
    for (const [index, [tool]] of TOOLS.entries()) {
      this.#tools[index].ariaPressed = `${tool === this.#tool}`;
      this.#tools[index].hidden = this.#curve && (tool === "ring" || tool === "spiral");
    }
    this.#undo.disabled = !this.#past.length;
    this.#show(this.#stroke?.dots ?? sketch.dotsOf(this.#data));
  }

  /** Let Undo return to a drawing that is about to be replaced. @param {import("../lib/api.js").Json} drawing */
  remember({ x, y, task }) {
    this.#past = [...this.#past, { x, y, task }].slice(-UNDO_DEPTH);
  }

  undo() {
    const past = this.#past.pop();
    if (past) this.#replace(past);
  }

  /** @param {Tool} tool @param {number} label */
  #choose(tool, label) {
    this.#tool = tool;
    this.#label = label;
    this.refresh();
  }

  /** @param {Dot[]} dots */
  #show(dots) {
    this.#view.set({ sketch: sketch.asPoints(dots, this.#curve) });
    const full = dots.length >= sketch.MOST_DOTS;
    const advice = full ? `A drawing holds ${formatCount(sketch.MOST_DOTS)}.` : "Draw on the plot.";
    setText(
      this.#hint,
      `${plural(dots.length, "point")}. ${sketch.sketchNeeds(this.#data) ?? advice}`,
    );
  }

  /** @param {Dot[]} dots @param {string} [task] */
  #commit(dots, task = this.#data.task) {
    this.remember(this.#data);
    this.#replace({ ...sketch.columnsOf(dots), task });
  }

  /** @param {import("../lib/api.js").Json} drawing */
  #replace({ x, y, task }) {
    const unsuited = { "data.task": task, "data.features": undefined, "training.cost": undefined };
    this.#form.update({ "data.x": x, "data.y": y, ...(task === this.#data.task ? {} : unsuited) });
  }

  /** @param {PointerEvent} event */
  #begin(event) {
    if (!this.open || event.button !== 0 || !event.isPrimary) return;
    this.#view.canvas.setPointerCapture(event.pointerId);
    const from = this.#view.pointer(event);
    this.#stroke = { from, last: from, dots: sketch.dotsOf(this.#data) };
    if (this.#tool !== "brush") return this.#extend(from);
    this.#stroke.dots = this.#added(this.#stroke.dots, [this.#view.axes().valueAt(from)]);
    this.#show(this.#stroke.dots);
  }

  /** @param {number[]} to */
  #extend(to) {
    const [stroke, axes] = [this.#stroke, this.#view.axes()];
    if (!stroke) return;
    if (this.#tool === "ring" || this.#tool === "spiral") {
      const centre = axes.valueAt(stroke.from);
      const clicked = distance(stroke.from, to) < CLICK_SLOP;
      const end = clicked
        ? [centre[0] + STAMP_RADIUS * (-1) ** this.#label, centre[1]]
        : axes.valueAt(to);
      stroke.dots = this.#added(sketch.dotsOf(this.#data), sketch.stamp(this.#tool, centre, end));
    } else {
      // A quick stroke gives few events, so the tool is applied at even steps between them.
      const steps = Math.floor(distance(stroke.last, to) / BRUSH_SPACING);
      const [x, y] = stroke.last;
      const path = Array.from({ length: steps }, (_, step) => [
        x + ((to[0] - x) * (step + 1)) / steps,
        y + ((to[1] - y) * (step + 1)) / steps,
      ]);
      if (steps) stroke.last = to;
      const places = path.map((pixel) => axes.valueAt(pixel));
      stroke.dots =
        this.#tool === "eraser"
          ? this.#erased(stroke.dots, [...path, to])
          : this.#added(stroke.dots, this.#curve ? places : places.flatMap(sketch.spray));
    }
    this.#show(stroke.dots);
  }

  #end() {
    const stroke = this.#stroke;
    this.#stroke = null;
    if (stroke && stroke.dots.length !== this.#data.x.length) this.#commit(stroke.dots);
  }

  /** @param {Dot[]} dots @param {number[][]} places */
  #added(dots, places) {
    const fresh = places.map(([a, b]) =>
      this.#curve ? { x: [a], y: b } : { x: [a, b], y: this.#label },
    );
    return [...dots, ...fresh.filter(sketch.fits)].slice(0, sketch.MOST_DOTS);
  }

  /** @param {Dot[]} dots @param {number[][]} path */
  #erased(dots, path) {
    const axes = this.#view.axes();
    return dots.filter(({ x, y }) => {
      const pixel = [axes.x(x[0]), axes.y(x[1] ?? y)];
      return path.every((place) => distance(place, pixel) > ERASER_RADIUS);
    });
  }
}

/** @param {number[]} a @param {number[]} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
