/** A network's and its training's settings, for a sidebar. */

import { h } from "../lib/dom.js";

/** @typedef {import("../lib/controls.js").ControlOptions} ControlOptions */

const PATIENCES = [
  [null, "Off"],
  ...[5, 10, 25, 50, 100].map((count) => [count, `${count} epochs`]),
];

/**
 * @param {import("../lib/form.js").SpecForm} form
 * @param {(path: string) => ControlOptions} [optionsOf] for the model's and the training's controls
 * @param {...HTMLElement} more to fold away too
 */
export function networkFields(form, optionsOf, ...more) {
  /** @param {string} path @param {ControlOptions} [options] */
  const control = (path, options) => form.control(path, { ...options, ...optionsOf?.(path) });
  const usual = h(
    "div",
    { class: "fields" },
    control("model.hidden"),
    control("model.activation"),
    control("training.learning_rate"),
    control("training.epochs"),
  );
  const folded = h(
    "div",
    { class: "fields" },
    control("training.cost", { wide: true }),
    control("training.optimizer"),
    control("training.batch_size"),
    control("training.l1"),
    control("training.l2"),
    control("training.dropout"),
    // An empty box could not tell Off from Auto.
    control("training.patience", optionsOf ? { choices: PATIENCES } : { empty: "Off" }),
    control("model.init"),
    form.control("seed"),
    form.control("data.train_size", { empty: "All" }),
    form.control("data.label_noise"),
    more,
  );
  return [usual, h("details", null, h("summary", null, "More settings"), folded)];
}
