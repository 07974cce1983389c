/** Menus that name one finished cell of a sweep: a value on each axis, and a trial. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { axisTitle, valueText } from "./labels.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {string} label @param {HTMLSelectElement} menu */
const field = (label, menu) =>
  h("div", { class: "field" }, h("label", { for: menu.id }, label), menu);

export class CellChooser {
  element = h("div", { class: "fields" });
  #sweep;
  /** Most significant first, as in a cell's index: the trial, then the axes. @type {HTMLSelectElement[]} */
  #menus = [];

  /** @param {import("../lib/study-run.js").StudyRun} sweep @param {(index: number) => void} onChoose */
  constructor(sweep, onChoose) {
    this.#sweep = sweep;
    sweep.on("reset", () => this.#build());
    this.element.addEventListener("change", () =>
      onChoose(this.#menus.reduce((index, menu) => index * menu.length + menu.selectedIndex, 0)),
    );
  }

  #build() {
    const { axes = {}, trials = 0, folds } = this.#sweep.job?.spec ?? {};
    /** @type {[string, string[]][]} */
    const choices = Object.keys(axes).map((path) => [
      axisTitle(path),
      axes[path].map((/** @type {unknown} */ value) => valueText(path, value)),
    ]);
    const repeats = Array.from({ length: trials * (folds ?? 1) }, (_, at) => this.#repeatName(at));
    choices.unshift(["Trial", repeats]);
    const option = (/** @type {string} */ text) => h("option", null, text);
    this.#menus = choices.map(([, texts]) => h("select", { id: uniqueId() }, texts.map(option)));
    const [trial, ...others] = choices.map(([label], at) => field(label, this.#menus[at]));
    fill(this.element, others, trial);
  }

  /** With folds, a cell's `trial` counts each fold of each trial. @param {number} trial */
  #repeatName(trial) {
    const folds = this.#sweep.job?.spec.folds;
    return folds ? `${Math.floor(trial / folds) + 1}, fold ${(trial % folds) + 1}` : `${trial + 1}`;
  }

  /** The finished trials of the settings that a cell has. @param {number} index @returns {Json[]} */
  trialsOf(index) {
    const points = this.#menus.slice(1).reduce((count, menu) => count * menu.length, 1);
    return this.#sweep.cells.filter((cell) => cell.index % points === index % points);
  }

  /** @param {number} index */
  show(index) {
    let rest = index;
    for (const menu of this.#menus.toReversed()) {
      menu.selectedIndex = rest % menu.length;
      rest = Math.floor(rest / menu.length);
    }
    const statuses = new Map(this.trialsOf(index).map(({ trial, status }) => [trial, status]));
    for (const option of this.#menus[0].options) {
      const diverged = statuses.get(option.index) === "diverged";
      option.text = `${this.#repeatName(option.index)}${diverged ? ", diverged" : ""}`;
    }
  }
}
