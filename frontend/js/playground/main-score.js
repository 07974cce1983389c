/** The score that sums an epoch up. */

import { formatNumber, formatPercent, nameOf } from "../lib/format.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** Figures that change more often than this cannot be read. */
export const READABLE_MS = 100;

/** @param {Json | undefined} spec */
export const explainScores = (spec) =>
  "Accuracy is the share of rows that are classed rightly. MSE is the mean squared error" +
  (spec?.data.standardize
    ? " of the standardised target: always guessing the mean scores about 1."
    : ".");

/** Accuracy or squared error on each part of the data, the test rows last. @param {Json} metrics */
export const partScores = (metrics) =>
  ["train", "validation", "test"]
    .filter((part) => `${part}_cost` in metrics)
    .map((part) =>
      `${part}_mse` in metrics
        ? { label: `${nameOf(part)} MSE`, text: formatNumber(metrics[`${part}_mse`]) }
        : { label: `${nameOf(part)} accuracy`, text: formatPercent(metrics[`${part}_accuracy`]) },
    );

/** The score on held-out rows, if there are any. @param {Json} metrics */
export const mainScore = (metrics) => partScores(metrics).at(-1) ?? { label: "Score", text: "–" };
