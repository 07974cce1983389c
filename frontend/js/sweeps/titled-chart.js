/** A chart whose points open their models, under a title and its download buttons. */

import { Chart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { attempt } from "../lib/notices.js";

/**
 * A point's `customdata` starts with a cell's index (a point's number is its first trial's), and an epoch or null.
 * @param {string} title
 * @param {import("./model-view.js").ModelView} model
 * @param {"h2" | "h3"} [level]
 */
export function titledChart(title, model, level = "h3") {
  const chart = new Chart(title);
  chart.onClick(
    ({ customdata: opens }) => opens && attempt(() => model.openNear(opens[0], opens[1])),
  );
  const buttons = h("div", { class: "push" }, chart.downloadButtons());
  const head = h("div", { class: "card-head" }, h(level, null, title), buttons);
  return { chart, head, element: h("div", null, head, chart.element) };
}
