/** Drawn points as plain data, and what each drawing tool does to them. */

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {{x: number[], y: number}} Dot two inputs and a class, or one input and a target */

export const BRUSHES = 6;
export const MOST_DOTS = 5000;
export const PLANE = { x: [-6, 6], y: [-6, 6] };
export const CURVE = { x: [-6, 6], y: [-2, 2] };

/** Whether a data spec is one that the drawing tools could have made. @param {Json} data */
export function isSketch({ source, task, x, y }) {
  if (source !== "points" || !Array.isArray(x) || !Array.isArray(y)) return false;
  const curve = task === "regression";
  if (x.length > MOST_DOTS || (!curve && task !== "classification")) return false;
  return x.every(
    (inputs, row) => inputs?.length === (curve ? 1 : 2) && fits({ x: inputs, y: y[row] }),
  );
}

/** @param {Dot} dot */
export function fits({ x, y }) {
  const target =
    x.length === 1 ? Math.abs(y) <= CURVE.y[1] : Number.isInteger(y) && y >= 0 && y < BRUSHES;
  return target && typeof y === "number" && x.every((value) => Math.abs(value) <= PLANE.x[1]);
}

/** What a drawing still needs before it can be trained on, or null. @param {Json} data */
export function sketchNeeds(data) {
  if (!isSketch(data)) return null;
  if (data.task === "regression") return data.x.length ? null : "Draw some points to fit.";
  return new Set(data.y).size > 1 ? null : "Draw points of at least two classes.";
}

/** @param {Json} data @returns {Dot[]} */
export const dotsOf = (data) =>
  data.x.map((/** @type {number[]} */ x, /** @type {number} */ row) => ({ x, y: data.y[row] }));

/** Two decimals are finer than a pixel, and keep links short. @param {number} value */
const rounded = (value) => Math.round(value * 100) / 100;

/** A data spec's `x` and `y`. @param {Dot[]} dots */
export const columnsOf = (dots) => ({
  x: dots.map((dot) => dot.x.map(rounded)),
  y: dots.map((dot) => rounded(dot.y)),
});

/** Dots in the form that a `SurfaceView` shows. @param {Dot[]} dots @param {boolean} curve */
export const asPoints = (dots, curve) => ({
  classes: curve ? null : Array.from({ length: BRUSHES }, (_, label) => label),
  input_names: curve ? ["x1"] : ["x1", "x2"],
  target_names: ["y"],
  bounds: curve ? CURVE : PLANE,
  parts: { train: columnsOf(dots) },
});

/** @param {number[]} centre @param {number} radius @param {number} angle */
const polar = ([x, y], radius, angle) => [
  x + radius * Math.cos(angle),
  y + radius * Math.sin(angle),
];

/** A few places scattered round one. @param {number[]} centre */
export const spray = (centre) =>
  [0, 1].map(() => polar(centre, 0.45 * Math.sqrt(Math.random()), 2 * Math.PI * Math.random()));

/**
 * A ring or a spiral arm that is centred on `centre` and reaches `end`.
 * @param {"ring" | "spiral"} shape @param {number[]} centre @param {number[]} end
 */
export function stamp(shape, centre, end) {
  const [across, up] = [end[0] - centre[0], end[1] - centre[1]];
  const [radius, facing] = [Math.hypot(across, up), Math.atan2(up, across)];
  const length = Math.round(12 + 22 * radius);
  return Array.from({ length }, (_, at) => {
    if (shape === "ring") return polar(centre, radius, (2 * Math.PI * at) / length);
    const along = Math.sqrt((at + 1) / length);
    return polar(centre, radius * along, facing - 3 * Math.PI * (1 - along));
  });
}
