/** A line's cost over its weight and bias, and each run's steps across it. */

import { api } from "../../lib/api.js";
import { attempt } from "../../lib/notices.js";
import { token, translucent } from "../../lib/theme.js";
import { axis, sharedChart } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */

/** Heights are roots of the cost above the minimum, which spaces the rings evenly. @param {Json} surface */
function ground({ weight, bias, cost, minimum }) {
  const height = (/** @type {number} */ value) => Math.sqrt(Math.max(value - minimum.cost, 0));
  const contours = {
    type: "contour",
    x: weight,
    y: bias,
    z: cost.map((/** @type {number[]} */ row) => row.map(height)),
    text: cost,
    colorscale: [
      [0, token("card")],
      [1, token("line")],
    ],
    ncontours: 18,
    line: { color: translucent("muted", 0.35), width: 0.7 },
    showscale: false,
    hovertemplate: "w %{x:.2f}, b %{y:.2f}: cost %{text:.3g}<extra></extra>",
  };
  const marker = { symbol: "x-thin", size: 9, line: { color: token("text"), width: 2 } };
  const lowest = { x: [minimum.weight], y: [minimum.bias], mode: "markers", marker };
  return [contours, { ...lowest, name: "Minimum", zorder: 1, legendrank: 2000, hoverinfo: "skip" }];
}

/** @type {import("./index.js").Panel} */
export function landscape(bench) {
  /** @type {Json | null} */
  let surface = null;
  const chart = sharedChart(bench, "Paths over the cost surface", "views/descent-path", (runs) => {
    // The run with the most steps goes underneath.
    const paths = runs.toReversed().map(({ view, label, colour }, order) => ({
      x: view.weight,
      y: view.bias,
      name: label,
      mode: "lines+markers",
      line: { color: token(colour), width: 1 + 0.4 * order },
      marker: { size: 3 + 1.5 * order },
      legendrank: runs.length - order,
      hoverinfo: "skip",
    }));
    const [xs, ys] = [surface?.weight, surface?.bias].map((at) => at && [at[0], at.at(-1)]);
    const plain = { showgrid: false, constrain: "domain" };
    return {
      data: [...(surface ? ground(surface) : []), ...paths],
      layout: {
        xaxis: axis("Weight w", { ...plain, range: xs }),
        yaxis: axis("Bias b", { ...plain, range: ys, scaleanchor: "x" }),
      },
    };
  });
  const [run] = bench.runs;
  const survey = async () => {
    surface = await api.get(run.path("views/cost-surface"));
    chart.draw();
  };
  run.on("points", () => attempt(survey));
  return chart.element;
}
