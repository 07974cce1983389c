/** A sweep's axes, values and errors in words. */

import { formatNumber, formatPercent, nameOf } from "../lib/format.js";
import { describe } from "../lib/schema.js";

/** @typedef {import("../lib/api.js").Json} Json */

const OWN_TITLES = new Map([
  ["width", "Width"],
  ["epochs", "Epoch"],
  ["parameters", "Parameters"],
]);

/** @param {string} path @param {Json} [spec] */
export const axisTitle = (path, spec = { kind: "sweep" }) =>
  OWN_TITLES.get(path) ?? describe(path, spec)?.title ?? path;

/** @param {string} path @param {unknown} value */
export function valueText(path, value) {
  if (value === null) return "None";
  if (Array.isArray(value)) return value.map((item) => item?.units ?? item).join("×") || "None";
  if (typeof value !== "number") return nameOf(value);
  const short = (/** @type {number} */ number) => Number(number.toPrecision(10));
  return path === "data.label_noise" ? `${short(100 * value)}%` : `${short(value)}`;
}

/** Such as "Width 8, Label noise 20%". @param {Json} at values by axis */
export const placeText = (at) =>
  Object.entries(at)
    .map(([path, value]) => `${axisTitle(path)} ${valueText(path, value)}`)
    .join(", ");

/** @param {string} measure a result's */
export const measureTitle = (measure) =>
  measure === "error_rate" ? "Share misclassified" : "Mean squared error";

/** @param {string} part @param {string} measure */
export const errorTitle = (part, measure) =>
  `${nameOf(part)} ${measure === "rmse" ? "RMSE" : "error"}`;

/** @param {string} measure @param {number | null} error */
export const errorText = (measure, error) =>
  measure === "error_rate" ? formatPercent(error) : formatNumber(error);

/** The error that a model's scores show on one part of the data. @param {Json} metrics @param {string} part @param {number} [scale] the target's, for an RMSE */
export function scoreText(metrics, part, scale) {
  const accuracy = metrics[`${part}_accuracy`];
  if (typeof accuracy === "number") return formatPercent(1 - accuracy);
  const mse = metrics[`${part}_mse`];
  return formatNumber(scale ? scale * Math.sqrt(mse ?? NaN) : mse);
}

/** The axes that have more than one value. @param {Json} spec */
export const variedAxes = (spec) =>
  Object.keys(spec.axes).filter((path) => spec.axes[path].length > 1);
