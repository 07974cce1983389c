/** Plotly figures of a sweep's summaries. Every number in them comes from the server. */

import { plotText } from "../lib/chart.js";
import { plural } from "../lib/format.js";
import { classToken, token, translucent } from "../lib/theme.js";
import { axisTitle, measureTitle, placeText, valueText } from "./labels.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {(number | null)[]} Values */
/**
 * @typedef {object} View
 * @property {boolean} [parameters] count parameters along the horizontal axis
 * @property {boolean} [logX] by default, whenever the values allow it
 * @property {boolean} [logY] by default, when the test error spans a wide range
 * @property {"median" | "mean"} [centre]
 */

export const MOST_CURVES = 24;
const MOST_BANDS = 3;
const MOST_MARKERS = 40;
/** @type {Json} */
const PREDICTORS = {
  linearized: { name: "Linearised", dash: "dashdot" },
  infinite: { name: "Infinite width", dash: "longdash" },
  min_norm: { name: "Smallest weights", dash: "longdashdot", visible: "legendonly" },
  uncorrected: { name: "Hi! PARIS formula (inexact)", dash: "dot", visible: "legendonly" },
};

/** @param {Values} values @returns {number[]} */
const positive = (values) => values.flatMap((value) => (value && value > 0 ? [value] : []));

/** @param {number[]} values */
const extent = (values) => [
  values.reduce((a, b) => Math.min(a, b), Infinity),
  values.reduce((a, b) => Math.max(a, b), -Infinity),
];

/** One curve's place in a figure: its x values, colour and name, and what a click opens. */
export class Pen {
  /** @param {Json} result @param {number} index @param {View} view */
  constructor(result, index, view) {
    /** @type {Json} */
    this.curve = result.summaries[index];
    this.alone = result.summaries.length === 1;
    this.colour = classToken(index);
    this.banded = result.summaries.length <= MOST_BANDS;
    const { x, parameters, points, at } = this.curve;
    const named = isCategorical(result, view);
    /** @type {any[]} */
    this.x = view.parameters
      ? parameters
      : x.map((/** @type {any} */ v) => (named ? plotText(valueText(result.along, v)) : v));
    this.opens = this.x.map((_, i) => [points[i], result.along === "epochs" ? x[i] : null]);
    const differing = Object.entries(at).filter(([path, value]) =>
      result.summaries.some((/** @type {Json} */ other) => `${other.at[path]}` !== `${value}`),
    );
    this.label = plotText(placeText(Object.fromEntries(differing)));
  }

  /**
   * @param {Values} y
   * @param {string} name
   * @param {{colour?: string, dash?: string, floor?: number, format?: string} & Json} [style]
   *   `colour` counts when this is the only curve; `floor` is where a log axis draws a zero
   */
  line(y, name, { colour = "test", dash, floor = 0, format = ".3~g", ...more } = {}) {
    const color = token(this.alone ? colour : this.colour);
    return {
      x: this.x,
      y: y.map((value) => (value === null ? null : Math.max(value, floor))),
      customdata: this.opens.map((opens, at) => [...opens, y[at], this.curve.trials[at]]),
      name: [name, this.label].filter(Boolean).join(", "),
      mode: dash || this.x.length > MOST_MARKERS ? "lines" : "lines+markers",
      line: { color, dash, width: dash ? 1.5 : 2.2 },
      marker: { size: 6 },
      hovertemplate: `%{x}: <b>%{customdata[2]:${format}}</b> (%{customdata[3]} trials)<br>%{data.name}<extra></extra>`,
      ...more,
    };
  }

  /** The middle half of the trials. @param {Json} band @param {string} colour @param {number} [floor] */
  band({ low, high }, colour, floor = 0) {
    const known = this.x.flatMap((x, at) => (low[at] === null || x === 0 ? [] : [at]));
    const back = known.toReversed();
    if (!this.banded || !known.length) return [];
    const outline = {
      x: [...known, ...back].map((at) => this.x[at]),
      y: [...known.map((at) => high[at]), ...back.map((at) => low[at])].map((y) =>
        Math.max(y, floor),
      ),
    };
    const fillcolor = translucent(this.alone ? colour : this.colour, 0.14);
    const quiet = { mode: "none", hoverinfo: "skip", showlegend: false };
    return [{ ...outline, ...quiet, fill: "toself", fillcolor }];
  }

  /** Crosses along the top, where trials diverged. */
  divergences() {
    const at = this.x.flatMap((_, i) => (this.curve.diverged[i] ? [i] : []));
    const shown = this.opens[0][1] === null ? at : at.slice(-1);
    return shown.map((i) => ({
      x: this.x[i],
      opens: [this.opens[i][0], null],
      text: `${plural(this.curve.diverged[i], "trial")} diverged<br>${this.label}`,
    }));
  }

  /** A ring round the peak, if the verdict found one. @param {string} centre */
  peak(centre) {
    const at = this.curve.x.indexOf(this.curve.verdict.peak?.x);
    if (at < 0) return [];
    const color = token(this.alone ? "test" : this.colour);
    const marker = { symbol: "circle-open", size: 16, color, line: { width: 1.5 } };
    const ring = { x: [this.x[at]], y: [this.curve.test[centre][at]], marker };
    return [{ ...ring, mode: "markers", hoverinfo: "skip", showlegend: false }];
  }

  /** A vertical line at the interpolation threshold. @param {string} label */
  threshold(label) {
    const x = this.x[this.curve.x.indexOf(this.curve.threshold?.x)];
    if (!this.banded || !x) return [];
    const color = token(this.alone ? "muted" : this.colour);
    const font = { size: 10, color: token("muted") };
    const text = {
      text: label,
      font,
      textposition: "end",
      textangle: 0,
      xanchor: "left",
      yanchor: "top",
    };
    const line = { color, width: 1, dash: "dot" };
    return [{ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line, label: text }];
  }
}

/** @param {Json} result @param {View} view */
export function pens(result, view) {
  const shown = { ...result, summaries: result.summaries.slice(0, MOST_CURVES) };
  return Array.from(shown.summaries, (_, index) => new Pen(shown, index, view));
}

/** Words have no scale, and a zero has no place on a logarithmic one. @param {Json} result @param {View} view */
function isCategorical({ along, summaries: [{ x }] }, { parameters, logX = true }) {
  if (parameters || along === "epochs") return false;
  return x.some((/** @type {any} */ value) => typeof value !== "number" || (logX && value <= 0));
}

/** @param {Json} result @param {View} view */
export function horizontalAxis(result, view) {
  const title = { text: plotText(axisTitle(view.parameters ? "parameters" : result.along)) };
  if (isCategorical(result, view)) return { title, type: "category" };
  const xs = pens(result, view).flatMap((pen) => pen.x);
  if (view.logX === false || !positive(xs).length) return { title };
  const [low, high] = extent(positive(xs)).map(Math.log10);
  const margin = 0.03 * (high - low) || 0.3;
  return { title, ...logTicks(low, high), range: [low - margin, high + margin] };
}

/** A logarithmic axis labelled in plain numbers. @param {number} low @param {number} high its ends' logarithms */
export function logTicks(low, high) {
  const dtick = high - low > 3.4 ? Math.ceil((high - low) / 7) : high - low > 0.7 ? "D2" : null;
  const tickformat = low < -4.5 || high > 6 ? ".0e" : ",~r";
  return { type: "log", dtick, tickformat, minorloglabels: "complete", hoverformat: ",~r" };
}

/** @param {Json} result @param {View} view */
function drawnErrors({ summaries }, { centre = "median" }) {
  const curves = summaries.slice(0, MOST_CURVES);
  const bands = curves.flatMap((/** @type {Json} */ curve) => [
    curve.test,
    ...["linearized", "infinite"].flatMap((name) => curve.kernel?.[name]?.test ?? []),
  ]);
  const parts = curves.length > MOST_BANDS ? [centre] : [centre, "low", "high"];
  return positive(bands.flatMap((/** @type {Json} */ band) => parts.flatMap((part) => band[part])));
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
    ...divergenceMarks(all),
    ...all.flatMap((pen) => pen.peak(centre)),
  ];
  const scale = log
    ? { ...logTicks(low - 1, high), range: [low - 1, high + 0.15] }
    : { rangemode: "tozero" };
  const title = { text: `${measureTitle(result.measure)} (${centre})` };
  const layout = {
    xaxis: horizontalAxis(result, view),
    yaxis: { title, ...scale, ...(percent && { tickformat: ".1~%" }) },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: all
      .flatMap((pen) => pen.threshold(" Interpolation threshold"))
      .map((shape, at, shapes) => (at < shapes.length - 1 ? { ...shape, label: {} } : shape)),
    showlegend: true,
    hoverdistance: 40,
    // Zooming and hidden lines last while results stream in, until the axes change.
    uirevision: JSON.stringify([result.along, view, log, all.length]),
  };
  return { data, layout };
}

/** @param {Pen} pen @param {string} centre @param {Json} style */
function errorLines(pen, centre, style) {
  const { test, train, kernel = {} } = pen.curve;
  if (!pen.banded) {
    const group = { ...style, legendgroup: pen.label };
    const faint = { dash: "dot", showlegend: false, opacity: 0.5 };
    return [
      pen.line(test[centre], "", group),
      pen.line(train[centre], "Train", { ...group, ...faint }),
    ];
  }
  const predictors = Object.keys(kernel).map((key) => {
    const { name, ...look } = PREDICTORS[key];
    return pen.line(kernel[key].test[centre], name, { ...style, ...look, colour: "validation" });
  });
  return [
    pen.line(test[centre], "Test", style),
    pen.line(train[centre], "Train", { ...style, colour: "train", dash: pen.alone ? "" : "dash" }),
    ...predictors,
  ];
}

/** @param {Pen[]} all */
function divergenceMarks(all) {
  const marks = all.flatMap((pen) => pen.divergences());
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
