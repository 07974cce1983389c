/** The card of cost and accuracy curves, pinned runs and the confusion matrix. */

import { fill, h, setText } from "../lib/dom.js";
import { formatNumber, formatPercent, nameOf } from "../lib/format.js";
import { button, tabs } from "../lib/widgets.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { CostChart } from "../views/cost-chart.js";
import { lineKey } from "./pins.js";

const [COST, SCORE, CONFUSION] = [0, 1, 2];

/** @param {import("./stage.js").Stage} stage @param {import("./pins.js").Pins} pins */
export function scoresPanel(stage, pins) {
  const { run } = stage;
  const chart = new CostChart({ compact: true }, "Scores by epoch").follow(run);
  const confusion = new ConfusionMatrix();
  const figures = ["train", "validation", "test"].map((part) => {
    const value = h("strong");
    return {
      part,
      value,
      element: h("span", { hidden: true }, lineKey(part), nameOf(part), value),
    };
  });
  const key = h(
    "div",
    { class: "legend scores" },
    figures.map(({ element }) => element),
  );
  const panels = [
    h("div", { class: "score-panel" }, key, chart.element),
    h("div", { class: "score-panel" }),
    confusion.element,
  ];
  const titles = ["Cost", "Accuracy", "Confusion"];
  let tab = COST;
  const bar = tabs(
    "Scores",
    titles.map((title, index) => ({ title, panel: panels[index] })),
    (index) => {
      tab = index;
      if (tab !== CONFUSION) fill(panels[tab], key, chart.element);
      chart.set({ metric: tab === SCORE ? "score" : "cost" });
      refresh();
    },
  );

  const refresh = () => {
    const { frame } = stage;
    for (const part of panels) part.classList.toggle("vacant", !run.job);
    if (!frame || !run.points) return;
    const { classes, bounds } = run.points;
    setText(bar.buttons[SCORE], classes ? "Accuracy" : "MSE");
    // Without a surface, the output card already shows the matrix.
    bar.buttons[CONFUSION].hidden = !classes || !bounds;
    if (tab === CONFUSION && bar.buttons[CONFUSION].hidden) bar.select(COST);
    if (tab === CONFUSION) confusion.show(frame.confusion, classes);
    for (const { part, value, element } of figures) {
      const name = tab === COST ? "cost" : classes ? "accuracy" : "mse";
      const score = frame.metrics[`${part}_${name}`];
      element.hidden = score === undefined;
      setText(value, name === "accuracy" ? formatPercent(score) : formatNumber(score));
    }
  };
  const showCurves = () =>
    chart.set({
      cursor: stage.rewound === null ? null : stage.epoch,
      others: pins.all.filter(({ id }) => id !== run.job?.id),
    });
  stage.on("readout", refresh);
  stage.on("readout", showCurves);
  pins.addEventListener("change", showCurves);

  const log = button(
    "Log",
    () => {
      log.ariaPressed = `${log.ariaPressed !== "true"}`;
      chart.set({ log: log.ariaPressed === "true" });
    },
    { kind: "quiet small", help: "A logarithmic scale for cost and error." },
  );
  log.ariaPressed = "false";
  const pin = button("Pin", () => pins.pinCurrent(), {
    icon: "pin",
    iconOnly: true,
    kind: "quiet small",
    help: "Pin this run's curves, to compare later runs with.",
  });
  pin.disabled = true;
  for (const event of ["history", "reset"]) {
    run.on(event, () => {
      pin.disabled = !run.epoch;
    });
  }
  return { chart, children: [h("div", { class: "tab-bar" }, bar.element, log, pin), ...panels] };
}
