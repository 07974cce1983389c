/** The settings that a sweep varies, each with its values. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { textSized } from "../lib/text-sized.js";
import { button } from "../lib/widgets.js";
import { parseValues, writeValues } from "./axis-values.js";
import { axisTitle } from "./labels.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */

/** What the menu offers, each with values to start from. A spec may bring any other axis. @type {Json} */
export const SUGGESTED = {
  width: [1, 2, 4, 8, 16, 32, 64, 128],
  "data.label_noise": [0, 0.2],
  "data.train_size": [10, 20, 40],
  ridge: [0, 1],
  "training.l2": [0, 0.1, 1],
  "training.l1": [0, 0.01, 0.1],
  "training.learning_rate": [0.001, 0.01, 0.1],
  "training.batch_size": [8, 32, "full"],
  "training.dropout": [0, 0.1, 0.3],
  "training.optimizer": ["sgd", "momentum", "adam"],
  "model.hidden": [[16], [16, 16], [16, 16, 16]],
  "model.activation": ["tanh", "relu", "sigmoid"],
  "model.init": ["normalized", "he", "randn"],
};
const HELP = "Values with commas between them. 1..300 stands for every whole number from 1 to 300.";

/** Whether an axis means anything under a spec's method. @param {string} path @param {SpecForm} form */
export function suitsMethod(path, form) {
  const exact = form.get("method") === "random_features";
  if (path === "ridge") return exact || form.get("kernel_predictors").length > 0;
  return !exact || !path.startsWith("training.");
}

/** Set the axes, and let go of `along` if its axis has gone. @param {SpecForm} form @param {Json} axes @param {Json} [more] */
export function setAxes(form, axes, more = {}) {
  const along = form.get("along");
  form.update({ axes, along: along === "epochs" || along in axes ? along : null, ...more });
}

export class AxesEditor {
  #form;
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  #list = h("div", { class: "stack" });
  #menu = h("select", { "aria-label": "Vary another setting", onchange: () => this.#add() });

  /** @param {SpecForm} form */
  constructor(form) {
    this.#form = form;
    this.element = h("div", { class: "stack" }, this.#list, this.#menu);
    this.element.append(form.bind("axes", this.element, () => this.#refresh()));
  }

  /** @returns {Json} */
  get #axes() {
    return this.#form.get("axes");
  }

  #refresh() {
    const paths = Object.keys(this.#axes);
    const rows = paths.map((path) => this.#rows.get(path) ?? this.#newRow(path));
    const shown = [...this.#list.children];
    // Replacing rows that are already there would take the focus away.
    if (rows.length !== shown.length || rows.some((row, at) => row !== shown[at])) {
      fill(this.#list, rows);
    }
    this.#list.hidden = !rows.length;
    const offered = Object.keys(SUGGESTED)
      .filter((path) => !paths.includes(path) && suitsMethod(path, this.#form))
      .map((path) => h("option", { value: path }, axisTitle(path)));
    fill(this.#menu, h("option", { value: "" }, "Vary another setting…"), offered);
  }

  #add() {
    const path = this.#menu.value;
    if (!path) return;
    setAxes(this.#form, { ...this.#axes, [path]: SUGGESTED[path] });
    this.#rows.get(path)?.querySelector("textarea")?.focus();
  }

  /** @param {string} path */
  #newRow(path) {
    const form = this.#form;
    const title = axisTitle(path, form.spec);
    const input = h("textarea", { id: uniqueId(), rows: 1, spellcheck: false });
    const box = textSized(input);
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      input.blur(); // which tells of the change
      input.focus();
    });
    input.addEventListener("change", () => {
      try {
        setAxes(form, { ...this.#axes, [path]: parseValues(path, input.value) });
      } catch (error) {
        form.showRefusal(error);
      }
    });
    const drop = () => {
      const { [path]: _, ...others } = this.#axes;
      setAxes(form, others);
    };
    const row = h(
      "div",
      { class: "field axis", "data-help": HELP },
      h("label", { for: input.id }, title),
      button(`Stop varying ${title}`, drop, { icon: "close", iconOnly: true, kind: "quiet small" }),
      box.element,
    );
    const show = () => {
      if (Array.isArray(this.#axes[path])) input.value = writeValues(this.#axes[path]);
      box.resize();
    };
    row.append(form.bind(`axes.${path}`, row, show));
    this.#rows.set(path, row);
    return row;
  }
}
