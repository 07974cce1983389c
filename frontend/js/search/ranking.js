/** A search's best settings, and the table of them all. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount, nameOf, plural } from "../lib/format.js";
import { button, stat } from "../lib/widgets.js";
import { axisTitle, errorText, errorTitle, valueText, variedAxes } from "../sweeps/labels.js";
import { BASELINES, scoreOf } from "../views/scores.js";
import { inUsersUnits, WinnersBaselines } from "./errors.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/study-run.js").StudyRun} StudyRun */
/** @typedef {import("../sweeps/model-view.js").ModelView} ModelView */

const FIRST_ROWS = 8;
const MORE_ROWS = 50;
// A mean of equal accuracies can differ from each in its last bits.
const TIE = 1e-12;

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
    if (result && job && best?.trials) {
      return fill(body, describeWinner(inUsersUnits(result), job.spec, baselines.scores));
    }
    const none = best ? "Every model has diverged. Try lower rates." : "No model has finished yet.";
    fill(body, h("p", { class: "empty" }, job ? none : "Choose a preset, or run the search."));
  };
  const baselines = new WinnersBaselines(run, show);
  for (const event of ["reset", "result"]) run.on(event, show);
  show();
  return h("section", { class: "card stack" }, h("div", { class: "card-head" }, title, open), body);
}

/** @param {Json} search its `ranking` and `measure` @param {Json} spec @param {Json | null} baselines */
function describeWinner({ ranking: [best], measure }, { folds }, baselines) {
  const part = "test_cost" in best.metrics ? "test" : "validation";
  /** @param {Json} scores */
  const errorOf = (scores) =>
    measure === "error_rate" ? 1 - scores[`${part}_accuracy`] : scores[`${part}_${measure}`];
  const rivals = baselines ? Object.keys(BASELINES) : [];
  const unbeaten = rivals.find(
    (name) => !(errorOf(best.metrics) < errorOf(baselines?.[name]) - TIE),
  );
  const settings = Object.entries(best.at).map(([path, value]) => [
    axisTitle(path),
    valueText(path, value),
  ]);
  const errors = [...new Set(["validation", part])].map((one) => [
    errorTitle(one, measure),
    errorText(measure, best[`${one}_error`]),
  ]);
  const beside = rivals.map((name) => [
    `${nameOf(name)} baseline`,
    errorText(measure, errorOf(baselines?.[name])),
  ]);
  const others = ["balanced_accuracy", "auc"]
    .filter((name) => `${part}_${name}` in best.metrics)
    .map((name) => scoreOf(part, name, best.metrics[`${part}_${name}`]))
    .map(({ label, text }) => [label, text]);
  const note =
    `Means over ${plural(best.trials, folds ? "fold" : "trial")}, each of the model that was kept. The validation ` +
    `error chose these settings, so it flatters them.${part === "test" ? " The test rows had no say." : ""}`;
  return [
    ...[settings, [...errors, ...beside, ...others]].map((figures) =>
      h(
        "div",
        { class: "row sweep-scores" },
        figures.map(([label, text]) => stat(label, text).element),
      ),
    ),
    unbeaten && h("p", { class: "notice warning" }, `It does not beat the ${unbeaten} baseline.`),
    h("p", { class: "small muted" }, note),
  ];
}

/** @param {StudyRun} run @param {ModelView} model */
export function rankingCard(run, model) {
  let limit = FIRST_ROWS;
  const table = h("table", { class: "table ranking" });
  const order = h(
    "p",
    { class: "small muted" },
    "By mean squared error, which can order a near tie otherwise than the RMSE.",
  );
  const more = button("Show more", () => show(limit + MORE_ROWS), { kind: "quiet small" });

  /** @param {number} rows */
  function show(rows) {
    limit = rows;
    const { job } = run;
    if (!run.result?.ranking || !job) return;
    const result = inUsersUnits(run.result);
    const paths = variedAxes(job.spec);
    const titles = [
      "Rank",
      ...paths.map((path) => axisTitle(path)),
      errorTitle("validation", result.measure),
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
    order.hidden = result.measure !== "rmse";
    more.hidden = result.ranking.length <= limit;
  }

  run.on("reset", () => show(FIRST_ROWS));
  run.on("result", () => show(limit));
  const scroller = h("div", { class: "table-scroll number" }, table);
  return h("section", { class: "card stack" }, h("h2", null, "Ranking"), scroller, order, more);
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
