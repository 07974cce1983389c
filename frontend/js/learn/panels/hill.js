/** Each cost against the margin, with the training points where they stand on it. */

import { watch } from "../../insight/watch.js";
import { Chart } from "../../lib/chart.js";
import { setText } from "../../lib/dom.js";
import { formatNumber } from "../../lib/format.js";
import { token } from "../../lib/theme.js";
import { axis, sideBySide } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */

/** @param {Json} view @param {string} colour */
function figure({ curve, rows }, colour) {
  const dots = {
    x: rows.margin,
    y: rows.cost,
    customdata: rows.slope,
    mode: "markers",
    marker: { color: token(colour), size: 9, opacity: 0.55 },
    hovertemplate: "Cost %{y:.3g}, slope %{customdata:.2g}<extra></extra>",
  };
  const line = { color: token("muted"), width: 1.5 };
  const range = [curve.margin[0], curve.margin.at(-1)];
  const top = Math.max(...curve.cost);
  return {
    data: [{ x: curve.margin, y: curve.cost, mode: "lines", line, hoverinfo: "skip" }, dots],
    layout: {
      showlegend: false,
      xaxis: axis("← wrong     signed z     right →", {
        range,
        zeroline: true,
        zerolinecolor: token("line-strong"),
      }),
      yaxis: axis("Cost", { range: [-0.04 * top, 1.08 * top] }),
    },
  };
}

/** @type {import("./index.js").Panel} */
export const hill = (bench) =>
  sideBySide(bench, ({ stage, label, colour }, note) => {
    const chart = new Chart(`${label}: one example's cost against its z`);
    watch(stage, "views/cost-hill", (view) => {
      /** @type {number[]} */
      const slopes = view.rows.slope;
      const mean = slopes.reduce((sum, slope) => sum + Math.abs(slope), 0) / slopes.length;
      setText(note, `Mean slope ${formatNumber(mean, 2)}`);
      chart.draw(() => figure(view, colour));
    });
    return chart.element;
  });
