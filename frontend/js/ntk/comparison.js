/** What the page is looking at: a job's data, one of its widths, and a moment of the training. */

import { api } from "../lib/api.js";
import { showError } from "../lib/notices.js";
import { describe } from "../lib/schema.js";
import { asPoints, dotsOf, isSketch } from "../views/sketch.js";

/** @typedef {import("../lib/api.js").Json} Json */

// Linear outputs overshoot their targets of 0 and 1, as a probability cannot.
const SCORE_WINDOW = [-0.4, 1.4];

/** Its events are "picture" (the data, the width or the result changed), "moment" and "pick". */
export class Comparison {
  /** @type {Json | null} */
  points = null;
  /** The shown width's first trial. @type {Json | null} */
  picture = null;
  /** The place whose kernel with all others is shown. @type {number[] | null} */
  picked = null;
  /** The snapshot asked for. One past a picture's last stands for that last. */
  #moment = Infinity;
  /** @type {Map<number, Promise<Json>>} */
  #pictures = new Map();
  /** @type {number | null} */
  #chosenWidth = null;
  #events = new EventTarget();
  #pointsTurn = 0;

  /** @param {import("../lib/study-run.js").StudyRun} run */
  constructor(run) {
    this.run = run;
    run.on("reset", () => this.#reset());
    run.on("result", () => this.#load().catch(showError));
  }

  /** @param {"picture" | "moment" | "pick"} type @param {() => void} listener */
  on(type, listener) {
    this.#events.addEventListener(type, listener);
  }

  /** The widths whose first trial has finished, narrowest first. @returns {number[]} */
  get widths() {
    const firsts = this.run.cells.filter(({ trial }) => trial === 0);
    return firsts.map(({ width }) => width).sort((a, b) => a - b);
  }

  /** Until the user chooses, the narrowest, where the three fits differ most. */
  get width() {
    return this.#chosenWidth ?? this.widths.at(0);
  }

  /** @param {number} width */
  chooseWidth(width) {
    this.#chosenWidth = width;
    this.#load().catch(showError);
  }

  /** @returns {number} */
  get lastMoment() {
    return (this.picture?.steps.length ?? 1) - 1;
  }

  get moment() {
    return Math.min(this.#moment, this.lastMoment);
  }

  /** @param {number} moment */
  chooseMoment(moment) {
    this.#moment = moment < this.lastMoment ? moment : Infinity;
    this.#events.dispatchEvent(new Event("moment"));
  }

  /** @param {number[] | null} place in the data's units */
  pick(place) {
    this.picked = this.picture && place;
    this.#events.dispatchEvent(new Event("pick"));
  }

  /** Show the data of a set-up that has not run yet, if it is generated or drawn. @param {Json} spec */
  preview(spec) {
    const { seed, data = describe("data", spec)?.default } = spec;
    if (describe("data.samples", spec))
      return this.#showPoints(api.post("preview", { data, seed }));
    const drawn = data && isSketch(data);
    return this.#showPoints(drawn ? asPoints(dotsOf(data), data.task === "regression") : null);
  }

  /** @param {Promise<Json> | Json | null} request */
  async #showPoints(request) {
    const turn = ++this.#pointsTurn;
    const points = await request;
    if (turn !== this.#pointsTurn) return;
    const scores = points?.classes && points.input_names.length === 1;
    this.points = scores ? { ...points, bounds: { ...points.bounds, y: SCORE_WINDOW } } : points;
    this.#announce();
  }

  #reset() {
    this.#pictures = new Map();
    this.picture = this.#chosenWidth = null;
    this.#moment = Infinity;
    this.pick(null);
    if (this.run.job?.spec.kind === "ntk") {
      this.points = null;
      this.#showPoints(api.get(this.run.path("comparison/points"))).catch(showError);
    }
    this.#announce();
  }

  async #load() {
    const [width, pictures] = [this.width, this.#pictures];
    if (width === undefined) return this.#announce();
    const request = pictures.get(width) ?? api.get(this.run.path("comparison"), { width });
    pictures.set(width, request);
    request.catch(() => pictures.delete(width));
    const picture = await request;
    if (pictures !== this.#pictures || width !== this.width) return;
    this.picture = picture;
    this.#announce();
  }

  #announce() {
    for (const type of ["picture", "moment"]) this.#events.dispatchEvent(new Event(type));
  }
}
