/** The one row of the data that a view follows through the network. */

import { formatNumber, nameOf } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { listPoints } from "../views/points.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../playground/stage.js").Stage} Stage */
/** @typedef {import("../views/points.js").Point} Point */

/** Rows with over two inputs are not drawn, and so have no place. @param {Json} points @returns {Point[]} */
function rowsOf(points) {
  if (points.bounds) return listPoints(points);
  const { index, y } = points.parts.train;
  return Array.from(index, (_, row) => {
    return { part: "train", row, index: index[row], x: [], y: y[row], place: [] };
  });
}

/** @param {Stage} stage @param {Point | undefined} point */
const choose = (stage, point) => point && stage.setPick({ place: point.place, point });

/** Turns any click into the nearest point, and no click into the first. @param {Stage} stage @param {AbortSignal} [signal] */
export function keepRowPicked(stage, signal) {
  const settle = () => {
    const { pick, run } = stage;
    if (pick?.point || !run.points || !stage.frame) return;
    /** @param {Point} point */
    const distance = ({ part, place }) =>
      pick ? Math.hypot(place[0] - pick.place[0], place[1] - pick.place[1]) : +(part !== "train");
    choose(stage, rowsOf(run.points).toSorted((a, b) => distance(a) - distance(b))[0]);
  };
  stage.on("frame", settle, signal);
  stage.on("pick", settle, signal);
  settle();
}

/** The query of a view of the picked row. @param {Stage} stage */
export const pickedRow = (stage) => () => ({ index: stage.pick?.point?.index });

/** Picking without a pointer, or without a plane to point at. @param {Stage} stage */
export function nextRowButton(stage) {
  const next = () => {
    const rows = stage.run.points ? rowsOf(stage.run.points) : [];
    const at = rows.findIndex(({ index }) => index === stage.pick?.point?.index);
    choose(stage, rows[(at + 1) % rows.length]);
  };
  return button("Next point", next, { kind: "small" });
}

/** @param {Json} example a view's @param {boolean} isClass */
export function describeRow({ index, part, x, target }, isClass) {
  const inputs = x?.map((/** @type {number} */ value) => formatNumber(value)).join(", ");
  const kind = part === "train" ? "Training" : nameOf(part);
  const answer = isClass ? `class ${target}` : `target ${formatNumber(target)}`;
  return `${kind} ${x ? `point (${inputs})` : `row ${index + 1}`}, ${answer}`;
}
