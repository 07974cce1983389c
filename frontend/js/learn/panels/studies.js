/** Panels of a sweep or a tangent kernel comparison, made from those pages' own figures. */

import { Chart } from "../../lib/chart.js";
import { h, setText } from "../../lib/dom.js";
import { attempt } from "../../lib/notices.js";
import { token } from "../../lib/theme.js";
import { Comparison } from "../../ntk/comparison.js";
import { fitsCard } from "../../ntk/fits.js";
import { sliders } from "../../ntk/sliders.js";
import { trendsCard } from "../../ntk/trends.js";
import { errorFigure } from "../../sweeps/figures.js";
import { axisTitle, errorText, placeText } from "../../sweeps/labels.js";
import { ModelView } from "../../sweeps/model-view.js";
import { axis } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("./index.js").Panel} Panel */

/** A search of one setting, judged on the validation rows alone. @param {Json} result */
function searchFigure({ ranking, along }) {
  /** @type {Json[]} */
  const tried = ranking.filter((/** @type {Json} */ entry) => entry.trials);
  const entries = tried.toSorted((a, b) => a.at[along] - b.at[along]);
  const x = entries.map(({ at }) => at[along]);
  /** @param {string} name @param {string} colour @param {number[]} y */
  const line = (name, colour, y) => ({
    x,
    y,
    name,
    customdata: entries.map(({ cell }) => [cell, null]),
    line: { color: token(colour), width: 2.2 },
    hovertemplate: `%{x}: <b>%{y:.1%}</b> ${name.toLowerCase()} error<extra></extra>`,
  });
  const title = axisTitle(along);
  return {
    data: [
      line(
        "Validation",
        "validation",
        entries.map((entry) => entry.validation_error),
      ),
      line(
        "Training",
        "train",
        entries.map(({ metrics }) => 1 - metrics.train_accuracy),
      ),
    ],
    layout: {
      xaxis: axis(title, { type: "log", tickvals: x, ticktext: x.map(String) }),
      yaxis: axis("Share misclassified", { rangemode: "tozero", tickformat: ".0%" }),
    },
  };
}

/** @param {Json} result @returns {{text: string, cell: number, epoch: number | null}} */
function finding({ ranking, summaries: [curve], verdict, measure, along }) {
  if (ranking) {
    const [{ at, validation_error: error, cell }] = ranking;
    const text = `${placeText(at)} wins, with a validation error of ${errorText(measure, error)}.`;
    return { text, cell, epoch: null };
  }
  const x = curve.verdict.peak?.x ?? curve.x.at(-1);
  const cell = curve.points[curve.x.indexOf(x)];
  return { text: verdict.text, cell, epoch: along === "epochs" ? x : null };
}

/** A sweep's errors beside one of its models: at first the winner, or the peak's. @type {Panel} */
export function errors({ study }) {
  const chart = new Chart("Error against the setting");
  const [verdict, side] = [h("p", { class: "notice", hidden: true }), h("div", { class: "stack" })];
  const model = new ModelView(study, side);
  model.reveals = false;
  let concluded = false;
  chart.onClick(({ customdata: at }) => at && attempt(() => model.openNear(at[0], at[1])));
  study.on("reset", () => {
    concluded = false;
    verdict.hidden = true;
  });
  study.on("result", () => {
    const { result, cells } = study;
    if (!result?.summaries || !cells.length) return;
    model.showsTest = !result.ranking;
    chart.draw(() => (result.ranking ? searchFigure(result) : errorFigure(result)));
    if (concluded || !result.verdict.final) return;
    concluded = true;
    const { text, cell, epoch } = finding(result);
    verdict.hidden = false;
    setText(verdict, text);
    attempt(() => model.openNear(cell, epoch));
  });
  return h("div", { class: "sweep" }, h("div", { class: "stack" }, chart.element, verdict), side);
}

/** The NTK page's three fits, over its chart against the width. @type {Panel} */
export function linearisation({ study }) {
  const comparison = new Comparison(study);
  const fits = fitsCard(comparison, h("div"), h("div"));
  return h("div", { class: "stack borrowed" }, fits, sliders(comparison), trendsCard(comparison));
}
