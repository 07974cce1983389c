/** Each predictor's errors at the shown width. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount, formatNumber, formatPercent, plural } from "../lib/format.js";
import { caption, card } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @type {Record<string, string>} */
const TITLES = {
  network: "Network",
  linearized_at_step: "Linearisation, same steps",
  infinite_at_step: "Infinite width, same steps",
  linearized: "Linearisation, converged",
  infinite: "Infinite width, converged",
  min_norm: "Smallest weights",
  uncorrected: "Uncorrected (comparison only)",
};
/** @type {[string, string, (value: number | null) => string][]} */
const COLUMNS = [
  ["train_mse", "Train MSE", formatNumber],
  ["test_mse", "Test MSE", formatNumber],
  ["test_accuracy", "Test accuracy", formatPercent],
];

/** @param {Json} result @param {number} width */
function rowsOf({ scores, predictors, widths }, width) {
  const columns = COLUMNS.filter(([key]) => scores[key]);
  const at = widths.indexOf(width);
  const titles = columns.map(([, title]) => h("th", { class: "number" }, title));
  const rows = Object.keys(scores.train_mse).map((name) =>
    h(
      "tr",
      null,
      h("td", { "data-help": predictors[name] }, TITLES[name]),
      columns.map(([key, , format]) => h("td", { class: "number" }, format(scores[key][name][at]))),
    ),
  );
  return [
    h("thead", null, h("tr", null, h("th", null, "Predictor"), titles)),
    h("tbody", null, rows),
  ];
}

/** @param {import("./comparison.js").Comparison} comparison */
export function errorsCard(comparison) {
  const table = h("table", { class: "table" });
  const about = caption();
  const scroll = h("div", { class: "table-scroll errors", tabindex: 0 }, table);
  const element = card("Errors", [], scroll, about);
  comparison.on("picture", () => {
    const { run, width, points } = comparison;
    element.hidden = !run.result?.scores?.train_mse || !width;
    if (!run.result || !width || element.hidden) return;
    const trials = run.cells.filter((cell) => cell.width === width && cell.status === "done");
    const standardised = run.job?.spec.data.standardize ? "the standardised target" : "the target";
    const target = points?.classes ? "targets centred on zero" : standardised;
    const ridge = run.job?.spec.ridge
      ? `The converged fits have a ridge of ${run.job.spec.ridge}.`
      : "With no ridge, the converged fits follow the noise too.";
    fill(table, rowsOf(run.result, width));
    setText(
      about,
      `Means of ${plural(trials.length, "trial")} at width ${formatCount(width)}, on ${target}. ${ridge}`,
    );
  });
  return element;
}
