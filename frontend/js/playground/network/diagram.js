/** The network's picture: units as heatmaps, weights as edges, and wide layers as matrices. */

import { formatCount } from "../../lib/format.js";
import { token } from "../../lib/theme.js";
import { CanvasView } from "../../views/canvas-view.js";
import { classTokens } from "../../views/colours.js";
import { paintMatrix } from "../../views/matrix.js";
import { layOut, matrixBox, middleOf } from "./layout.js";
import { paintUnit } from "./unit-picture.js";

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {import("./layout.js").Column} Column */
/** @typedef {CanvasRenderingContext2D} Context */

// A weight of this size has about three quarters of the strongest edge's width.
const STRONG_WEIGHT = 2;

export class Diagram extends CanvasView {
  /** @type {Column[]} */
  columns = [];
  /** The unit or weight to pick out. @type {import("./layout.js").Target | null} */
  target = null;
  /** @type {Json | null} */
  frame = null;
  /** @type {{offered: number, used: number[]} | null} */
  #features = null;
  /** @type {string[] | null} */
  #classColours = null;
  #shape = "";
  #onLayout;

  /** @param {() => void} onLayout called when the squares have moved */
  constructor(onLayout) {
    super("The network: each unit's output, and the weights between them", "diagram");
    this.#onLayout = onLayout;
  }

  /** @param {Json | null} frame @param {{offered: number, used: number[]} | null} features @param {unknown[] | null} classes */
  show(frame, features, classes) {
    this.frame = frame;
    this.#features = features;
    this.#classColours = classes && classTokens(classes);
    this.redraw();
  }

  /** Lay out afresh at the next paint, because the names have changed. */
  forgetLayout() {
    this.#shape = "";
  }

  /** @param {Context} context @param {number} column @param {number} unit @param {import("./layout.js").Box} box */
  paintUnit(context, column, unit, box) {
    const classes = column === this.columns.length - 1 ? this.#classColours : null;
    paintUnit(context, this.frame?.units?.[column], unit, box, classes);
  }

  /** @override @param {Context} context */
  paint(context) {
    /** @type {Json[]} */
    const weights = this.frame?.weights ?? [];
    const sizes = weights.flatMap(({ shape }, layer) =>
      layer ? [shape[0]] : [shape[1], shape[0]],
    );
    const shape = JSON.stringify([sizes, this.#features, this.width, this.height]);
    if (shape !== this.#shape) {
      this.#shape = shape;
      this.columns = layOut(sizes, this.#features, this.width, this.height);
      this.#onLayout();
    }
    context.font = `11px ${token("font")}`;
    context.textAlign = "center";
    for (const [layer, values] of weights.entries()) {
      const [from, to] = this.columns.slice(layer);
      if (from.nodes && to.nodes) this.#paintEdges(context, layer + 1, from.nodes, to.nodes);
      else paintWeightMatrix(context, values, matrixBox(from, to));
    }
    for (const [column, { nodes, box }] of this.columns.entries()) {
      if (!nodes) paintBar(context, box);
      for (const [unit, node] of nodes?.entries() ?? [])
        this.paintUnit(context, column, unit, node);
    }
  }

  /** @param {Context} context @param {number} column @param {import("./layout.js").Box[]} starts @param {import("./layout.js").Box[]} ends */
  #paintEdges(context, column, starts, ends) {
    const weight = this.frame?.weights[column - 1].weight;
    const { target } = this;
    const [left, right] = [starts[0].x + starts[0].width, ends[0].x];
    const third = (right - left) / 3;
    const widest = Math.min(3.5, 17 / Math.sqrt(starts.length * ends.length));
    for (const [unit, end] of ends.entries()) {
      for (const [input, start] of starts.entries()) {
        const value = weight[unit * starts.length + input];
        const strength = Math.tanh(Math.abs(value) / STRONG_WEIGHT);
        const leadsIn =
          target?.column === column && target.unit === unit && (target.input ?? input) === input;
        const leadsOut =
          target?.column === column - 1 && target.unit === input && target.input === undefined;
        const opacity = 0.1 + 0.7 * strength;
        context.globalAlpha = leadsIn || leadsOut ? 1 : target ? opacity / 4 : opacity;
        context.lineWidth = 0.6 + widest * strength;
        context.strokeStyle = token(value < 0 ? "negative" : "positive");
        const [y0, y1] = [middleOf(start), middleOf(end)];
        context.beginPath();
        context.moveTo(left, y0);
        context.bezierCurveTo(left + third, y0, right - third, y1, right, y1);
        context.stroke();
      }
    }
    context.globalAlpha = 1;
  }
}

/** @param {Context} context @param {Json} layer a frame's weights @param {import("./layout.js").Box} box */
function paintWeightMatrix(context, { weight, shape, step }, box) {
  const [rows, columns] = [0, 1].map((axis) => Math.ceil(shape[axis] / step[axis]));
  // Against the largest weight, most of a large matrix would be too pale to read.
  let squares = 0;
  for (const value of weight) squares += value * value;
  const limit = 2 * Math.sqrt(squares / weight.length);
  paintMatrix(context, { values: weight, rows, columns, limit }, box);
  context.lineWidth = 1;
  context.strokeStyle = token("line-strong");
  context.strokeRect(box.x, box.y, box.width, box.height);
  context.fillStyle = token("muted");
  context.fillText(
    shape.map(formatCount).join(" × "),
    box.x + box.width / 2,
    box.y + box.height + 14,
  );
}

/** A layer with too many units to draw one by one. @param {Context} context @param {import("./layout.js").Box} box */
function paintBar(context, { x, y, width, height }) {
  context.fillStyle = token("line-strong");
  for (let top = y; top < y + height; top += 5) context.fillRect(x, Math.round(top), width, 3);
}
