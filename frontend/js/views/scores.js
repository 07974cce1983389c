/** Scores in words, and a model's table of them beside its baselines'. */

import { h } from "../lib/dom.js";
import { formatCount, formatNumber, formatPercent, nameOf } from "../lib/format.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @type {Record<string, {name: string, format: (value: number) => string, help: string}>} */
export const SCORES = {
  rmse: {
    name: "RMSE",
    format: formatNumber,
    help: "The root of the mean squared error, in the target's own units.",
  },
  mse: {
    name: "MSE",
    format: formatNumber,
    help: "The mean squared error, of the standardised targets if they are standardised.",
  },
  accuracy: {
    name: "accuracy",
    format: formatPercent,
    help: "The share of rows that are classed rightly.",
  },
  balanced_accuracy: {
    name: "balanced accuracy",
    format: formatPercent,
    help: "The mean of the classes' recalls, so that a rare class counts as much as a common one.",
  },
  auc: {
    name: "AUC",
    format: (value) => (Number.isFinite(value) ? value.toFixed(3) : "–"),
    help: "The chance that a row of one class is ranked above a row of the other; guessing gives 0.5.",
  },
};
export const BASELINES = {
  constant: "Always guessing the training rows' mean, or their commonest class.",
  linear: "Ridge or logistic regression, on the same rows.",
};

/** @param {string} part @param {string} score @param {number} value */
export const scoreOf = (part, score, value) => ({
  label: `${nameOf(part)} ${SCORES[score].name}`,
  text: SCORES[score].format(value),
  help: SCORES[score].help,
});

/** An epoch's score on each part, in the user's units if it can be. @param {Json} metrics @param {Json | null} [points] */
export function epochScores(metrics, points) {
  return ["train", "validation", "test"]
    .filter((part) => `${part}_cost` in metrics)
    .map((part) => {
      const [mse, scale] = [metrics[`${part}_mse`], points?.target_scale];
      if (mse === undefined) return scoreOf(part, "accuracy", metrics[`${part}_accuracy`]);
      return scale
        ? scoreOf(part, "rmse", scale * Math.sqrt(mse ?? NaN))
        : scoreOf(part, "mse", mse);
    });
}

/** @param {[string, string?][]} columns titles and help @param {[string, ...string[]][]} rows @param {string} label */
function table(columns, rows, label) {
  const head = columns.map(([title, help], at) =>
    h("th", { scope: "col", class: at ? "number" : null, "data-help": help }, title),
  );
  const body = rows.map(([name, ...cells]) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, name),
      cells.map((cell) => h("td", { class: "number" }, cell)),
    ),
  );
  return h(
    "div",
    { class: "table-scroll score-table", tabindex: 0, role: "group", "aria-label": label },
    h("table", { class: "table" }, h("thead", null, h("tr", null, head)), h("tbody", null, body)),
  );
}

/** Each score of the kept model and its baselines, on the headline's rows. @param {Json} result */
export function scoreTable({ headline: { part }, metrics, baselines }) {
  const names = Object.keys(SCORES).filter(
    (name) => name !== "mse" && `${part}_${name}` in metrics,
  );
  /** @param {string} title @param {Json} scores @returns {[string, ...string[]]} */
  const row = (title, scores) => [
    title,
    ...names.map((name) => SCORES[name].format(scores[`${part}_${name}`])),
  ];
  /** @type {[string, string][]} */
  const columns = names.map((name) => [nameOf(SCORES[name].name), SCORES[name].help]);
  const rivals = Object.keys(BASELINES).map((name) => row(nameOf(name), baselines[name]));
  const rows = [row("Network", metrics), ...rivals];
  return table([[`${nameOf(part)} rows`], ...columns], rows, "Scores");
}

/** @param {Json} result */
export function classTable({ headline, per_class }) {
  const rows = per_class.map((/** @type {Json} */ { label, rows, precision, recall }) => [
    `${label}`,
    formatCount(rows),
    formatPercent(precision),
    formatPercent(recall),
  ]);
  /** @type {[string, string?][]} */
  const columns = [
    ["Class"],
    [`${nameOf(headline.part)} rows`],
    ["Precision", "Of the rows that are given this class, the share that truly have it."],
    ["Recall", "Of the rows that truly have this class, the share that are found."],
  ];
  return table(columns, rows, "Scores by class");
}
