/** The traces that one curve of a sweep adds to a figure. */

import { plotText } from "../lib/chart.js";
import { plural } from "../lib/format.js";
import { classToken, token, translucent } from "../lib/theme.js";
import { placeText, valueText } from "./labels.js";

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
export const MOST_BANDS = 3;
const MOST_MARKERS = 40;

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
    // Epoch 0 has no place on a logarithmic axis.
    if (result.along === "epochs" && view.logX !== false) this.x[0] = null;
    this.first = index === 0;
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

  /**
   * A line that shares one legend entry, which shows or hides it, with its like on other curves.
   * @param {Values} y @param {string} name @param {Json} style as for `line`
   */
  companion(y, name, style) {
    const line = { ...this.line(y, name, style), legendgroup: name, showlegend: this.alone };
    if (this.alone || !this.first) return [line];
    const grey = { ...line.line, color: token("muted") };
    const entry = { x: [null], y: [null], name, mode: "lines", line: grey, visible: style.visible };
    return [line, { ...entry, legendgroup: name, legendrank: 2000 }];
  }

  /** The middle half of the trials. @param {Json} band @param {string} colour @param {number} [floor] */
  band({ low, high }, colour, floor = 0) {
    const known = this.x.flatMap((x, at) => (low[at] === null || x === null ? [] : [at]));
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
    const at = this.curve.x.indexOf(this.curve.threshold?.x);
    const x = this.x[at];
    if (!this.banded || !x) return [];
    const color = token(this.alone ? "muted" : this.colour);
    const font = { size: 10, color: token("muted") };
    const text = {
      text: label,
      font,
      textposition: "end",
      textangle: 0,
      xanchor: at > this.x.length / 2 ? "right" : "left",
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
export function isCategorical({ along, summaries: [{ x }] }, { parameters, logX = true }) {
  if (parameters || along === "epochs") return false;
  return x.some((/** @type {any} */ value) => typeof value !== "number" || (logX && value <= 0));
}
