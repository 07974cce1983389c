/** Data with one or two inputs, over what a network makes of it. */

import { inputName } from "../lib/format.js";
import { token } from "../lib/theme.js";
import { Axes } from "./axes.js";
import { CanvasView, newContext } from "./canvas-view.js";
import { listPoints, paintPoints, targetRange } from "./points.js";
import { curvesOf, paintCurve } from "./surface-curves.js";
import { paintPlane } from "./surface-plane.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("./points.js").Point} Point */
/**
 * @typedef {object} Scene
 * @property {Json | null} points as the server gives them
 * @property {Json | null} surface a frame's; without a `range`, its values are plain numbers
 * @property {boolean} discrete class regions instead of shades
 * @property {boolean} showTest
 * @property {boolean} labelled with tick labels
 * @property {number[] | null} range what the two ends of the colour scale stand for
 * @property {boolean} signed shade the surface from negative to positive, whatever the classes
 * @property {import("./surface-curves.js").Curve[]} curves more curves, for one input
 * @property {number[] | null} mark a place to ring, in the data's units
 * @property {Json | null} sketch points being drawn, shown instead of `points`
 */

const REACH = 14;
const LAYER_PARTS = ["points", "sketch", "showTest", "labelled"];

export class SurfaceView extends CanvasView {
  /** @type {Scene} */
  scene = {
    points: null,
    surface: null,
    discrete: false,
    showTest: true,
    labelled: true,
    range: null,
    signed: false,
    curves: [],
    mark: null,
    sketch: null,
  };
  /** @type {Point[]} */
  #list = [];
  #targets = [0, 1];
  /** The points and labels, which seldom change. @type {HTMLCanvasElement | null} */
  #layer = null;

  /** @param {Partial<Scene>} [scene] @param {string} [label] */
  constructor(scene = {}, label = "The network's output over the data") {
    super(label, "surface");
    this.set(scene);
  }

  /** Change any parts of the scene. @param {Partial<Scene>} changes */
  set(changes) {
    /** @type {[Json, Json]} */
    const [before, after] = [this.scene, { ...this.scene, ...changes }];
    this.scene = /** @type {Scene} */ (after);
    if (LAYER_PARTS.some((part) => before[part] !== after[part])) {
      const all = this.#data ? listPoints(this.#data) : [];
      this.#list = all.filter(({ part }) => this.scene.showTest || part === "train");
      this.#targets = targetRange(all);
      this.#layer = null;
    }
    this.redraw();
  }

  /** Keep showing a run's points and newest surface. @param {import("../lib/train-run.js").TrainRun} run */
  follow(run) {
    const show = () =>
      this.set({ points: run.points, surface: (run.keptFrame ?? run.frame)?.surface ?? null });
    for (const event of ["points", "frame", "result"]) run.on(event, show);
    return this;
  }

  get #data() {
    return this.scene.sketch ?? this.scene.points;
  }

  /** @param {number} [width] @param {number} [height] */
  axes(width = this.width, height = this.height) {
    const bounds = this.#data?.bounds ?? this.scene.surface?.bounds;
    return new Axes(bounds ?? { x: [-6, 6], y: [-6, 6] }, width, height, this.scene.labelled);
  }

  /** @param {(pick: {place: number[], point: Point | null}) => void} listener given a click's place and the point there */
  onPick(listener) {
    this.canvas.addEventListener("click", (event) => {
      const [axes, [left, top]] = [this.axes(), this.pointer(event)];
      const distances = this.#list.map(({ place: [x, y] }) =>
        Math.hypot(axes.x(x) - left, axes.y(y) - top),
      );
      const point = this.#list[distances.indexOf(Math.min(REACH, ...distances))] ?? null;
      if (!this.scene.sketch) listener({ place: axes.valueAt([left, top]), point });
    });
  }

  /** @override */
  invalidate() {
    this.#layer = null;
    super.invalidate();
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    const axes = this.axes();
    if (!this.#layer || !this.#data) {
      const layer = newContext(this.width, this.height, devicePixelRatio);
      this.#paintData(layer, axes);
      this.#layer = layer.canvas;
    }
    this.#paintFit(context, axes, "plane");
    context.drawImage(this.#layer, 0, 0, this.width, this.height);
    this.#paintFit(context, axes, "curves");
    if (!this.scene.mark) return;
    context.beginPath();
    context.arc(axes.x(this.scene.mark[0]), axes.y(this.scene.mark[1]), 8, 0, 2 * Math.PI);
    context.lineWidth = 2;
    context.strokeStyle = token("text");
    context.stroke();
  }

  /** Paint the scene on another canvas, to save it. @param {CanvasRenderingContext2D} context @param {number} side */
  paintCopy(context, side) {
    const axes = this.axes(side, side);
    this.#paintFit(context, axes, "plane");
    this.#paintData(context, axes);
    this.#paintFit(context, axes, "curves");
  }

  /** A plane goes under the points, and curves over them. @param {CanvasRenderingContext2D} context @param {Axes} axes @param {"plane" | "curves"} pass */
  #paintFit(context, axes, pass) {
    const { points, surface, discrete, signed } = this.scene;
    const classes = signed ? null : (points?.classes ?? null);
    const plane = surface?.shape.length === 3;
    const curves = surface && !plane ? curvesOf(surface, classes) : [];
    context.save();
    axes.clip(context, pass === "plane");
    if (pass === "curves") {
      for (const curve of [...this.scene.curves, ...curves]) paintCurve(context, axes, curve);
    } else if (surface && plane) {
      const range = this.scene.range ?? (points && !classes ? this.#targets : [0, 1]);
      paintPlane(context, axes, surface, { classes, range, discrete });
    }
    context.restore();
  }

  /** @param {CanvasRenderingContext2D} context @param {Axes} axes */
  #paintData(context, axes) {
    const { classes = null, input_names = [], target_names = [] } = this.#data ?? {};
    context.save();
    axes.clip(context, false);
    paintPoints(context, axes, this.#list, { classes, range: this.#targets });
    context.restore();
    const names = [input_names[0], input_names[1] ?? target_names[0]];
    if (!this.scene.labelled) return;
    axes.label(
      context,
      names.map((name) => inputName(name ?? "")),
    );
  }
}
