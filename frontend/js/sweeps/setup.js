/** The settings that stay the same in every cell of a sweep. */

import { h } from "../lib/dom.js";
import { DataPicker } from "../views/data-picker.js";

/** @typedef {import("../lib/form.js").SpecForm} SpecForm */
/** @typedef {import("../lib/controls.js").ControlOptions} ControlOptions */

/** A card that folds. @param {string} title @param {...HTMLElement} content */
const part = (title, ...content) =>
  h(
    "details",
    { class: "card setup-part" },
    h("summary", null, title),
    h("div", { class: "stack" }, content),
  );

/** The Data, Model and Training cards. @param {SpecForm} form @param {HTMLElement[]} [moreModel] */
export function setupCards(form, moreModel = []) {
  /** An axis overrides a setting, so its control steps aside. @param {string} path @param {ControlOptions} [options] */
  const fixed = (path, options) =>
    form.control(path, { ...options, when: () => !(path in form.get("axes")) });
  /** @param {HTMLElement[]} controls */
  const fields = (controls) => h("div", { class: "fields" }, controls);

  const help = "Units in each hidden layer. When the width is varied, only their ratios count.";
  const model = fields([
    fixed("model.hidden", { help }),
    fixed("model.activation"),
    fixed("model.init"),
    fixed("model.parameterization"),
    fixed("model.input_norm", { wide: true }),
  ]);
  const training = part(
    "Training",
    fields([
      ...["optimizer", "learning_rate", "batch_size", "epochs", "l1", "l2", "dropout"].map((name) =>
        fixed(`training.${name}`),
      ),
      fixed("training.patience", { empty: "Off" }),
      fixed("training.cost", { wide: true }),
      fixed("training.relative_rate", { wide: true }),
    ]),
  );
  const data = part("Data", new DataPicker(form).element);
  form.bind("method", training, () => {
    training.hidden = form.get("method") === "random_features";
  });
  return [data, part("Model", model, ...moreModel), training];
}

/** @param {SpecForm} form */
export const repeats = (form) =>
  h("div", { class: "fields" }, form.control("trials"), form.control("seed"));
