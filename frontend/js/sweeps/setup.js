/** The settings that stay the same in every cell of a sweep. */

import { h, setText } from "../lib/dom.js";
import { nameOf, plural } from "../lib/format.js";
import { DataPicker } from "../views/data-picker.js";
import { valueText } from "./labels.js";

/** @typedef {import("../lib/form.js").SpecForm} SpecForm */
/** @typedef {import("../lib/controls.js").ControlOptions} ControlOptions */

/** A card that folds down to its title and a gist. @param {SpecForm} form @param {"data" | "model" | "training"} section @param {...HTMLElement} content */
function part(form, section, ...content) {
  const gist = h("span", { class: "small muted" });
  const body = h("div", { class: "stack" }, content);
  body.append(form.bind(section, body, () => setText(gist, gistOf(form)[section])));
  return h(
    "details",
    { class: "card setup-part" },
    h("summary", null, nameOf(section), gist),
    body,
  );
}

/** @param {SpecForm} form */
function gistOf(form) {
  const [rows, depth] = [form.get("data.train_size"), form.get("model.hidden").length];
  const source = form.get("data.source") === "points" ? "Drawn" : nameOf(form.get("data.source"));
  const noise = "data.label_noise" in form.get("axes") ? 0 : form.get("data.label_noise");
  const noisy = noise && `${valueText("data.label_noise", noise)} label noise`;
  return {
    data: [source, rows && plural(rows, "row"), noisy].filter(Boolean).join(", "),
    model: depth ? `${plural(depth, "layer")}, ${nameOf(form.get("model.activation"))}` : "Linear",
    training: `${nameOf(form.get("training.optimizer"))}, ${plural(form.get("training.epochs"), "epoch")}`,
  };
}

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
    form,
    "training",
    fields([
      ...["optimizer", "learning_rate", "batch_size", "epochs", "l1", "l2", "dropout"].map((name) =>
        fixed(`training.${name}`),
      ),
      fixed("training.patience", { empty: "Off" }),
      fixed("training.class_weight", { empty: "None" }),
      fixed("training.cost", { wide: true }),
      fixed("training.relative_rate", { wide: true }),
    ]),
  );
  const data = part(form, "data", new DataPicker(form).element);
  form.bind("method", training, () => {
    training.hidden = form.get("method") === "random_features";
  });
  return [data, part(form, "model", model, ...moreModel), training];
}

/** @param {SpecForm} form @param {...HTMLElement} more */
export const repeats = (form, ...more) =>
  h("div", { class: "fields" }, form.control("trials"), more, form.control("seed"));
