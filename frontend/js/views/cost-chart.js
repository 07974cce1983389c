/** Cost, accuracy or squared error against the epoch. */

import { Chart, plotText } from "../lib/chart.js";
import { nameOf } from "../lib/format.js";
import { describe } from "../lib/schema.js";
import { token, translucent } from "../lib/theme.js";
import { throttle } from "../lib/timing.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/train-run.js").History} History */
/**
 * @typedef {object} Curves
 * @property {History} history
 * @property {"cost" | "score"} metric the score is accuracy for classes, and otherwise MSE
 * @property {boolean} log a logarithmic vertical axis
 * @property {Json[]} changes a spec's, each marked at its epoch
 * @property {{label: string, history: History, colour: string}[]} others more runs, each in a colour token
 * @property {number | null} cursor an epoch to point out
 * @property {boolean} compact no axis titles
 */

const PARTS = ["train", "validation", "test"];
const BUCKETS = 200;
const NARROW = 280; // pixels, below which Plotly's own number of ticks does not fit
// Plotly needs about a screen refresh to draw, so a live chart moves a few times a second.
const REDRAW_MS = 300;

/** Each stretch's lowest and highest point, so that thinning hides no spike. @param {number[]} epochs @param {(number | null)[]} values */
export function thinned(epochs, values) {
  const size = Math.ceil(epochs.length / BUCKETS);
  const kept = new Set([0]);
  for (let start = 0; start < epochs.length; start += size) {
    let [low, high] = [start, start];
    for (let at = start; at < Math.min(start + size, epochs.length); at++) {
      if (Number(values[at]) < Number(values[low])) low = at;
      if (Number(values[at]) > Number(values[high])) high = at;
    }
    kept.add(Math.min(low, high)).add(Math.max(low, high));
  }
  const indices = [...kept.add(epochs.length - 1)];
  return { x: indices.map((at) => epochs[at]), y: indices.map((at) => values[at]) };
}

/** A change in a few words, such as "Learning rate → 0.1". @param {Json} change */
export function describeChange({ set = {}, weights = [] }) {
  const settings = Object.entries(set).map(
    ([path, value]) => `${describe(path)?.title} → ${nameOf(value)}`,
  );
  return [...settings, ...(weights.length ? ["Weight edited"] : [])].join(", ");
}

/** @param {number} epoch @param {string} colour @param {string} dash */
const upright = (epoch, colour, dash) => ({
  type: "line",
  x0: epoch,
  x1: epoch,
  yref: "paper",
  y0: 0,
  y1: 1,
  line: { color: token(colour), width: 1, dash },
});

export class CostChart extends Chart {
  /** @type {Curves} */
  #curves = {
    history: { epochs: [], columns: {} },
    metric: "cost",
    log: false,
    changes: [],
    others: [],
    cursor: null,
    compact: false,
  };
  #redraw = throttle(() => this.draw(() => this.#figure()), REDRAW_MS);

  /** @param {Partial<Curves>} [curves] @param {string} [label] */
  constructor(curves = {}, label = "Cost by epoch") {
    super(label);
    Object.assign(this.#curves, curves);
  }

  /** Change any of what is shown. @param {Partial<Curves>} curves */
  set(curves) {
    Object.assign(this.#curves, curves);
    this.#redraw();
  }

  /** Keep showing a run's history and changes. @param {import("../lib/train-run.js").TrainRun} run */
  follow(run) {
    const show = () => this.set({ history: run.history, changes: run.job?.spec.changes ?? [] });
    for (const event of ["history", "job"]) run.on(event, show);
    run.on("reset", () => run.job || show());
    return this;
  }

  /** Point out the epoch that early stopping kept. @param {import("../lib/train-run.js").TrainRun} run */
  markKept(run) {
    const show = () => this.set({ cursor: run.keptFrame?.epoch ?? null });
    for (const event of ["result", "reset"]) run.on(event, show);
    return this;
  }

  #figure() {
    const { history, metric, log, changes, others, cursor, compact } = this.#curves;
    const score = [history, ...others.map((run) => run.history)].find((run) => run.epochs.length)
      ?.columns.train_mse
      ? "mse"
      : "accuracy";
    const name = metric === "cost" ? "cost" : score;
    /** @param {History} run @param {(part: string) => Json} style */
    const lines = (run, style) =>
      PARTS.filter((part) => run.columns[`${part}_${name}`]).map((part) => ({
        ...thinned(run.epochs, run.columns[`${part}_${name}`]),
        mode: run.epochs.length > 1 ? "lines" : "markers",
        cliponaxis: run.epochs.length > 1,
        ...style(part),
      }));
    const data = [
      ...others.flatMap(({ label, history: run, colour }) =>
        lines(run, (part) => ({
          name: `${plotText(label)}${part === "train" ? "" : `, ${part}`}`,
          showlegend: part === "train",
          line: { color: token(colour), width: 1.4, dash: part === "train" ? "solid" : "dot" },
        })),
      ),
      ...lines(history, (part) => ({
        name: nameOf(part),
        line: { color: token(part), width: 1.8 },
      })),
    ];
    const last = Math.max(
      10,
      ...[history, ...others.map((run) => run.history)].map((run) => run.epochs.at(-1) ?? 0),
    );
    const percent = name === "accuracy";
    const title = { cost: "Cost", mse: "Mean squared error", accuracy: "Accuracy" }[name];
    const layout = {
      showlegend: !compact,
      hovermode: "x unified",
      margin: compact ? { l: 40, r: 8, t: 6, b: 24 } : { l: 54, r: 12, t: 28, b: 38 },
      xaxis: {
        title: { text: compact ? "" : "Epoch" },
        range: [0, last],
        tickprefix: compact ? "Epoch " : "",
        showtickprefix: "first",
        nticks: this.element.clientWidth < NARROW ? 3 : 0,
        ticklabelstandoff: 5,
        automargin: false,
        fixedrange: true,
        showgrid: false,
      },
      yaxis: {
        title: { text: compact ? "" : title },
        rangemode: percent ? "nonnegative" : "tozero",
        tickformat: percent ? ".1~%" : ".3~g",
        hoverformat: percent ? ".1%" : ".4~g",
        nticks: 5,
        ticklabelstandoff: 4,
        automargin: !compact,
        fixedrange: true,
        ...(log && !percent ? logAxis(data) : { type: "linear" }),
        ...(data.length ? {} : { type: "linear", dtick: null, range: [0, 1] }),
      },
      ...marks(changes, cursor, last),
    };
    return { data, layout };
  }
}

/** Plotly's own ticks crowd a low chart. @param {Json[]} traces */
function logAxis(traces) {
  const values = traces.flatMap(({ y }) => y).filter((value) => value > 0);
  const decades = Math.log10(Math.max(...values) / Math.min(...values));
  const dtick = decades > 2 ? Math.ceil(decades / 4) : decades > 0.7 ? "D2" : null;
  return { type: "log", dtick, minorloglabels: "complete", automargin: true };
}

const MOST_MARKS = 30;
const LABELLED_MARKS = 3;

/** @param {Json[]} changes @param {number | null} cursor @param {number} last */
function marks(changes, cursor, last) {
  const past = changes.filter(({ epoch }) => epoch <= last).slice(-MOST_MARKS);
  const lines = past.map(({ epoch }) => upright(epoch, "muted", "dot"));
  return {
    shapes: cursor === null ? lines : [...lines, upright(cursor, "text", "solid")],
    annotations: past.slice(-LABELLED_MARKS).map((change, order) => ({
      text: plotText(describeChange(change)),
      x: change.epoch,
      xanchor: change.epoch > 0.6 * last ? "right" : "left",
      yref: "paper",
      y: 1,
      yanchor: "top",
      yshift: -14 * order,
      showarrow: false,
      bgcolor: translucent("card", 0.75),
      font: { size: 10 },
    })),
  };
}
