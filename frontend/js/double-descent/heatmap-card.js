/** Test and train error over the sweep's axis and its epochs at once. */

import { plotText } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { logTicks } from "../sweeps/figures.js";
import { axisTitle, errorText, placeText, valueText } from "../sweeps/labels.js";
import { titledChart } from "../sweeps/titled-chart.js";

/** @typedef {import("../lib/api.js").Json} Json */

// Colours span at most this many decades, so that a perfect fit does not flatten all the rest.
const DECADES = 3;

/** @param {string} measure @param {number} error */
const tickText = (measure, error) =>
  measure === "error_rate" ? errorText(measure, error) : `${Number(error.toPrecision(2))}`;

/** @param {Json} overEpochs @param {string} along @param {"train" | "test"} part */
function heatmap({ summaries, measure }, along, part) {
  const columns = /** @type {Json[]} */ (summaries);
  const epochs = [...new Set(columns.flatMap(({ x }) => x.slice(1)))].sort((a, b) => a - b);
  /** @type {(number | null)[][]} */
  const errors = epochs.map((epoch) =>
    columns.map((column) => column[part].median[column.x.indexOf(epoch)] ?? null),
  );
  const logs = errors.flat().flatMap((error) => (error ? [Math.log10(error)] : []));
  const top = logs.length ? Math.max(...logs) : 0;
  const bottom = Math.min(top - 0.01, Math.max(top - DECADES, Math.min(...logs)));
  const ticks = [0, 1, 2, 3].map((step) => bottom + ((top - bottom) * step) / 3);
  const trace = {
    type: "heatmap",
    x: columns.map(({ at }) => plotText(valueText(along, at[along]))),
    y: epochs,
    z: errors.map((row) => row.map((e) => (e === null ? null : Math.max(bottom, Math.log10(e))))),
    text: errors.map((row) => row.map((error) => errorText(measure, error))),
    customdata: epochs.map((epoch) => columns.map(({ points }) => [points[0], epoch])),
    hovertemplate: `${plotText(axisTitle(along))} %{x}, epoch %{y}: <b>%{text}</b><extra></extra>`,
    hoverongaps: false,
    colorscale: "Viridis",
    zmin: bottom,
    zmax: top,
    colorbar: {
      thickness: 10,
      outlinewidth: 0,
      xpad: 2,
      tickvals: ticks,
      ticktext: ticks.map((tick) => tickText(measure, 10 ** tick)),
    },
  };
  const xaxis = {
    title: { text: plotText(axisTitle(along)) },
    type: "category",
    tickangle: 0,
    nticks: 8,
  };
  const yaxis = { title: { text: "Epoch" }, ...logTicks(0, 4), showgrid: false };
  return { data: [trace], layout: { xaxis: { ...xaxis, showgrid: false }, yaxis } };
}

/** @param {import("./slices.js").Slices} slices @param {import("../sweeps/model-view.js").ModelView} model */
export function heatmapCard(slices, model) {
  const maps = {
    test: titledChart("Test error", model),
    train: titledChart("Train error", model),
  };
  const menu = h("select", { class: "push", "aria-label": "Curve to follow over its epochs" });
  menu.addEventListener("change", () => slices.choose(menu.selectedIndex));
  const card = h(
    "section",
    { class: "card stack" },
    h("div", { class: "card-head" }, h("h2", null, "Over the epochs"), menu),
    h("div", { class: "columns small-charts" }, maps.test.element, maps.train.element),
  );
  slices.onChange(() => {
    const { result, overEpochs } = slices;
    card.hidden = !overEpochs;
    if (!result) fill(menu);
    if (!result || !overEpochs) return;
    const curves = /** @type {Json[]} */ (result.summaries);
    if (!menu.length)
      fill(
        menu,
        curves.map(({ at }) => h("option", null, placeText(at))),
      );
    menu.hidden = curves.length < 2;
    maps.test.chart.draw(() => heatmap(overEpochs, result.along, "test"));
    maps.train.chart.draw(() => heatmap(overEpochs, result.along, "train"));
  });
  return card;
}
