/** Showing a lesson's runs side by side, or in one chart. */

import { watch } from "../../insight/watch.js";
import { Chart } from "../../lib/chart.js";
import { h } from "../../lib/dom.js";
import { throttle } from "../../lib/timing.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("../bench.js").Bench} Bench */
/** @typedef {import("../bench.js").Lane} Lane */

const CHART_MS = 200;

/** @param {string} label @param {string} colour a token */
export const key = (label, colour) =>
  h("span", { class: "key", style: { "--colour": `var(--${colour})` } }, label);

/**
 * A figure for each run. `build` may write a figure of merit in `note`.
 * @param {Bench} bench
 * @param {(lane: Lane, note: HTMLElement) => HTMLElement | HTMLElement[]} build
 */
export function sideBySide({ lanes }, build) {
  const figures = lanes.map((lane) => {
    const note = h("span", { class: "small muted number" });
    const name = lane.label && h("h3", null, key(lane.label, lane.colour));
    const style = { "--colour": `var(--${lane.colour})` };
    return h("figure", { style }, h("figcaption", null, name, note), build(lane, note));
  });
  return h("div", { class: "lanes" }, figures);
}

/**
 * One chart of a server's view of every run.
 * @param {Bench} bench @param {string} label @param {string} path
 * @param {(views: (Lane & {view: Json})[]) => import("../../lib/chart.js").Figure} figure
 */
export function sharedChart({ lanes }, label, path, figure) {
  const chart = new Chart(label);
  /** @type {Json[]} */
  const views = [];
  const known = () => lanes.flatMap((lane, at) => (views[at] ? { ...lane, view: views[at] } : []));
  const draw = throttle(() => known().length && chart.draw(() => figure(known())), CHART_MS);
  for (const [at, { stage }] of lanes.entries()) {
    watch(stage, path, (view) => {
      views[at] = view;
      draw();
    });
  }
  return { element: chart.element, draw };
}

/** @param {string} text @param {Json} [more] */
export const axis = (text, more) => ({ title: { text }, fixedrange: true, ...more });
