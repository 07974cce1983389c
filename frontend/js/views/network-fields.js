/** A network's and its training's settings, for a sidebar. */

import { h } from "../lib/dom.js";

/** @param {import("../lib/form.js").SpecForm} form @param {...HTMLElement} more to fold away too */
export function networkFields(form, ...more) {
  const usual = h(
    "div",
    { class: "fields" },
    form.control("model.hidden"),
    form.control("model.activation"),
    form.control("training.learning_rate"),
    form.control("training.epochs"),
  );
  const folded = h(
    "div",
    { class: "fields" },
    form.control("training.cost", { wide: true }),
    form.control("training.optimizer"),
    form.control("training.batch_size"),
    form.control("training.l1"),
    form.control("training.l2"),
    form.control("training.dropout"),
    form.control("training.patience", { empty: "Off" }),
    form.control("model.init"),
    form.control("seed"),
    form.control("data.train_size", { empty: "All" }),
    form.control("data.label_noise"),
    more,
  );
  return [usual, h("details", null, h("summary", null, "More settings"), folded)];
}
