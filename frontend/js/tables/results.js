/** What the Tables page shows of a run. */

import { fill, h } from "../lib/dom.js";
import { formatCount, nameOf } from "../lib/format.js";
import { networkOf } from "../runs/describe.js";
import { classViews } from "../views/class-views.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { CostChart } from "../views/cost-chart.js";
import { legendOf } from "../views/legend.js";
import { PredictedChart } from "../views/predicted-chart.js";
import { runBar } from "../views/run-bar.js";
import { SurfaceView } from "../views/surface.js";
import { filePrediction, predictionForm } from "./predict.js";

/** @param {string} title @param {...import("../lib/dom.js").Child} content */
const view = (title, ...content) => h("div", { class: "stack" }, h("h3", null, title), ...content);

/** @param {import("../lib/api.js").Json} spec a job's */
function describeModel({ model, training }) {
  const { optimizer, learning_rate, batch_size, dropout, l1, l2, class_weight } = training;
  const penalties = Object.entries({ dropout, L1: l1, L2: l2 }).filter(([, value]) => value);
  return `Model: ${[
    networkOf(model),
    `${nameOf(optimizer)} at ${learning_rate}`,
    batch_size === "full" ? "one batch" : `batches of ${batch_size}`,
    ...penalties.map(([name, value]) => `${name} ${value}`),
    ...(class_weight ? [`${class_weight} class weights`] : []),
  ].join(", ")}.`;
}

/** @param {import("../lib/train-run.js").TrainRun} run @param {import("./workspace.js").Workspace} workspace */
export function resultPanel(run, workspace) {
  const [confusion, predicted] = [new ConfusionMatrix(), new PredictedChart()];
  const legend = h("div", { class: "legend" });
  const notes = h("p", { class: "small muted run-notes" });
  const surfaceView = view("Fit", new SurfaceView().follow(run).element, legend);
  const confusionView = view("Predicted against true", confusion.element);
  const predictedView = view("Predicted against true", predicted.element);
  const judged = classViews(run, view);
  const waiting = h("p", { class: "empty" }, "Choose the column to predict, and press Train.");
  const results = h(
    "div",
    { class: "stack" },
    runBar(run),
    notes,
    h(
      "div",
      { class: "columns" },
      judged.scores,
      surfaceView,
      predictedView,
      confusionView,
      judged.roc,
      view("Cost", new CostChart({ log: true }).follow(run).markKept(run).element),
    ),
    filePrediction(run),
    predictionForm(run, workspace),
  );

  function showFit() {
    const [{ points }, frame] = [run, run.keptFrame ?? run.frame];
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
    // The file's own notes stand above already.
    const own = points?.notes.filter(
      (/** @type {string} */ note) => !workspace.table?.notes.includes(note),
    );
    notes.textContent =
      points && run.job ? [`Rows: ${split}.`, ...own, describeModel(run.job.spec)].join(" ") : "";
    showFit();
  }

  for (const event of ["reset", "points"]) run.on(event, showData);
  workspace.addEventListener("open", showData);
  for (const event of ["frame", "result"]) run.on(event, showFit);
  showData();
  return h("div", null, waiting, results);
}
