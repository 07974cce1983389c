/** Panels that show a layer's own numbers. */

import { describeRow, keepRowPicked, nextRowButton, pickedRow } from "../../insight/example.js";
import { histogram } from "../../insight/histogram.js";
import { outerProduct } from "../../insight/inspector.js";
import { column, fixed, numberGrid, symbol } from "../../insight/maths.js";
import { watch } from "../../insight/watch.js";
import { fill, h, setText } from "../../lib/dom.js";
import { formatNumber, formatPercent } from "../../lib/format.js";
import { marker } from "../../views/points.js";
import { sideBySide } from "./lanes.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("./index.js").Panel} Panel */

/** @param {string} label */
const scroller = (label) =>
  h("div", { class: "table-scroll", tabindex: 0, role: "group", "aria-label": label });

/** @param {Json} layer @param {number} at */
function product({ weight, below, bias, z, a }, at) {
  const sign = (/** @type {string} */ text) => h("span", { class: "sign" }, text);
  return h(
    "div",
    { class: "product" },
    numberGrid(symbol("W", at + 1), weight),
    sign("×"),
    numberGrid(symbol("a", at), column(below)),
    sign("+"),
    numberGrid(symbol("b", at + 1), column(bias)),
    sign("="),
    numberGrid(symbol("z", at + 1), column(z)),
    sign("→"),
    numberGrid(symbol("a", at + 1), column(a)),
  );
}

/** Each layer as a matrix product, for the picked point. @type {Panel} */
export function forward({ stages: [stage] }) {
  const [row, layers] = [h("span", { class: "small number" }), scroller("Each layer's product")];
  /** @param {Json} view */
  const show = (view) => {
    const chance = formatPercent(view.layers.at(-1).a[0], 0);
    setText(
      row,
      `${describeRow(view.example, true)}. The output gives class 1 a chance of ${chance}.`,
    );
    fill(layers, view.layers.map(product));
  };
  keepRowPicked(stage);
  watch(stage, "views/inspection", show, { query: pickedRow(stage) });
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "row" }, row, nextRowButton(stage)),
    layers,
  );
}

/** The second layer's gradient, shaded by its signs. @type {Panel} */
export function signs(bench) {
  const grids = sideBySide(bench, ({ stage, label }, note) => {
    const box = scroller(`${label}: the gradient`);
    /** @param {Json} view */
    const show = ({ layers: [, layer] }) => {
      /** @type {number[][]} */
      const rows = layer.gradient;
      const mixed = rows.filter((row) => Math.min(...row) < 0 && Math.max(...row) > 0);
      setText(note, `${mixed.length} of ${rows.length} rows mix signs`);
      fill(box, h("div", { class: "outer-product" }, outerProduct(layer, 2, true)));
    };
    keepRowPicked(stage);
    watch(stage, "views/inspection", show, { query: pickedRow(stage) });
    return box;
  });
  return h("div", { class: "stack" }, grids, h("div", null, nextRowButton(bench.stages[0])));
}

/** The output layer's z and a at the picked place. @type {Panel} */
export const outputs = (bench, { place }) =>
  sideBySide(bench, ({ stage }, note) => {
    const body = h("tbody");
    /** @param {Json} view */
    const show = ({ z, a }) => {
      /** @param {number} share @param {number} at */
      const row = (share, at) => {
        const style = { "--share": share, "--colour": `var(--class-${at})` };
        return h(
          "tr",
          null,
          h("th", { scope: "row" }, h("span", { class: "legend" }, marker(at), at)),
          h("td", { class: "number" }, fixed(z[at], 2)),
          h("td", { class: "number" }, fixed(share, 2)),
          h("td", null, h("div", { class: "meter", style })),
        );
      };
      const total = a.reduce((/** @type {number} */ sum, /** @type {number} */ v) => sum + v);
      fill(note, "The outputs add up to ", h("strong", null, fixed(total, 2)));
      fill(body, a.map(row));
    };
    stage.on("frame", () => stage.pick || stage.setPick({ place, point: null }));
    const query = () => {
      const [x1, x2] = stage.pick?.place ?? place;
      return { x1, x2 };
    };
    watch(stage, "views/outputs", show, { query, everyMs: 120 });
    const head = [
      h("th", { scope: "col" }, "Class"),
      h("th", { scope: "col", class: "number" }, "Score z"),
      h("th", { scope: "col", class: "number" }, "Output a"),
      h("td"),
    ];
    return h("table", { class: "table shares" }, h("thead", null, h("tr", null, head)), body);
  });

/** The first layer's z on one scale for all runs, and its activations. @type {Panel} */
export const spread = (bench, { reach }) =>
  sideBySide(bench, ({ stage, label }) => {
    const box = h("div", { class: "spreads" });
    watch(stage, "views/health", ({ layers: [{ z, a, saturated }] }) => {
      fill(
        box,
        h("p", null, "Sums z: spread ", h("strong", null, formatNumber(z.spread, 2))),
        histogram(`${label}: z`, z, [-reach, reach]),
        h("p", null, "Activations: ", h("strong", null, formatPercent(saturated, 0)), " saturated"),
        histogram(`${label}: activations`, a),
      );
    });
    return box;
  });
