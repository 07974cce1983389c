/** How a run's kept model does on each class. */

import { Chart, plotText } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { token } from "../lib/theme.js";
import { classTable, scoreTable } from "./scores.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json} result */
function rocFigure({ roc, classes, headline }) {
  const axis = { range: [-0.02, 1.02], tickformat: ".0%", fixedrange: true };
  const curve = {
    x: roc.false_positive_rate,
    y: roc.true_positive_rate,
    mode: "lines",
    line: { color: token(headline.part), width: 2 },
    hovertemplate: "Finds %{y:.1%}, with %{x:.1%} false positives<extra></extra>",
  };
  const guessing = { color: token("muted"), width: 1, dash: "dot" };
  const layout = {
    xaxis: { ...axis, title: { text: "False positive rate" } },
    yaxis: { ...axis, title: { text: `Recall of ${plotText(classes[1])}` } },
    shapes: [{ type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: guessing }],
  };
  return { data: [curve], layout };
}

/**
 * The scores, each class's, and for two classes the ROC curve. Each hides until there is a result.
 * @param {import("../lib/train-run.js").TrainRun} run one that is judged
 * @param {(title: string, content: HTMLElement) => HTMLElement} titled
 */
export function classViews(run, titled) {
  const [tables, chart] = [h("div", { class: "score-tables" }), new Chart("ROC curve")];
  const [scores, roc] = [titled("Scores", tables), titled("ROC curve", chart.element)];
  const show = () => {
    const { result } = run;
    scores.hidden = !result?.per_class;
    roc.hidden = !result?.roc;
    if (result?.per_class) fill(tables, scoreTable(result), classTable(result));
    if (result?.roc) chart.draw(() => rocFigure(result));
  };
  for (const event of ["result", "reset"]) run.on(event, show);
  show();
  return { scores, roc };
}
