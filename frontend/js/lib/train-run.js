/** A training job as a page sees it: its points, its newest frame and its history. */

import { api } from "./api.js";
import { JobFollower } from "./job.js";
import { showError } from "./notices.js";
import { decodeFrame } from "./stream.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {{epochs: number[], columns: Record<string, (number | null)[]>}} History */

// Frames arrive unevenly. Holding a few lets each screen refresh have one of its own.
const QUEUED_FRAMES = 3;

/**
 * Adds the events "points", "frame" and "history", the last two at most once a screen refresh; and
 * "result", when the run is judged and when it trains on.
 */
export class TrainRun extends JobFollower {
  /** @type {Json | null} */
  frame = null;
  /** @type {Json | null} */
  points = null;
  /** @type {History} */
  history = { epochs: [], columns: {} };
  /** The kept model's scores and baselines, while the run is not training. @type {Json | null} */
  result = null;
  /** The kept model's frame, if early stopping has a say in it. @type {Json | null} */
  keptFrame = null;
  #judged = "";
  /** @type {Json[]} */
  #queue = [];
  #historyGrew = false;
  #refresh = 0;
  #options;

  /**
   * @param {{units?: boolean, points?: boolean, judged?: boolean}} [options] whether to get each
   *   unit's heatmap, the data, and the result
   */
  constructor({ units = false, points = true, judged = false } = {}) {
    super();
    this.#options = { units: units || null, points };
    for (const event of judged ? ["job", "history"] : []) this.on(event, () => this.#judge());
  }

  async #judge() {
    const { job } = this;
    // A paused run that keeps its latest epoch is being stepped through, and needs no verdict yet.
    const due =
      job &&
      !this.active &&
      job.status !== "failed" &&
      (this.finished || (this.epoch && job.spec.training.patience));
    const state = due ? JSON.stringify([job.id, job.status, this.finished || this.epoch]) : "";
    if (state === this.#judged) return;
    this.#judged = state;
    this.result = this.keptFrame = null;
    this.emit("result");
    if (!due) return;
    try {
      const result = await api.get(this.path("result"));
      if (state !== this.#judged) return;
      const frame =
        job.spec.training.patience && result.headline ? await this.frameAt("kept") : null;
      if (state !== this.#judged) return;
      [this.result, this.keptFrame] = [result, frame];
      this.emit("result");
    } catch (error) {
      if (state === this.#judged) showError(error);
    }
  }

  /** The last epoch that has been scored. */
  get epoch() {
    return this.history.epochs.at(-1) ?? 0;
  }

  /** The scores at an epoch, by name. @param {number} [epoch] */
  metricsAt(epoch = this.epoch) {
    const { epochs, columns } = this.history;
    const index = epochs[epoch] === epoch ? epoch : epochs.findLastIndex((at) => at <= epoch);
    return Object.fromEntries(Object.entries(columns).map(([name, at]) => [name, at[index]]));
  }

  /** @param {number | "kept"} epoch @returns {Promise<Json>} */
  async frameAt(epoch) {
    const query = { units: this.#options.units, format: "binary" };
    return decodeFrame(await api.get(this.path(`frames/${epoch}`), query));
  }

  /** Follow a new job that shares this one's past. @param {Json} request `epoch`, `set` and so on */
  fork(request) {
    this.spare();
    return this.follow(api.post(this.path("fork"), request), true);
  }

  /** @protected @override @param {AbortSignal} signal */
  reset(signal) {
    this.frame = null;
    this.points = this.result = this.keptFrame = null;
    this.#judged = "";
    this.history = { epochs: [], columns: {} };
    this.#queue = [];
    if (this.job && this.#options.points) this.#loadPoints(signal);
  }

  /** @param {AbortSignal} signal */
  async #loadPoints(signal) {
    try {
      const points = await api.get(this.path("points"));
      if (signal.aborted) return;
      this.points = points;
      this.emit("points");
    } catch (error) {
      if (!signal.aborted) showError(error);
    }
  }

  /** @protected @override */
  query() {
    return { since: (this.history.epochs.at(-1) ?? -1) + 1, units: this.#options.units };
  }

  /** @protected @override @param {Json} message */
  receive(message) {
    if (message.type === "frame") this.#queue = [...this.#queue, message].slice(-QUEUED_FRAMES);
    else if (message.type === "metrics") this.#extendHistory(message);
    else return;
    this.#refresh ||= requestAnimationFrame(() => this.#show());
  }

  /** @param {Json} message */
  #extendHistory(message) {
    const { epochs, columns } = this.history;
    for (const [row, epoch] of message.epochs.entries()) {
      if (epoch <= (epochs.at(-1) ?? -1)) continue;
      epochs.push(epoch);
      for (const name in message.history) {
        columns[name] ??= [];
        columns[name].push(message.history[name][row]);
      }
    }
    this.#historyGrew = true;
  }

  #show() {
    const frame = this.#queue.shift();
    this.#refresh = this.#queue.length && requestAnimationFrame(() => this.#show());
    if (frame) {
      this.frame = frame;
      this.emit("frame");
    }
    if (this.#historyGrew) this.emit("history");
    this.#historyGrew = false;
  }
}
