/** What the Tables page shows of a run. */

import { fill, h } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { CostChart } from "../views/cost-chart.js";
import { legendOf } from "../views/legend.js";
import { PredictedChart } from "../views/predicted-chart.js";
import { runBar } from "../views/run-bar.js";
import { SurfaceView } from "../views/surface.js";
import { predictionForm } from "./predict.js";

/** @param {string} title @param {...import("../lib/dom.js").Child} content */
const view = (title, ...content) => h("div", { class: "stack" }, h("h3", null, title), ...content);

/** @param {import("../lib/train-run.js").TrainRun} run @param {import("./workspace.js").Workspace} workspace */
export function resultPanel(run, workspace) {
  const [confusion, predicted] = [new ConfusionMatrix(), new PredictedChart()];
  const legend = h("div", { class: "legend" });
  const notes = h("p", { class: "small muted run-notes" });
  const surfaceView = view("Fit", new SurfaceView().follow(run).element, legend);
  const confusionView = view("Predicted against true", confusion.element);
  const predictedView = view("Predicted against true", predicted.element);
  const waiting = h("p", { class: "empty" }, "Choose the column to predict, and press Train.");
  const results = h(
    "div",
    { class: "stack" },
    runBar(run),
    notes,
    h(
      "div",
      { class: "columns" },
      surfaceView,
      predictedView,
      confusionView,
      view("Cost", new CostChart({ log: true }).follow(run).element),
    ),
    predictionForm(run, workspace),
  );

  function showFit() {
    const { frame, points } = run;
    waiting.hidden = Boolean(run.job);
    results.hidden = !run.job;
    surfaceView.hidden = !points?.bounds;
    confusionView.hidden = !points?.classes || Boolean(points.bounds);
    predictedView.hidden = !points || Boolean(points.classes || points.bounds);
    if (!frame || !points) return;
    if (points.classes) confusion.show(frame.confusion, points.classes);
    if (frame.predicted) predicted.show(points, frame.predicted);
  }

  function showData() {
    const { points } = run;
    fill(legend, points ? legendOf(points) : []);
    const sizes = Object.entries(points?.sizes ?? {}).filter(([, size]) => size);
    const split = sizes.map(([part, size]) => `${formatCount(size)} ${part}`).join(", ");
    const scaled = points && !points.classes && run.job?.spec.data.standardize;
    const units = scaled
      ? ["MSE is of the standardised target: guessing its mean gives about 1."]
      : [];
    // The file's own notes stand above already.
    const own = points?.notes.filter(
      (/** @type {string} */ note) => !workspace.table?.notes.includes(note),
    );
    notes.textContent = points ? [`Rows: ${split}.`, ...own, ...units].join(" ") : "";
    showFit();
  }

  for (const event of ["reset", "points"]) run.on(event, showData);
  workspace.addEventListener("open", showData);
  run.on("frame", showFit);
  showData();
  return h("div", null, waiting, results);
}
