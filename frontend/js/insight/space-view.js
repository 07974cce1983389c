/** The grid and the points at one layer, or part of the way to the next. */

import { token, translucent } from "../lib/theme.js";
import { Axes } from "../views/axes.js";
import { CanvasView } from "../views/canvas-view.js";
import { classTokens } from "../views/colours.js";
import { paintPoints } from "../views/points.js";

/** @typedef {import("../lib/api.js").Json} Json */

const WINDOW = { x: [-1.08, 1.08], y: [-1.08, 1.08] };
const FAR = 10;

/**
 * A stage stretched to fill the square from −1 to 1. Stretching keeps a straight boundary straight.
 * @param {Json} stage @param {number} points how many of its places are the data's
 * @returns {{places: Float32Array, boundary: number[] | null}}
 */
export function fitted({ places, boundary }, points) {
  const [across, up] = [0, 1].map((axis) => {
    /** @param {number} count */
    const extent = (count) => {
      const values = Array.from({ length: count }, (_, at) => places[2 * at + axis]);
      return [Math.min(...values), Math.max(...values)];
    };
    const [[low, high], [first, last]] = [extent(places.length / 2), extent(points)];
    // The grid's corners can fly far off, and would squeeze the data into a dot.
    const slack = 0.3 * (last - first) || Infinity;
    const [from, to] = [Math.max(low, first - slack), Math.min(high, last + slack)];
    return { centre: (from + to) / 2, reach: (to - from) / 2 || 1 };
  });
  const [u, v, c] = boundary ?? [];
  return {
    places: Float32Array.from(places, (/** @type {number} */ value, at) => {
      const { centre, reach } = at % 2 ? up : across;
      return (value - centre) / reach;
    }),
    boundary: boundary && [u * across.reach, v * up.reach, c + u * across.centre + v * up.centre],
  };
}

export class SpaceView extends CanvasView {
  /** @type {{view: Json, places: Float32Array, boundary: number[] | null, nearness: number} | null} */
  #scene = null;

  /** @param {string} label */
  constructor(label) {
    super(label, "space");
  }

  /** @param {Json} view @param {ReturnType<typeof fitted>[]} stages @param {number} depth 0 is the input */
  show(view, stages, depth) {
    const [from, to] = [stages[Math.floor(depth)].places, stages[Math.ceil(depth)].places];
    const places = from.map((value, at) => value + (to[at] - value) * (depth % 1));
    const last = stages.length - 1;
    const nearness = Math.max(0, 1 - 5 * (last - depth));
    this.#scene = { view, places, boundary: stages[last].boundary, nearness };
    this.redraw();
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    if (!this.#scene) return;
    const { view, places, boundary, nearness } = this.#scene;
    const axes = new Axes(WINDOW, this.width, this.height, false);
    axes.clip(context, true);
    if (boundary && nearness) paintSides(context, axes, boundary, view.classes, nearness);

    const [lines, length] = view.lines;
    context.beginPath();
    for (let at = 0; at < lines * length; at++) {
      const index = 2 * (view.y.length + at);
      context[at % length ? "lineTo" : "moveTo"](axes.x(places[index]), axes.y(places[index + 1]));
    }
    context.lineWidth = this.width > 160 ? 0.8 : 0.4;
    context.strokeStyle = translucent("muted", 0.45);
    context.stroke();

    const points = view.y.map((/** @type {number} */ y, /** @type {number} */ row) => {
      const place = [places[2 * row], places[2 * row + 1]];
      return { part: "train", row, index: row, x: place, y, place };
    });
    const range = [Math.min(...view.y), Math.max(...view.y)];
    paintPoints(context, axes, points, { classes: view.classes, range });
  }
}

/**
 * Tint the two sides of the line where the output's z = u·across + v·up + c is zero.
 * @param {CanvasRenderingContext2D} context @param {Axes} axes @param {number[]} boundary
 * @param {unknown[]} classes @param {number} opacity
 */
function paintSides(context, axes, [u, v, c], classes, opacity) {
  const edge = Math.max(-FAR / 2, Math.min(FAR / 2, -c / Math.hypot(u, v)));
  const scale = axes.x(1) - axes.x(0);
  context.save();
  context.globalAlpha = opacity;
  context.transform(scale, 0, 0, axes.y(1) - axes.y(0), axes.x(0), axes.y(0));
  context.rotate(Math.atan2(v, u));
  for (const [side, colour] of classTokens(classes).entries()) {
    context.fillStyle = translucent(colour, 0.16);
    context.fillRect(edge, -FAR, side ? FAR : -FAR, 2 * FAR);
  }
  context.fillStyle = token("text");
  context.fillRect(edge - 0.6 / scale, -FAR, 1.2 / scale, 2 * FAR);
  context.restore();
}
