/** Charts over the epochs, and of the weights. */

import { api } from "../../lib/api.js";
import { attempt } from "../../lib/notices.js";
import { token } from "../../lib/theme.js";
import { CostChart } from "../../views/cost-chart.js";
import { axis, sharedChart } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("./index.js").Panel} Panel */

const SMALLEST_WEIGHT = 1e-4;

/** One curve for each run. @type {Panel} */
export function curves(bench, { part = "train", metric = "cost", log = false }) {
  const chart = new CostChart({ metric, log }, "Each run's curve by epoch");
  bench.onChange(() => {
    const others = bench.lanes.map(({ stage, label, colour }) => {
      const { epochs, columns } = stage.run.history;
      // The chart gives another run's training curve the solid line and the plain name.
      const renamed = Object.entries(columns)
        .filter(([name]) => name.startsWith(part))
        .map(([name, values]) => [name.replace(part, "train"), values]);
      return { label, colour, history: { epochs, columns: Object.fromEntries(renamed) } };
    });
    chart.set({ others, cursor: bench.rewound });
  });
  return chart.element;
}

/** One run's curves, with a line at the epoch whose weights are kept. @type {Panel} */
export function stopping({ runs: [run] }) {
  const chart = new CostChart().follow(run);
  const mark = async () => {
    const result = run.job?.status === "done" ? await api.get(run.path("result")) : null;
    chart.set({ cursor: result?.kept_epoch ?? null });
  };
  run.on("job", () => attempt(mark));
  return chart.element;
}

/** @type {Panel} */
export const weights = (bench) =>
  sharedChart(bench, "The size of every weight", "weights", (runs) => ({
    data: runs.map(({ view, label, colour }) => {
      const all = view.layers.flatMap((/** @type {Json} */ layer) => layer.weight.flat());
      const sizes = Float64Array.from(all, (w) => Math.max(Math.abs(w), SMALLEST_WEIGHT));
      return {
        x0: 1,
        y: [...sizes.sort().reverse()],
        name: label,
        mode: "lines",
        line: { color: token(colour), width: 2 },
        hovertemplate: "Number %{x}: %{y:.2g}<extra></extra>",
      };
    }),
    layout: {
      xaxis: axis("Rank, largest first", { type: "log", dtick: 1, tickformat: "d" }),
      yaxis: axis("Size |w|", { type: "log", range: [-4.1, 1.2], dtick: 1, tickformat: "~g" }),
    },
  })).element;
