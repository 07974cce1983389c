/** Choosing a form's `data`: a generator, a drawing, a built-in set or an uploaded table. */

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";
import { attempt } from "../lib/notices.js";
import { describe } from "../lib/schema.js";
import { button } from "../lib/widgets.js";
import { DrawingTools } from "./drawing-tools.js";
import { OtherData } from "./other-data.js";
import { listPoints } from "./points.js";
import { columnsOf, fits, isSketch } from "./sketch.js";
import { splitMenus } from "./split-columns.js";
import { SurfaceView } from "./surface.js";

/** @typedef {import("../lib/api.js").Json} Json */

const CLASS_PATTERNS = ["spiral", "circles", "xor", "moons", "blobs"];
const CURVES = ["sine", "step", "cubic"];
const REGRESSIONS = [...CURVES, "plane", "bumps"];
const MANY_CLASSES = ["spiral", "circles", "blobs"];

/** @param {Json} data @param {string[]} names */
const pick = (data, names) =>
  Object.fromEntries(
    Object.entries(data).filter(([name, value]) => names.includes(name) && value !== null),
  );

/** What the network must suit: its task and inputs, where the spec alone tells them. @param {Json} data */
function problemOf(data) {
  const drawn = isSketch(data) && data.task;
  if (drawn === "classification" || CLASS_PATTERNS.includes(data.source)) return "classes";
  return drawn || CURVES.includes(data.source) ? "curve" : null;
}

export class DataPicker {
  #form;
  #tools;
  /** The last drawing, so that a look at a generator does not lose it. @type {Json | null} */
  #drawing = null;
  /** The last generator's size and noise, which other data has no place for. @type {Json} */
  #amounts = {};
  /** @type {Map<string, HTMLElement>} */
  #tiles = new Map();

  /**
   * @param {import("../lib/form.js").SpecForm} form
   * @param {{surface?: SurfaceView, more?: HTMLElement[]}} [options] a surface of the page's to
   *   draw on, instead of the picker's own, and more controls for the folded part
   */
  constructor(form, { surface, more = [] } = {}) {
    this.#form = form;
    const pad = surface ?? new SurfaceView({}, "The drawing");
    this.#tools = new DrawingTools(form, pad);
    const other = new OtherData(
      (data) => this.#choose(data),
      () => form.refresh(),
    );
    const draw = button("Draw", () => this.#toggleDrawing(), {
      icon: "pencil",
      help: "Draw your own points, starting from the data that is shown.",
    });
    const restore = button("Back to your drawing", () => this.#draw(this.#drawing ?? {}), {
      icon: "undo",
      kind: "quiet small",
    });
    const choices = h(
      "div",
      { class: "data-choices" },
      this.#tileRow("Classification", CLASS_PATTERNS),
      this.#tileRow("Regression", REGRESSIONS),
      h("div", { class: "data-other" }, draw, other.element),
      other.target,
      restore,
      this.#tools.element,
      !surface && pad.element,
    );
    const refusal = form.bind("data", choices, () => {
      const data = this.#data;
      if (isSketch(data) && data.x.length) this.#drawing = data;
      for (const [source, tile] of this.#tiles) tile.ariaPressed = `${source === data.source}`;
      this.#tools.refresh();
      draw.ariaPressed = `${this.#tools.open}`;
      restore.hidden = !this.#drawing || isSketch(data);
      if (!surface) pad.element.hidden = !this.#tools.open;
      other.show(this.#tiles.has(data.source) || isSketch(data) ? null : data);
    });
    choices.append(refusal);
    const split = h(
      "div",
      { class: "fields split-menus" },
      splitMenus(form, () => other.table),
    );
    this.element = h(
      "div",
      { class: "stack data-picker" },
      choices,
      split,
      ...this.#settings(more),
    );
  }

  /** @returns {Json} */
  get #data() {
    return { source: this.#form.get("data.source"), ...this.#form.spec.data };
  }

  /** @param {string} label @param {string[]} sources */
  #tileRow(label, sources) {
    const tiles = sources.map((source) => {
      const thumbnail = new SurfaceView({ labelled: false }, nameOf(source));
      const samples = REGRESSIONS.includes(source) && !CURVES.includes(source) ? 1200 : 200;
      const data = { source, samples, noise: 0.02, test_fraction: 0 };
      attempt(async () => thumbnail.set({ points: await api.post("preview", { data }) }));
      const onclick = () => this.#choose({ source });
      const properties = { type: "button", class: "tile", "data-help": nameOf(source), onclick };
      const tile = h("button", properties, thumbnail.element);
      this.#tiles.set(source, tile);
      return tile;
    });
    const title = h("span", { class: "small muted" }, label);
    return h("div", { class: "tiles", role: "group", "aria-label": label }, title, tiles);
  }

  /** @param {HTMLElement[]} more */
  #settings(more) {
    const form = this.#form;
    const shares = [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5];
    /** @param {string} name @param {import("../lib/controls.js").ControlOptions} [options] */
    const control = (name, options) => form.control(`data.${name}`, options);
    const main = [
      control("samples", { steps: [20, 50, 100, 200, 300, 500, 750, 1000, 1500, 2000] }),
      control("noise", { steps: [...shares, 0.75, 1] }),
      control("classes", {
        steps: [2, 3, 4, 5, 6],
        when: () => MANY_CLASSES.includes(this.#data.source),
      }),
      control("test_fraction", { steps: [...shares, 0.6, 0.7, 0.8, 0.9] }),
    ];
    const folded = [
      control("turns", {
        steps: [0.5, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4],
        when: () => this.#data.source === "spiral",
      }),
      control("label_noise", { steps: shares }),
      control("validation_fraction", {
        steps: [null, ...shares.slice(1)],
        when: () => !form.get("folds"),
      }),
      control("train_size", { empty: "All" }),
      control("seed", { empty: "As the run" }),
      control("bins", { when: () => this.#data.source === "table" }),
      control("standardize"),
      control("stratify"),
      ...more,
    ];
    const summary = h("summary", null, "More data settings");
    return [
      h("div", { class: "data-settings" }, main),
      h("details", null, summary, h("div", { class: "data-settings" }, folded)),
    ];
  }

  /** Switch to other data, keeping the settings that still make sense. @param {Json} chosen */
  #choose(chosen) {
    const old = { ...this.#amounts, ...this.#data };
    this.#amounts = pick(old, ["samples", "noise"]);
    const alike = problemOf(chosen) !== null && problemOf(chosen) === problemOf(old);
    const kept = [
      ...["test_fraction", "validation_fraction", "label_noise", "seed", "samples", "noise"],
      ...(alike ? ["features", "standardize", "turns"] : []),
      ...(MANY_CLASSES.includes(chosen.source) ? ["classes"] : []),
    ].filter((name) => describe(`data.${name}`, { data: chosen }));
    const data = { ...pick(old, kept), ...chosen };
    this.#form.update(
      alike ? { data } : { data, "training.cost": undefined, "training.class_weight": undefined },
    );
  }

  /** @param {Json} drawing */
  #draw(drawing) {
    this.#tools.open = true;
    this.#choose({ source: "points", ...pick(drawing, ["task", "x", "y"]) });
  }

  async #toggleDrawing() {
    const data = this.#data;
    if (isSketch(data)) {
      this.#tools.open = !this.#tools.open;
      return this.#form.load(this.#form.spec);
    }
    const problem = problemOf(data);
    const pattern = {
      ...pick(data, ["source", "samples", "noise", "classes", "turns", "seed"]),
      test_fraction: 0,
    };
    const points =
      problem && (await api.post("preview", { data: pattern, seed: this.#form.get("seed") }));
    const dots = points ? listPoints(points).filter(fits) : [];
    if (this.#drawing) this.#tools.remember(this.#drawing);
    this.#draw({ task: problem === "curve" ? "regression" : "classification", ...columnsOf(dots) });
  }
}
