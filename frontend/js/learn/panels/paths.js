/** A small network as a graph, and one weight's derivative added up over its paths. */

import { keepRowPicked, pickedRow } from "../../insight/example.js";
import { watch } from "../../insight/watch.js";
import { fill, h } from "../../lib/dom.js";
import { formatNumber } from "../../lib/format.js";
import { token } from "../../lib/theme.js";
import { CanvasView } from "../../views/canvas-view.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {[layer: number, unit: number]} Node */

const RADIUS = 13;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** A path's nodes, from the weight to the cost. @param {Json} path @returns {Node[]} */
const nodesOf = ({ units }) => [0, ...units, 0].map((unit, layer) => [layer, unit]);

class Graph extends CanvasView {
  /** @type {Json | null} */
  view = null;
  traced = 0;

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    if (!this.view) return;
    /** @type {Json[]} */
    const paths = this.view.paths;
    // The weight reaches only one unit of the first layer.
    const sizes = [1, 1, ...this.view.sizes.slice(2), 1];
    const traced = paths[this.traced] ?? paths[0];
    /** @param {Node} node @returns {[number, number]} */
    const at = ([layer, unit]) => [
      RADIUS + 2 + (layer * (this.width - 2 * RADIUS - 4)) / (sizes.length - 1),
      (this.height * (unit + 0.5)) / sizes[layer],
    ];
    for (const path of [...paths, traced]) {
      const chosen = path === traced;
      context.beginPath();
      for (const node of nodesOf(path)) context.lineTo(...at(node));
      context.strokeStyle = token(chosen ? "accent" : "line-strong");
      context.lineWidth = chosen ? 2.5 : 1.5;
      context.stroke();
    }
    context.textAlign = "center";
    context.textBaseline = "middle";
    const route = nodesOf(traced);
    for (const [layer, size] of sizes.entries()) {
      const name = layer ? (layer < sizes.length - 1 ? `z${SUPERSCRIPTS[layer]}` : "C") : "w";
      for (let unit = 0; unit < size; unit++) {
        paintNode(context, at([layer, unit]), name, route[layer][1] === unit);
      }
    }
    for (const [edge, rate] of traced.factors.entries()) {
      const [[x0, y0], [x1, y1]] = [at(route[edge]), at(route[edge + 1])];
      paintRate(context, [(x0 + x1) / 2, (y0 + y1) / 2], formatNumber(rate));
    }
  }
}

/** @param {CanvasRenderingContext2D} context @param {[number, number]} place @param {string} name @param {boolean} lit */
function paintNode(context, place, name, lit) {
  context.beginPath();
  context.arc(...place, RADIUS, 0, 2 * Math.PI);
  context.fillStyle = token(lit ? "accent-soft" : "card");
  context.strokeStyle = token(lit ? "accent" : "line-strong");
  context.lineWidth = 1.5;
  context.fill();
  context.stroke();
  context.font = `italic 12px ${token("font")}`;
  context.fillStyle = token(lit ? "text" : "muted");
  context.fillText(name, ...place);
}

/** @param {CanvasRenderingContext2D} context @param {number[]} place @param {string} text */
function paintRate(context, [x, y], text) {
  context.font = `600 11px ${token("font")}`;
  const width = context.measureText(text).width + 6;
  context.fillStyle = token("card");
  context.fillRect(x - width / 2, y - 8, width, 16);
  context.fillStyle = token("accent");
  context.fillText(text, x, y);
}

/** @param {string} label @param {number} value */
const total = (label, value) =>
  h("p", { class: "total" }, label, h("strong", null, formatNumber(value)));

/** @type {import("./index.js").Panel} */
export function paths({ stages: [stage] }) {
  const graph = new Graph("The paths from one weight, through the units, to the cost", "graph");
  const [rows, totals] = [h("div"), h("div")];
  /** @param {number} index */
  const trace = (index) => {
    graph.traced = index;
    graph.redraw();
    for (const [at, row] of [...rows.children].entries()) row.ariaPressed = `${at === index}`;
  };
  /** @param {Json} _path @param {number} at */
  const newRow = (_path, at) =>
    h("button", { type: "button", onclick: () => trace(at), onpointerenter: () => trace(at) });
  /** @param {Json} view */
  const show = (view) => {
    graph.view = view;
    if (rows.children.length !== view.paths.length) fill(rows, view.paths.map(newRow));
    for (const [at, { factors, product }] of view.paths.entries()) {
      const rates = factors.map((/** @type {number} */ rate) => formatNumber(rate)).join(" × ");
      fill(rows.children[at], rates, h("span", null, formatNumber(product)));
    }
    fill(
      totals,
      total("Sum over the paths", view.sum),
      total("Backpropagation", view.backpropagation),
      total(`Finite difference, h = ${view.nudge}`, view.finite_difference),
    );
    trace(graph.traced < view.paths.length ? graph.traced : 0);
  };
  keepRowPicked(stage);
  watch(stage, "views/paths", show, { query: pickedRow(stage) });
  return h("div", { class: "paths number" }, graph.element, rows, totals);
}
