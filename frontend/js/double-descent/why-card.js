/** Why there is a peak: the weights and the variance grow there, and a penalty stops both. */

import { buildControl } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { describe, withoutDefaults } from "../lib/schema.js";
import { button } from "../lib/widgets.js";
import { extent, horizontalAxis, logTicks, positive } from "../sweeps/figures.js";
import { MOST_BANDS, pens } from "../sweeps/pen.js";
import { titledChart } from "../sweeps/titled-chart.js";

/** @typedef {import("../lib/api.js").Json} Json */

const STRENGTHS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
const STORY =
  "Near the threshold a model can only just fit its training rows, noise and all. That fit is " +
  "contorted, and differs from sample to sample. With room to spare, a gentler fit exists. " +
  "A penalty on the weights gives up the exact fit, and the peak with it.";
const KEY =
  "A trained network's norm also grows with its number of weights. Bias² and variance split the " +
  "outputs' squared error; a gap is where there are too few trials to measure one.";

/** @param {Json} result @param {Json[]} data */
function figure(result, data) {
  const [low, high] = extent(positive(data.flatMap(({ y }) => y))).map(Math.log10);
  const shapes = pens(result, {}).flatMap((pen) => pen.threshold(""));
  const xaxis = horizontalAxis(result, {}, true);
  const showlegend = result.summaries.length <= MOST_BANDS;
  const legend = { tracegroupgap: 0 };
  return { data, layout: { xaxis, yaxis: logTicks(low, high, true), shapes, showlegend, legend } };
}

/** @param {Json} result */
function normFigure(result) {
  const data = pens(result, {}).flatMap((pen) => [
    ...pen.band(pen.curve.weight_norm, "train"),
    pen.line(pen.curve.weight_norm.median, pen.alone ? "√Σw²" : "", { colour: "train" }),
  ]);
  return figure(result, data);
}

/** @param {Json} result */
function varianceFigure(result) {
  const data = pens(result, {}).flatMap((pen) => [
    pen.line(pen.curve.variance, "Variance"),
    ...pen.companion(pen.curve.bias, "Bias²", {
      colour: "validation",
      dash: "dash",
      mode: "lines+markers",
      marker: { size: 4 },
    }),
  ]);
  return figure(result, data);
}

/** A slider that runs the shown sweep again, with and without a penalty. @param {import("../sweeps/page.js").SweepPage} page */
function penaltyControl({ form, run, launcher }) {
  let strength = 1;
  const compare = async () => {
    const spec = withoutDefaults(run.job?.spec ?? {});
    const path = spec.method === "random_features" ? "ridge" : "training.l2";
    form.load({ ...spec, name: undefined });
    form.set("axes", { ...form.get("axes"), [path]: [0, strength] });
    await launcher.start();
  };
  const slider = h("div");
  const setting = /** @type {import("../lib/schema.js").Setting} */ (describe("training.l2"));
  const show = buildControl(
    slider,
    setting,
    { label: "Ridge or L2", steps: STRENGTHS },
    (value) => {
      strength = value ?? 1;
      show(strength);
    },
  );
  show(strength);
  return h("div", { class: "row penalty" }, slider, button("Compare with this penalty", compare));
}

/** @param {import("../sweeps/page.js").SweepPage} page */
export function whyCard(page) {
  const norm = titledChart("Weight norm", page.model);
  const split = titledChart("Bias and variance", page.model);
  const charts = h("div", { class: "columns small-charts" }, norm.element, split.element);
  const story = h("p", { class: "muted" }, STORY);
  const why = h("div", { class: "stack" }, story, charts, h("p", { class: "small muted" }, KEY));
  const title = h("h2");
  page.run.on("result", () => {
    const { result } = page.run;
    why.hidden = !result?.summaries?.[0].weight_norm;
    title.textContent = why.hidden ? "What a penalty does" : "Where a peak comes from";
    if (!result || why.hidden) return;
    norm.chart.draw(() => normFigure(result));
    // One trial has no variance, and the chart would be empty.
    split.element.hidden = pens(result, {}).every(({ curve }) =>
      [...curve.variance, ...curve.bias].every((value) => value === null),
    );
    if (!split.element.hidden) split.chart.draw(() => varianceFigure(result));
  });
  return h("section", { class: "card stack" }, title, why, penaltyControl(page));
}
