/** The network, its linearisation and the infinite limit, side by side. */

import { Chart } from "../lib/chart.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatNumber, formatPercent } from "../lib/format.js";
import { token } from "../lib/theme.js";
import { legendOf } from "../views/legend.js";
import { SurfaceView } from "../views/surface.js";
import { FITS, panel } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {keyof typeof FITS} Fit */
/** @typedef {import("./comparison.js").Comparison} Comparison */

const NAMES = /** @type {Fit[]} */ (Object.keys(FITS));
/** Without a plane to draw on, each panel plots one fit's predictions against another's. @type {Record<Fit, [Fit, Fit]>} */
const PAIRS = {
  network: ["network", "linearized"],
  linearized: ["network", "infinite"],
  infinite: ["linearized", "infinite"],
};

/** A number that overflowed comes as null. @param {any[]} nested @returns {number[]} */
const numbers = (nested) => nested.flat(2).map((value) => value ?? Number.NaN);

/** @param {Fit} name @param {Json} points @param {Json | null} picture @param {number} moment */
function sceneOf(name, points, picture, moment) {
  const scene = { points, surface: null, curves: [] };
  const fit = picture?.[name]?.[moment];
  if (!picture || !fit) return scene;
  if (points.input_names.length === 2) {
    const shape = [fit.length, fit[0].length, fit[0][0].length];
    return { ...scene, surface: { values: numbers(fit), shape, bounds: points.bounds } };
  }
  if (fit[0].length > 1) {
    const shape = [fit.length, fit[0].length];
    return { ...scene, surface: { values: numbers(fit), shape, bounds: points.bounds } };
  }
  const band =
    name === "infinite"
      ? { low: numbers(picture.band_low[moment]), high: numbers(picture.band_high[moment]) }
      : undefined;
  const own = { values: numbers(fit), colour: FITS[name].colour, band };
  const network = { values: numbers(picture.network[moment]), colour: "text", dash: [2, 5] };
  return { ...scene, curves: name === "network" ? [own] : [own, network] };
}

/** @param {[Fit, Fit]} pair @param {Json} picture @param {number} moment */
function pairFigure(pair, picture, moment) {
  // One window for the whole replay, from where the fits start and end.
  const ends = pair.flatMap((name) => numbers([picture[name][0], picture[name].at(-1)]));
  const known = ends.filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const range = [low - 0.05 * (high - low), high + 0.05 * (high - low)];
  const [y, x] = pair.map((name) => numbers(picture[name][moment]));
  const [yaxis, xaxis] = pair.map((name) => ({ title: { text: FITS[name].title }, range }));
  const line = { color: token("line-strong"), width: 1 };
  const marker = { color: token(FITS[pair[1]].colour), size: 5, opacity: 0.75 };
  return {
    data: [
      { x: range, y: range, mode: "lines", line, hoverinfo: "skip" },
      { x, y, mode: "markers", marker, hovertemplate: "%{x:.4g}, %{y:.4g}<extra></extra>" },
    ],
    layout: { xaxis, yaxis, showlegend: false },
  };
}

/** @param {Fit} name @param {Json | undefined} cell */
function finalScore(name, cell) {
  if (name === "network" && cell?.status === "diverged") return "diverged";
  const predictor = name === "network" ? name : `${name}_at_step`;
  const part = cell?.sizes.test ? "test" : "train";
  const error = cell?.[`${part}_mse`][predictor];
  if (error === undefined) return "";
  if (error === null) return "diverged";
  const accuracy = cell?.[`${part}_accuracy`]?.[predictor];
  return accuracy === undefined
    ? `final ${part} MSE ${formatNumber(error)}`
    : `final ${part} accuracy ${formatPercent(accuracy, 0)}`;
}

/** @param {Fit} name @param {Comparison} comparison */
function fitPanel(name, comparison) {
  const pair = PAIRS[name];
  const versus = `${FITS[pair[0]].title} against ${FITS[pair[1]].title.toLowerCase()}`;
  const surface = new SurfaceView({}, `${FITS[name].title}: its fit to the data`);
  const chart = new Chart(versus);
  const absent = h("p", { class: "empty" });
  const { element, heading, note } = panel(
    FITS[name].title,
    surface.element,
    chart.element,
    absent,
  );
  surface.onPick(({ place, point }) => comparison.pick(point?.place ?? place));
  element.classList.add("pickable");

  comparison.on("moment", () => {
    const { points, picture, moment } = comparison;
    const onRows = Boolean(points && !points.bounds);
    const needed = onRows ? pair : [name];
    const ready = needed.every((fit) => picture?.[fit]);
    const missing = !points || (picture ? !ready : onRows);
    setText(heading, onRows ? versus : FITS[name].title);
    setText(note, onRows ? "" : finalScore(name, picture?.cell));
    const why = points && picture && comparison.run.result?.theory.no_limit;
    setText(absent, why ?? "No predictions yet.");
    absent.hidden = !missing;
    surface.element.hidden = missing || onRows;
    chart.element.hidden = missing || !onRows;
    element.classList.toggle("fitted", ready && !missing);
    if (missing) return;
    if (!onRows) surface.set(sceneOf(name, points, picture, moment));
    else if (picture) chart.draw(() => pairFigure(pair, picture, moment));
  });
  comparison.on("pick", () => surface.set({ mark: comparison.picked }));
  return element;
}

/** @param {Json} points @param {Json | null} picture */
function keyOf(points, picture) {
  if (!points.bounds) {
    const row = points.sizes.test ? "test" : "training";
    return [
      `Each dot is a ${row} row's predicted ${points.classes ? "score for its own class" : points.target_names[0]}.`,
    ];
  }
  const curve = points.input_names.length === 1 && picture?.network[0][0].length === 1;
  const band = "95% of infinitely wide networks";
  return [
    ...legendOf(points),
    points.sizes.test > 0 && h("span", null, "Hollow points are held out"),
    points.classes && points.input_names.length === 1 && h("span", null, "Curves are class scores"),
    curve && h("span", null, h("span", { class: "stroke" }), "The network, for comparison"),
    curve && picture?.infinite && h("span", null, h("span", { class: "band" }), band),
  ];
}

/** @param {Comparison} comparison @param {HTMLElement} hint @param {HTMLElement} notice */
export function fitsCard(comparison, hint, notice) {
  const legend = h("div", { class: "legend" });
  comparison.on("picture", () => {
    const { points, picture } = comparison;
    fill(legend, points?.sizes ? keyOf(points, picture) : []);
  });
  return h(
    "section",
    { class: "card stack", "aria-label": "The three fits" },
    hint,
    h("div", { class: "columns panels" }, ...NAMES.map((name) => fitPanel(name, comparison))),
    legend,
    notice,
  );
}
