/** The form, and how a set-up from another page becomes a comparison. */

import { h, uniqueId } from "../lib/dom.js";
import { attempt } from "../lib/notices.js";
import { describe } from "../lib/schema.js";
import { reproducible, trainingAt } from "../playground/setup.js";
import { DataPicker } from "../views/data-picker.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_CARRIED_UNITS = 160;
const CARRIED_TRIALS = 3;

/** A run's own width with larger ones, or with smaller ones if it is wide already. @param {(number | Json)[]} hidden */
function widthsAround(hidden) {
  const units = hidden.map((layer) => (typeof layer === "number" ? layer : layer.units));
  if (!units.length) return [1];
  const [own, widest] = [Math.min(...units), Math.max(...units)];
  const factors = [1, 4, 16, 64].filter((factor) => factor * widest <= MOST_CARRIED_UNITS);
  if (factors.length > 1) return factors.map((factor) => factor * own);
  return [...new Set([16, 4, 1].map((divisor) => Math.ceil(own / divisor)))];
}

/** A training run keeps its network and its latest training settings. @param {Json} spec @returns {Json} */
export function comparisonSpec(spec) {
  if (spec.kind === "ntk") return reproducible(spec);
  const { seed, data = { source: "spiral" } } = spec;
  if (!spec.model && !spec.training) return { kind: "ntk", seed, data };
  // What such a spec leaves out is a training run's default, which is not a comparison's.
  const model = { ...describe("model")?.default, ...spec.model };
  // The kernel's prediction has no place for these two.
  const {
    refit: _refit,
    class_weight: _weights,
    ...latest
  } = trainingAt({ changes: [], ...spec }, Infinity);
  const training = { ...describe("training")?.default, ...latest };
  const widths = widthsAround(model.hidden);
  return { kind: "ntk", seed, data, model, training, widths, trials: CARRIED_TRIALS };
}

/** @param {import("../lib/form.js").SpecForm} form @param {Json[]} presets @param {(spec: Json) => unknown} choose */
function presetMenu(form, presets, choose) {
  const select = h(
    "select",
    { id: uniqueId(), onchange: () => attempt(() => choose(presets[Number(select.value)].spec)) },
    h("option", { value: -1, hidden: true }, "Your own set-up"),
    presets.map(({ title }, index) => h("option", { value: index }, title)),
  );
  const about = h("p", { class: "small muted" });
  const label = h("label", { for: select.id }, "Preset");
  const element = h("div", { class: "field" }, label, select, about);
  form.bind("preset", element, () => {
    const shown = JSON.stringify(form.spec);
    const index = presets.findIndex(({ spec }) => JSON.stringify(spec) === shown);
    select.value = `${index}`;
    about.textContent = presets[index]?.description ?? "";
  });
  return element;
}

/** @param {import("../lib/form.js").SpecForm} form @param {Json[]} presets @param {(spec: Json) => unknown} choose */
export function setupPanel(form, presets, choose) {
  const control = form.control.bind(form);
  const scaled = () => form.get("model.parameterization") === "ntk";
  /** @param {...HTMLElement} controls */
  const fields = (...controls) => h("div", { class: "fields" }, controls);
  const hiddenHelp =
    "A number for each hidden layer. Only their ratios count: each width scales them.";
  return [
    presetMenu(form, presets, choose),
    h("h2", null, "Data"),
    new DataPicker(form).element,
    h("h2", null, "Networks"),
    fields(
      control("widths", { wide: true }),
      control("model.hidden", { label: "Layer ratios", help: hiddenHelp }),
      control("model.activation"),
      control("trials"),
      control("training.epochs"),
      control("training.learning_rate"),
      control("ridge"),
      control("training.relative_rate", { label: "Rate in units of n/λmax", wide: true }),
    ),
    h(
      "details",
      null,
      h("summary", null, "More network settings"),
      fields(
        control("model.parameterization"),
        control("model.init", { when: () => !scaled() }),
        control("model.weight_std", { when: scaled }),
        control("model.bias_std", { when: scaled }),
        control("training.cost", { empty: "Quadratic" }),
        ...["optimizer", "batch_size", "l1", "l2", "dropout"].map((name) =>
          control(`training.${name}`),
        ),
        control("training.patience", { empty: "Off" }),
        control("training.dtype"),
        control("seed"),
        control("model.input_norm", { wide: true }),
      ),
    ),
  ];
}
