/** The score that sums an epoch up. */

import { formatNumber, formatPercent, nameOf } from "../lib/format.js";

/** Figures that change more often than this cannot be read. */
export const READABLE_MS = 100;

/** Accuracy or squared error, on held-out rows if there are any. @param {import("../lib/api.js").Json} metrics */
export function mainScore(metrics) {
  const part = ["test", "validation", "train"].find((name) => `${name}_cost` in metrics);
  return `${part}_mse` in metrics
    ? { label: `${nameOf(part)} MSE`, text: formatNumber(metrics[`${part}_mse`]) }
    : { label: `${nameOf(part)} accuracy`, text: formatPercent(metrics[`${part}_accuracy`]) };
}
