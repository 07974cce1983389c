/** The key to a surface's colours. */

import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { classSlots } from "./colours.js";
import { listPoints, marker, targetRange } from "./points.js";

const MOST_CLASSES = 10;

/** The children of a `.legend` element. @param {import("../lib/api.js").Json} points */
export function legendOf(points) {
  if (points.classes) {
    const nameOf = (/** @type {unknown} */ label) =>
      typeof label === "number" && points.classes.length < 4 ? `Class ${label}` : `${label}`;
    return classSlots(points.classes)
      .slice(0, MOST_CLASSES)
      .map((slot, index) => h("span", null, marker(slot), nameOf(points.classes[index])));
  }
  if (points.input_names.length !== 2) return [];
  const [low, high] = targetRange(listPoints(points)).map((value) => formatNumber(value, 2));
  return [h("span", null, low, h("span", { class: "ramp" }), high)];
}
