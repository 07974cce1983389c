/** The controls above the diagram's columns: the number of layers, their units and activations. */

import { fill, h } from "../../lib/dom.js";
import { nameOf, plural } from "../../lib/format.js";
import { describe } from "../../lib/schema.js";
import { textSized } from "../../lib/text-sized.js";
import { button } from "../../lib/widgets.js";

/** @typedef {import("../../lib/form.js").SpecForm} SpecForm */
/** @typedef {{units: number, activation?: string | null}} Layer */

const HIDDEN = "model.hidden";
const MOST_LAYERS = 12;
const WIDTHS = [
  ...Array.from({ length: 16 }, (_, i) => i + 1),
  24,
  32,
  48,
  64,
  96,
  128,
  192,
  256,
  384,
  512,
];

/** @param {SpecForm} form @returns {Layer[]} */
const layersOf = (form) =>
  form
    .get(HIDDEN)
    .map((/** @type {any} */ layer) => (typeof layer === "object" ? layer : { units: layer }));

/** A layer with no settings of its own is written as a plain count. @param {SpecForm} form @param {Layer[]} layers */
function setLayers(form, layers) {
  const plain = (/** @type {Layer} */ layer) =>
    Object.entries(layer).every(([name, value]) => name === "units" || !value);
  form.set(
    HIDDEN,
    layers.map((layer) => (plain(layer) ? layer.units : layer)),
  );
}

/** @param {string} label @param {"plus" | "minus"} icon @param {() => void} action */
const nudge = (label, icon, action) =>
  button(label, action, { icon, iconOnly: true, kind: "quiet small" });

/** @param {SpecForm} form @param {number} index */
function layerHead(form, index) {
  const name = `layer ${index + 1}`;
  const layer = () => layersOf(form)[index];
  /** @param {Partial<Layer>} settings */
  const change = (settings) =>
    setLayers(form, layersOf(form).with(index, { ...layer(), ...settings }));
  const fewer = nudge(`Fewer units in ${name}`, "minus", () => {
    const units = WIDTHS.findLast((width) => width < layer().units);
    if (units) change({ units });
    else setLayers(form, layersOf(form).toSpliced(index, 1));
  });
  const more = nudge(`More units in ${name}`, "plus", () =>
    change({ units: WIDTHS.find((width) => width > layer().units) }),
  );
  const units = h("input", {
    type: "text",
    inputmode: "numeric",
    "aria-label": `Units in ${name}`,
  });
  units.dataset.help = describe(`${HIDDEN}.0.units`)?.help;
  units.addEventListener("change", () => change({ units: Number(units.value) || 0 }));
  const options = describe("model.activation")?.choices.map((value) =>
    h("option", { value }, nameOf(value)),
  );
  const activation = h("select", { "aria-label": `Activation of ${name}` }, options);
  activation.dataset.help = describe(`${HIDDEN}.0.activation`)?.help;
  activation.addEventListener("change", () =>
    change({
      activation: activation.value === form.get("model.activation") ? null : activation.value,
    }),
  );
  const menu = textSized(activation);
  const refresh = () => {
    if (units.defaultValue !== `${layer().units}` || document.activeElement !== units) {
      units.value = units.defaultValue = `${layer().units}`;
    }
    activation.value = layer().activation ?? form.get("model.activation");
    menu.resize();
    more.disabled = layer().units >= Math.max(...WIDTHS);
  };
  const element = h(
    "div",
    { class: "layer-head" },
    h("div", { class: "stepper" }, fewer, units, more),
    menu.element,
  );
  return { element, refresh };
}

/** @param {SpecForm} form @param {HTMLElement} network is told the number of columns */
export function layerHeads(form, network) {
  const count = h("span", { class: "small" });
  const remove = nudge("Remove a layer", "minus", () =>
    setLayers(form, layersOf(form).slice(0, -1)),
  );
  const add = nudge("Add a layer", "plus", () =>
    setLayers(form, [...layersOf(form), layersOf(form).at(-1) ?? { units: 4 }]),
  );
  const depth = h(
    "div",
    { class: "stepper", "data-help": describe(HIDDEN)?.help },
    remove,
    count,
    add,
  );
  const [inputs, output] = ["Inputs", "Output"].map((title) =>
    h("div", { class: "layer-head" }, h("strong", null, title)),
  );
  const help =
    "Orange weights and outputs are positive, and blue ones negative. A thicker edge is a larger weight.";
  output.append(
    h(
      "div",
      { class: "legend", "data-help": help },
      h("span", null, "−", h("span", { class: "ramp" }), "+"),
    ),
  );
  const element = h("div", { class: "layer-heads" }, inputs, output);
  /** @type {ReturnType<typeof layerHead>[]} */
  let heads = [];
  const refusal = form.bind(HIDDEN, element, () => {
    const { length } = layersOf(form);
    if (length !== heads.length) {
      heads = Array.from({ length }, (_, index) => layerHead(form, index));
      fill(
        element,
        inputs,
        heads.map((head) => head.element),
        output,
      );
    }
    for (const head of heads) head.refresh();
    network.style.setProperty("--columns", `${length + 2}`);
    count.textContent = plural(length, "hidden layer");
    remove.disabled = !length;
    add.disabled = length >= MOST_LAYERS;
  });
  return { element: h("div", null, element, refusal), depth };
}
