/** The output card: the surface or, with more than two inputs, how well the rows are predicted. */

import { fill, h } from "../lib/dom.js";
import { checkbox, segmented } from "../lib/widgets.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { legendOf } from "../views/legend.js";
import { PredictedChart } from "../views/predicted-chart.js";
import { SurfaceView } from "../views/surface.js";

/** @typedef {"continuous" | "discrete" | "both"} Mode */

export class OutputPanel {
  /** The one to draw on. */
  surface = new SurfaceView();
  #regions = new SurfaceView({ discrete: true }, "The class that the network gives each place");
  #surfaces = h("div", { class: "surfaces" }, this.surface.element, this.#regions.element);
  #confusion = new ConfusionMatrix();
  #predicted = new PredictedChart();
  #other = h("div", { class: "other-output", hidden: true });
  #legend = h("div", { class: "legend" });
  /** @type {Mode} */
  #mode = "continuous";
  #modes = segmented(
    "How the output is shown",
    /** @type {[Mode, string][]} */ ([
      ["continuous", "Continuous"],
      ["discrete", "Discrete"],
      ["both", "Both"],
    ]),
    this.#mode,
    (mode) => {
      this.#mode = mode;
      this.#arrange();
    },
  );
  #testPoints = checkbox("Test points", true, (showTest) => this.#set({ showTest }));
  /** @type {import("../lib/api.js").Json | null} */
  #points = null;

  /** @param {import("./stage.js").Stage} stage */
  constructor(stage) {
    this.#modes.element.classList.add("push");
    this.#testPoints.classList.add("push");
    this.#testPoints.dataset.help = "Show the held-out points, which are hollow.";
    this.children = [
      h("div", { class: "card-head" }, h("h2", null, "Output"), this.#modes.element),
      this.#surfaces,
      this.#other,
      h("div", { class: "row" }, this.#legend, this.#testPoints),
    ];
    for (const view of [this.surface, this.#regions]) view.onPick((pick) => stage.setPick(pick));
    stage.on("pick", () =>
      this.#set({ mark: stage.pick?.point?.place ?? stage.pick?.place ?? null }),
    );
    stage.on("frame", () => this.#show(stage.run.points, stage.frame));
    stage.run.on("reset", () => stage.run.job || this.#show(null, null));
    this.#arrange();
  }

  /** The surfaces that are on show. */
  get views() {
    return this.#surfaces.hidden
      ? []
      : [this.surface, this.#regions].filter(({ element }) => !element.hidden);
  }

  /** @param {Partial<import("../views/surface.js").Scene>} scene */
  #set(scene) {
    this.surface.set(scene);
    this.#regions.set(scene);
  }

  /** @param {import("../lib/api.js").Json | null} points @param {import("../lib/api.js").Json | null} frame */
  #show(points, frame) {
    if (points !== this.#points) {
      this.#points = points;
      this.#arrange();
    }
    this.#set({ points, surface: frame?.surface ?? null });
    if (!points || !frame || points.bounds) return;
    if (points.classes) this.#confusion.show(frame.confusion, points.classes);
    else this.#predicted.show(points, frame.predicted);
  }

  #arrange() {
    const points = this.#points;
    const drawable = !points || points.bounds !== null;
    const hasRegions = Boolean(points?.classes) && points?.input_names.length === 2;
    const mode = hasRegions ? this.#mode : "continuous";
    this.#modes.element.hidden = !hasRegions;
    this.#surfaces.hidden = this.#testPoints.hidden = !drawable;
    this.#surfaces.classList.toggle("both", mode === "both");
    this.#regions.element.hidden = mode !== "both";
    this.surface.set({ discrete: mode === "discrete" });
    this.#other.hidden = drawable;
    fill(this.#other, !drawable && (points.classes ? this.#confusion : this.#predicted).element);
    fill(this.#legend, points && drawable ? legendOf(points) : []);
  }
}
