/** A search's best settings, and the table of them all. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount, plural } from "../lib/format.js";
import { button, stat } from "../lib/widgets.js";
import { axisTitle, errorText, valueText, variedAxes } from "../sweeps/labels.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/study-run.js").StudyRun} StudyRun */
/** @typedef {import("../sweeps/model-view.js").ModelView} ModelView */

const FIRST_ROWS = 8;
const MORE_ROWS = 50;

/** @param {StudyRun} run @param {ModelView} model */
export function winnerCard(run, model) {
  const title = h("h2");
  const open = button("Open the winner", () => model.open(run.result?.ranking[0].cell), {
    icon: "open",
    kind: "push",
  });
  const body = h("div", { class: "stack" });
  const show = () => {
    const { result, job } = run;
    const best = result?.ranking?.[0];
    setText(title, best && !result?.verdict.final ? "Best so far" : "Best settings");
    open.hidden = !best?.trials;
    if (result && best?.trials) return fill(body, describeWinner(best, result.measure));
    const none = best ? "Every model has diverged. Try lower rates." : "No model has finished yet.";
    fill(body, h("p", { class: "empty" }, job ? none : "Choose a preset, or run the search."));
  };
  for (const event of ["reset", "result"]) run.on(event, show);
  show();
  return h("section", { class: "card stack" }, h("div", { class: "card-head" }, title, open), body);
}

/** @param {Json} best @param {string} measure */
function describeWinner(best, measure) {
  const figures = [
    ...Object.entries(best.at).map(([path, value]) => [axisTitle(path), valueText(path, value)]),
    ["Validation error", errorText(measure, best.validation_error)],
    ["Test error", errorText(measure, best.test_error)],
  ];
  const note =
    `Means over ${plural(best.trials, "trial")}. The validation error chose these settings, so ` +
    "it flatters them. The test rows had no say.";
  return [
    h(
      "div",
      { class: "row sweep-scores" },
      figures.map(([label, text]) => stat(label, text).element),
    ),
    h("p", { class: "small muted" }, note),
  ];
}

/** @param {StudyRun} run @param {ModelView} model */
export function rankingCard(run, model) {
  let limit = FIRST_ROWS;
  const table = h("table", { class: "table ranking" });
  const more = button("Show more", () => show(limit + MORE_ROWS), { kind: "quiet small" });

  /** @param {number} rows */
  function show(rows) {
    limit = rows;
    const { result, job } = run;
    if (!result?.ranking || !job) return;
    const paths = variedAxes(job.spec);
    const titles = [
      "Rank",
      ...paths.map((path) => axisTitle(path)),
      "Validation error",
      "Best epoch",
    ];
    /** @param {Json} entry @param {number} rank */
    const row = (entry, rank) => {
      const open = button(`Open rank ${rank + 1}`, () => model.open(entry.cell), {
        icon: "open",
        iconOnly: true,
        kind: "quiet small",
      });
      const values = paths.map((path) => valueText(path, entry.at[path]));
      const cells = [
        rank + 1,
        ...values,
        score(entry, result.measure),
        formatCount(entry.kept_epoch),
        open,
      ];
      return h(
        "tr",
        null,
        cells.map((cell) => h("td", null, cell)),
      );
    };
    const last = h("span", { class: "visually-hidden" }, "Open");
    const head = h(
      "tr",
      null,
      [...titles, last].map((text) => h("th", { scope: "col" }, text)),
    );
    fill(table, h("thead", null, head), h("tbody", null, result.ranking.slice(0, limit).map(row)));
    more.hidden = result.ranking.length <= limit;
  }

  run.on("reset", () => show(FIRST_ROWS));
  run.on("result", () => show(limit));
  const scroller = h("div", { class: "table-scroll number" }, table);
  return h("section", { class: "card stack" }, h("h2", null, "Ranking"), scroller, more);
}

/** The mean, then the trials' range and how many diverged. @param {Json} entry @param {string} measure */
function score({ trials, diverged, validation_error: error, validation_range: range }, measure) {
  const spread = () => range.map((/** @type {number} */ end) => errorText(measure, end)).join("–");
  return [
    trials > 0 && `${errorText(measure, error)} `,
    trials > 1 && h("span", { class: "small muted" }, `(${spread()}) `),
    diverged > 0 && h("span", { class: "badge diverged" }, `${diverged} diverged`),
  ];
}
