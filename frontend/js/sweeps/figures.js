/** Plotly figures of a sweep's summaries. Every number in them comes from the server. */

import { plotText } from "../lib/chart.js";
import { token } from "../lib/theme.js";
import { axisTitle, measureTitle } from "./labels.js";
import { isCategorical, MOST_BANDS, MOST_CURVES, pens } from "./pen.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("./pen.js").Pen} Pen */
/** @typedef {import("./pen.js").Values} Values */
/** @typedef {import("./pen.js").View} View */

const MOST_OWN_TICKS = 8;
const PHONE_WIDTH = 600;
/** @type {Json} */
const PREDICTORS = {
  linearized: { name: "Linearised, test", dash: "dashdot" },
  infinite: { name: "Infinite width, test", dash: "longdash" },
  min_norm: { name: "Smallest weights, test", dash: "longdashdot", visible: "legendonly" },
  uncorrected: { name: "Hi! PARIS (inexact), test", dash: "dot", visible: "legendonly" },
};

/** @param {Values} values @returns {number[]} */
export const positive = (values) => values.flatMap((value) => (value && value > 0 ? [value] : []));

/** @param {number[]} values */
export const extent = (values) => [
  values.reduce((a, b) => Math.min(a, b), Infinity),
  values.reduce((a, b) => Math.max(a, b), -Infinity),
];

/** @param {Json} result @param {View} view @param {boolean} [narrow] */
export function horizontalAxis(result, view, narrow = innerWidth < PHONE_WIDTH) {
  const title = { text: plotText(axisTitle(view.parameters ? "parameters" : result.along)) };
  if (isCategorical(result, view)) return { title, type: "category" };
  const xs = pens(result, view).flatMap((pen) => pen.x);
  if (view.logX === false || !positive(xs).length) return { title };
  const [low, high] = extent(positive(xs)).map(Math.log10);
  const margin = 0.03 * (high - low) || 0.3;
  const ticks = logTicks(low, high, narrow);
  // Over a short range, Plotly's own ticks would name widths such as 2.5.
  const values = [...new Set(positive(xs))];
  const own = !ticks.dtick && values.length <= MOST_OWN_TICKS ? { tickvals: values } : {};
  return { title, ...ticks, ...own, range: [low - margin, high + margin] };
}

/**
 * A logarithmic axis labelled in plain numbers.
 * @param {number} low @param {number} high its ends' logarithms
 * @param {boolean} [short] whether it has little room for labels at 2 and 5
 */
export function logTicks(low, high, short = false) {
  const roomy = short ? 2.2 : 3.4;
  const dtick = high - low > roomy ? Math.ceil((high - low) / 7) : high - low > 0.7 ? "D2" : null;
  const tickformat = low < -4.5 || high > 6 ? ".0e" : ",~r";
  return { type: "log", dtick, tickformat, minorloglabels: "complete", hoverformat: ",~r" };
}

/** The test errors that are drawn from the start. @param {Json} result @param {View} view */
function drawnErrors({ summaries }, { centre = "median" }) {
  const curves = /** @type {Json[]} */ (summaries).slice(0, MOST_CURVES);
  const parts = curves.length > MOST_BANDS ? [centre] : [centre, "low", "high"];
  const errors = curves.flatMap(({ test, kernel = {} }) => [
    ...parts.map((part) => test[part]),
    ...Object.keys(kernel).flatMap((key) =>
      PREDICTORS[key].visible ? [] : kernel[key].test[centre],
    ),
  ]);
  return positive(errors.flat());
}

/** @param {Json} result @param {View} view */
export function usesLogY(result, view) {
  const [low, high] = extent(drawnErrors(result, view));
  return view.logY ?? (result.measure === "mse" && high > 60 * low);
}

/** Train and test error along a result's axis. @param {Json} result @param {View} [view] */
export function errorFigure(result, view = {}) {
  const { centre = "median" } = view;
  const [low, high] = extent(drawnErrors(result, view)).map(Math.log10);
  const log = usesLogY(result, view) && low <= high;
  // A perfect fit's training error would otherwise stretch the axis over thirty decades.
  const floor = log ? 10 ** (low - 1.5) : 0;
  const percent = result.measure === "error_rate";
  const style = { floor, format: percent ? ".1%" : ".3~g" };
  const all = pens(result, view);
  const data = [
    ...all.flatMap((pen) => ["train", "test"].flatMap((p) => pen.band(pen.curve[p], p, floor))),
    ...all.flatMap((pen) => errorLines(pen, centre, style)),
    ...divergenceMarks(all.flatMap((pen) => pen.divergences())),
    ...all.flatMap((pen) => pen.peak(centre)),
  ];
  const scale = log
    ? { ...logTicks(low - 1, high), range: [low - 1, high + 0.15] }
    : { rangemode: "tozero" };
  const title = { text: `${measureTitle(result.measure)} (${centre})` };
  const layout = {
    xaxis: horizontalAxis(result, view),
    yaxis: { title, ...scale, ...(percent && { tickformat: ".1~%" }) },
    yaxis2: MARKS_AXIS,
    shapes: all
      .flatMap((pen) => pen.threshold(" Interpolation threshold "))
      .map((shape, at, shapes) => (at < shapes.length - 1 ? { ...shape, label: {} } : shape)),
    showlegend: true,
    legend: { tracegroupgap: 0 },
    hoverdistance: 40,
    // Zooming and hidden lines last while results stream in, until the axes change.
    uirevision: JSON.stringify([result.along, view, log, all.length]),
  };
  return { data, layout };
}

/** @param {Pen} pen @param {string} centre @param {Json} style */
function errorLines(pen, centre, style) {
  const { test, train, kernel = {} } = pen.curve;
  const predictors = Object.keys(kernel).flatMap((key) => {
    const { name, ...look } = PREDICTORS[key];
    const colour = "validation";
    return pen.companion(kernel[key].test[centre], name, { ...style, ...look, colour });
  });
  const look = pen.banded ? { dash: pen.alone ? "" : "dash" } : { dash: "dot", opacity: 0.5 };
  return [
    pen.line(test[centre], pen.banded ? "Test" : "", style),
    ...pen.companion(train[centre], "Train", { ...style, ...look, colour: "train" }),
    ...predictors,
  ];
}

/** The vertical axis of `divergenceMarks`. */
export const MARKS_AXIS = { overlaying: "y", range: [0, 1], visible: false, fixedrange: true };

/** Crosses along the top. @param {{x: unknown, opens: unknown[], text: string}[]} marks */
export function divergenceMarks(marks) {
  if (!marks.length) return [];
  const crosses = {
    x: marks.map(({ x }) => x),
    y: marks.map(() => 0.96),
    customdata: marks.map(({ opens }) => opens),
    hovertext: marks.map(({ text }) => text),
  };
  const marker = { symbol: "x", size: 9, color: token("danger") };
  return [
    { ...crosses, name: "Diverged", mode: "markers", yaxis: "y2", hoverinfo: "text", marker },
  ];
}
