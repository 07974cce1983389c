/** One point's forward and backward pass, in numbers. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount, formatNumber, plural } from "../lib/format.js";
import { describeRow, keepRowPicked, nextRowButton, pickedRow } from "./example.js";
import { column, math, numberGrid, symbol } from "./maths.js";
import { watch } from "./watch.js";

/** @typedef {import("../lib/api.js").Json} Json */

// The weights are listed too, as long as they leave room for their gradient.
const MOST_WEIGHT_COLUMNS = 3;
const SCALED = "on standardised data";

/** The gradient under the activations that made it, beside its δ. @param {Json} layer @param {number} number @param {boolean} [bySign] */
export function outerProduct({ shape, below, delta, gradient }, number, bySign = false) {
  const [units, inputs] = shape;
  return [
    numberGrid(["(", symbol("a", number - 1), ")", h("sup", null, "T")], [below], {
      shape: [1, inputs],
      bySign,
    }),
    numberGrid(symbol("δ", number), column(delta), { shape: [units, 1], bySign }),
    numberGrid(["∂C/∂", symbol("W", number)], gradient, { shape, bySign }),
  ];
}

/** @param {Json} layer @param {number} number @param {boolean} isOutput @param {boolean} withWeights */
function layerBlock(layer, number, isOutput, withWeights) {
  const { shape, equations, check } = layer;
  /** @param {string} letter @param {number[]} values */
  const vector = (letter, values) =>
    numberGrid(symbol(letter, number), column(values), { shape: [shape[0], 1] });
  const forward = [
    ...(withWeights ? [numberGrid(symbol("W", number), layer.weight, { shape })] : []),
    ...(withWeights ? [vector("b", layer.bias)] : []),
    vector("z", layer.z),
    vector("a", layer.a),
  ];
  const cut = layer.z.length < shape[0] || layer.below.length < shape[1];
  const shown = `${plural(layer.z.length, "unit")} and ${plural(layer.below.length, "input")}`;
  return h(
    "section",
    { class: "pass" },
    h(
      "div",
      { class: "pass-equations" },
      h("h3", null, isOutput ? "Output layer" : `Layer ${number}`),
      Object.values(equations).map((equation) => math(equation)),
      h(
        "p",
        { class: "small muted number" },
        h("span", null, `Largest gradient: ${formatNumber(check.backpropagation)}`),
        h("span", null, `By nudging its weight: ${formatNumber(check.finite_difference)}`),
        cut && h("span", null, `Showing ${shown}`),
      ),
    ),
    h(
      "div",
      { class: "outer-product", style: { "--before": forward.length } },
      outerProduct(layer, number).toSpliced(1, 0, ...forward),
    ),
  );
}

/** @param {import("../playground/stage.js").Stage} stage @param {AbortSignal} [signal] */
export function inspector(stage, signal) {
  const [row, cost] = [h("strong"), h("span", { class: "row" })];
  const layers = h("div", {
    class: "passes",
    tabindex: 0,
    role: "group",
    "aria-label": "Each layer's numbers",
  });
  /** @param {Json} view */
  const show = (view) => {
    const narrow = view.layers.every((/** @type {Json} */ l) => l.shape[1] <= MOST_WEIGHT_COLUMNS);
    setText(row, describeRow(view.example, Boolean(stage.run.points?.classes)));
    fill(cost, math(view.cost_equation), `= ${formatNumber(view.cost)}`);
    const target = view.y.map((/** @type {number} */ y) => formatNumber(y).replace(/\.0+$/, ""));
    cost.append(h("span", { class: "muted" }, `with y = ${target.join(", ")}`));
    cost.append(h("span", { class: "muted" }, `at epoch ${formatCount(view.epoch)}`));
    if (stage.run.job?.spec.data.standardize) cost.append(h("span", { class: "muted" }, SCALED));
    fill(
      layers,
      view.layers.map((/** @type {Json} */ layer, /** @type {number} */ at) =>
        layerBlock(layer, at + 1, at + 1 === view.layers.length, narrow),
      ),
    );
  };
  keepRowPicked(stage, signal);
  watch(stage, "views/inspection", show, { query: pickedRow(stage), everyMs: 250, signal });
  const next = nextRowButton(stage);
  next.dataset.help = "Or click any point of the data.";
  return h(
    "div",
    { class: "inspector" },
    h("div", { class: "inspected number" }, h("div", { class: "row" }, row, next), cost),
    layers,
  );
}
