/** The data's points. Classes differ in shape as well as colour, and held-out points are hollow. */

import { h } from "../lib/dom.js";
import { classColour, classToken, token } from "../lib/theme.js";
import { flat } from "./canvas-view.js";
import { classSlots, cssColour, level, ramp } from "./colours.js";

/** @typedef {import("../lib/api.js").Json} Json */
/**
 * @typedef {object} Point
 * @property {string} part "train", "validation" or "test"
 * @property {number} row its place in that part of `points`
 * @property {number} index its place in the whole data
 * @property {number[]} x its one or two inputs
 * @property {number} y its class's index, or its target
 * @property {number[]} place where it is drawn, in the data's units
 */

// The first two classes are round; the rest are polygons, as [sides, turn].
const POLYGONS = [
  null,
  null,
  [3, 0],
  [4, 0.5],
  [4, 0],
  [3, 0.5],
  [5, 0],
  [6, 0],
  [3, 0.25],
  [3, 0.75],
];

/** A class's corners on the unit circle, or null if it is round. @param {number} slot */
function corners(slot) {
  const [sides, turn] = POLYGONS[slot % POLYGONS.length] ?? [0, 0];
  const angles = Array.from({ length: sides }, (_, i) => (2 * Math.PI * (i + turn)) / sides);
  return sides ? angles.map((angle) => [Math.sin(angle), -Math.cos(angle)]) : null;
}

/** A class's marker for a legend or a button. @param {number} slot */
export function marker(slot) {
  const outline = corners(slot)?.map(([x, y]) => `${50 + 52 * x}% ${50 + 52 * y}%`);
  const clip = outline ? `polygon(${outline})` : "circle(40%)";
  return h("span", {
    class: "marker",
    style: { background: `var(--${classToken(slot)})`, "clip-path": clip },
  });
}

/** The server's `points` as one list, training points last. @param {Json} points @returns {Point[]} */
export function listPoints({ parts, classes }) {
  return ["test", "validation", "train"].flatMap((part) => {
    if (!parts[part]?.x) return [];
    const [x, y] = [flat(parts[part].x), parts[part].y];
    const plane = x.length > y.length;
    return Array.from(y, (/** @type {number} */ target, row) => {
      const inputs = plane ? [x[2 * row], x[2 * row + 1]] : [x[row]];
      const height = classes ? 0.04 + (0.92 * target) / (classes.length - 1) : target;
      const place = plane ? inputs : [inputs[0], height];
      return { part, row, index: parts[part].index?.[row] ?? row, x: inputs, y: target, place };
    }).filter((point) => point.x.every(Number.isFinite));
  });
}

/** The least and the greatest target. @param {Point[]} list */
export function targetRange(list) {
  const targets = list.map((point) => point.y);
  return [Math.min(...targets), Math.max(...targets)];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./axes.js").Axes} axes
 * @param {Point[]} list
 * @param {{classes: unknown[] | null, range: number[]}} style
 */
export function paintPoints(context, axes, list, { classes, range: [low, high] }) {
  const slots = classSlots(classes ?? []);
  const shapes = slots.map(corners);
  const room = list.length > 1200 ? 0.8 : list.length < 60 ? 1.35 : 1;
  const radius = room * Math.max(1.1, Math.min(4.5, 0.9 + Math.min(axes.width, axes.height) / 170));
  const shades = ramp();
  /** @param {Point} point */
  const colourOf = ({ x, y }) => {
    if (classes) return classColour(slots[y]);
    return x.length > 1
      ? cssColour(shades[level((2 * (y - low)) / (high - low) - 1)])
      : token("class-1");
  };
  for (const point of list) {
    const [x, y] = [axes.x(point.place[0]), axes.y(point.place[1])];
    const hollow = point.part !== "train";
    const size = hollow ? 0.8 * radius : radius;
    const shape = classes && shapes[point.y];
    context.beginPath();
    for (const [dx, dy] of shape || []) context.lineTo(x + 1.35 * size * dx, y + 1.35 * size * dy);
    if (!shape) context.arc(x, y, size, 0, 2 * Math.PI);
    context.closePath();
    context.fillStyle = hollow ? token("card") : colourOf(point);
    context.strokeStyle = hollow ? colourOf(point) : token(classes ? "card" : "line-strong");
    context.lineWidth = radius * (hollow ? 0.42 : 0.24);
    context.fill();
    if (hollow || radius > 1.8) context.stroke();
  }
}
