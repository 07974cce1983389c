/** The gap and the drifts against width, with their fitted slopes. */

import { Chart } from "../lib/chart.js";
import { formatNumber } from "../lib/format.js";
import { token } from "../lib/theme.js";
import { caption, card, logAxis } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MEASURES = [
  { key: "gap", title: "Gap", colour: "test", symbol: "circle" },
  { key: "kernel_drift", title: "Kernel drift", colour: "class-0", symbol: "square" },
  { key: "weight_drift", title: "Weight drift", colour: "class-1", symbol: "diamond" },
];

/** The figure of an ntk job's result. @param {Json} result @param {number} [marked] a width to mark */
export function trendFigure({ widths, cells, means, fitted, slopes }, marked) {
  const data = MEASURES.flatMap(({ key, title, colour, symbol }) => {
    const [color, slope] = [token(colour), slopes[key]];
    const extra = { legendgroup: key, showlegend: false, hoverinfo: "skip" };
    /** @param {string} name */
    const ofCells = (name) => cells.map((/** @type {Json} */ cell) => cell[name]);
    const trials = { color, symbol, size: 4, opacity: 0.35 };
    return [
      { ...extra, x: ofCells("width"), y: ofCells(key), mode: "markers", marker: trials },
      { ...extra, x: widths, y: fitted[key] ?? [], mode: "lines", line: { color, width: 1.5 } },
      {
        x: widths,
        y: means[key],
        name: slope === null ? title : `${title} (${formatNumber(slope, 2)})`,
        legendgroup: key,
        mode: "markers",
        marker: { color, symbol, size: 8 },
        hovertemplate: `${title} %{y:.3g} at width %{x}<extra></extra>`,
      },
    ];
  });
  const line = { color: token("muted"), width: 1, dash: "dot" };
  const mark = { type: "line", x0: marked, x1: marked, yref: "paper", y0: 0, y1: 1, line };
  const own = widths.length <= 8 && { tickvals: widths, ticktext: widths.map(String) };
  const xaxis = { ...logAxis("Width", widths), ...own };
  const yaxis = logAxis("Gap or drift", Object.values(means).flat());
  const legend = { tracegroupgap: 0 };
  return { data, layout: { xaxis, yaxis, legend, shapes: marked ? [mark] : [] } };
}

/** @param {import("./comparison.js").Comparison} comparison */
export function trendsCard(comparison) {
  const chart = new Chart("Gap and drift against width");
  chart.onClick(({ x }) => comparison.widths.includes(x) && comparison.chooseWidth(x));
  const about = caption(
    "The gap is the RMS difference between a network and its linearisation, and a drift is a " +
      "change relative to the start. In brackets are the fitted slopes: for wide networks, " +
      "theory says −0.5 or steeper.",
  );
  const element = card(chart.label, chart.downloadButtons(), chart.element, about);
  comparison.on("picture", () => {
    const { run, width } = comparison;
    const { result } = run;
    element.hidden = !run.cells.some(({ gap, weight_drift }) => gap || weight_drift);
    if (result && !element.hidden) chart.draw(() => trendFigure(result, width));
  });
  return element;
}
