/** How much each setting matters: every combination's validation error against its value. */

import { plotText } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { token } from "../lib/theme.js";
import { divergenceMarks, logTicks, MARKS_AXIS } from "../sweeps/figures.js";
import {
  axisTitle,
  errorText,
  errorTitle,
  placeText,
  valueText,
  variedAxes,
} from "../sweeps/labels.js";
import { titledChart } from "../sweeps/titled-chart.js";
import { inUsersUnits } from "./errors.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_DOTS = 1000;

/** @param {Json} result @param {string} path @param {unknown[]} values */
function figure({ ranking, measure }, path, values) {
  const name = (/** @type {unknown} */ value) => plotText(valueText(path, value));
  const entries = /** @type {Json[]} */ (ranking)
    .filter(({ diverged }) => !diverged)
    .slice(0, MOST_DOTS);
  const crosses = /** @type {Json[]} */ (ranking)
    .filter(({ diverged }) => diverged)
    .slice(0, MOST_DOTS)
    .map(({ at, cell, diverged }) => ({
      x: name(at[path]),
      opens: [cell, null],
      text: `${plural(diverged, "trial")} diverged<br>${plotText(placeText(at))}`,
    }));
  /** @param {Json[]} some @param {Json} style */
  const dots = (some, style) => ({
    x: some.map(({ at }) => name(at[path])),
    y: some.map((entry) => entry.validation_error),
    customdata: some.map(({ cell }) => [cell, null]),
    hovertext: some.map(
      (entry) =>
        `<b>${errorText(measure, entry.validation_error)}</b><br>${plotText(placeText(entry.at))}`,
    ),
    hoverinfo: "text",
    mode: "markers",
    ...style,
  });
  const best = values.flatMap((v) => entries.find(({ at }) => name(at[path]) === name(v)) ?? []);
  const data = [
    dots(entries, { marker: { color: token("muted"), opacity: 0.45, size: 6 } }),
    dots(best, {
      mode: "lines+markers",
      line: { color: token("validation") },
      marker: { size: 7 },
    }),
    ...divergenceMarks(crosses),
  ];
  const logs = entries.map((entry) => Math.log10(entry.validation_error));
  const scale =
    measure === "error_rate"
      ? { tickformat: ".1~%", rangemode: "tozero" }
      : logTicks(Math.min(...logs), Math.max(...logs));
  const xaxis = {
    title: { text: plotText(axisTitle(path)) },
    type: "category",
    categoryarray: values.map(name),
  };
  const yaxis = { title: { text: errorTitle("validation", measure) }, ...scale };
  return { data, layout: { xaxis, yaxis, yaxis2: MARKS_AXIS, showlegend: false } };
}

/** @param {import("../lib/study-run.js").StudyRun} run @param {import("../sweeps/model-view.js").ModelView} model */
export function effectsCard(run, model) {
  /** @type {Map<string, ReturnType<typeof titledChart>>} */
  let charts = new Map();
  const grid = h("div", { class: "columns small-charts" });
  run.on("reset", () => {
    for (const { chart } of charts.values()) chart.destroy();
    const paths = run.job?.spec.axes ? variedAxes(run.job.spec) : [];
    charts = new Map(paths.map((path) => [path, titledChart(axisTitle(path), model)]));
    fill(
      grid,
      Array.from(charts.values(), ({ element }) => element),
    );
  });
  run.on("result", () => {
    const { result, job } = run;
    if (!result?.ranking || !job) return;
    const errors = inUsersUnits(result);
    for (const [path, { chart }] of charts)
      chart.draw(() => figure(errors, path, job.spec.axes[path]));
  });
  const key = "A dot for each combination, or a cross if it diverged. The line joins the best.";
  return h(
    "section",
    { class: "card stack" },
    h("h2", null, "What matters"),
    h("p", { class: "small muted" }, key),
    grid,
  );
}
