/** A sweep's result, and the same cells seen over their epochs. */

import { api } from "../lib/api.js";
import { showError } from "../lib/notices.js";
import { oneAtATime } from "../lib/timing.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_ROWS = 64;

export class Slices {
  /** Which of the result's curves is followed over its epochs. */
  curve = 0;
  /** A summary along epochs for each of that curve's points, in the curve's order. @type {Json | null} */
  overEpochs = null;
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {import("../lib/study-run.js").StudyRun} run */
  constructor(run) {
    this.run = run;
    run.on("reset", () => {
      this.curve = 0;
      this.overEpochs = null;
      this.#tell();
    });
    run.on("result", () => {
      this.#tell();
      this.#fetch();
    });
  }

  /** The result, once it has a cell. */
  get result() {
    return this.run.result?.summaries && this.run.cells.length ? this.run.result : null;
  }

  /** Whether the cells have epochs that the result's own curves do not show. */
  get hasEpochs() {
    return this.run.job?.spec.method === "descent" && this.result?.along !== "epochs";
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {number} curve */
  choose(curve) {
    this.curve = curve;
    this.#fetch();
  }

  #tell() {
    for (const listener of this.#listeners) listener();
  }

  #fetch = oneAtATime(async () => {
    const [id, result] = [this.run.job?.id, this.result];
    if (!result || !this.hasEpochs) return;
    /** @type {number[]} */
    const points = result.summaries[this.curve].points;
    const [offset, second = offset + 1] = points.toSorted((a, b) => a - b);
    const every = Math.ceil(points.length / MOST_ROWS);
    const page = {
      offset,
      step: every * (second - offset),
      limit: Math.ceil(points.length / every),
    };
    try {
      const found = await api.get(this.run.path("summaries"), { along: "epochs", ...page });
      if (id !== this.run.job?.id) return;
      const place = (/** @type {Json} */ row) => points.indexOf(row.points[0]);
      found.summaries.sort((/** @type {Json} */ a, /** @type {Json} */ b) => place(a) - place(b));
      this.overEpochs = found;
      this.#tell();
    } catch (error) {
      if (id === this.run.job?.id) showError(error);
    }
  });
}
