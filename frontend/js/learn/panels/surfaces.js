/** Panels that draw the networks' fits over the data. */

import { watch } from "../../insight/watch.js";
import { fill, h, setText } from "../../lib/dom.js";
import { formatNumber } from "../../lib/format.js";
import { mainScore } from "../../playground/main-score.js";
import { epochScores } from "../../views/scores.js";
import { SurfaceView } from "../../views/surface.js";
import { key, sideBySide } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("./index.js").Panel} Panel */

/** @param {{label: string, text: string}} score */
const inWords = ({ label, text }) => `${label} ${text}`;

/** With `pick`, a click chooses a "point" or any "place". @type {Panel} */
export const surface = (bench, { pick, cost = false, train = false }) =>
  sideBySide(bench, ({ stage, label }, note) => {
    const view = new SurfaceView({ showTest: false }, `${label || "The network"}: its output`);
    const fit = h("p", { class: "small muted number" });
    const score = () => {
      if (!stage.frame) return;
      const { metrics } = stage.frame;
      setText(
        note,
        cost ? `Cost ${formatNumber(metrics.train_cost)}` : inWords(mainScore(metrics)),
      );
      setText(fit, inWords(epochScores(metrics)[0]));
    };
    stage.on("frame", () => view.set({ points: stage.run.points, surface: stage.frame?.surface }));
    stage.on("readout", score);
    const parts = train ? [view.element, fit] : view.element;
    if (!pick) return parts;
    view.element.classList.add("pickable");
    view.onPick(({ place, point }) =>
      stage.setPick(
        point && pick === "point" ? { place: point.place, point } : { place, point: null },
      ),
    );
    stage.on("pick", () => view.set({ mark: stage.pick?.place ?? null }));
    return parts;
  });

/** Every run's curve over the same points. @type {Panel} */
export function fits(bench) {
  const view = new SurfaceView({}, "Each run's fit to the points");
  bench.onChange(() => {
    const curves = bench.lanes.flatMap(({ stage: { frame }, colour }) =>
      frame ? { values: frame.surface.values, colour } : [],
    );
    if (curves.length) view.set({ points: bench.runs[0].points, curves });
  });
  return view.element;
}

/** A run's whole network among the thinned ones that dropout trains. @type {Panel} */
export const ensemble = (bench) =>
  sideBySide(bench, ({ stage, label, colour }) => {
    const view = new SurfaceView({ showTest: false }, `${label}: its fit to the points`);
    const scores = h("div", { class: "ensemble-scores number" });
    /** @param {Json} found */
    const show = ({ members, average, whole, mse, count }) => {
      const thinned = Boolean(stage.run.job?.spec.training.dropout);
      const crowd = members.map((/** @type {number[]} */ values) => {
        return { values, colour: "line-strong", width: 1 };
      });
      const own = { values: whole, colour };
      const mean = { values: average, colour: "text", dash: [2, 5] };
      view.set({ points: stage.run.points, curves: thinned ? [...crowd, own, mean] : [own] });
      /** @param {string} name @param {string} tone @param {number} error */
      const score = (name, tone, error) =>
        h("p", { class: "total" }, key(name, tone), h("strong", null, formatNumber(error)));
      fill(
        scores,
        h("p", { class: "total muted" }, "Mean squared error on the test points"),
        score("The whole network", colour, mse.whole),
        thinned && score(`The average of ${count} thinned ones`, "text", mse.average),
        thinned && score("A typical thinned one", "line-strong", mse.members),
      );
    };
    watch(stage, "views/ensemble", show, { everyMs: 150 });
    return [view.element, scores];
  });
