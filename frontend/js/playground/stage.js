/** What the playground is showing: a run, one of its epochs, and perhaps a picked point. */

import { showError } from "../lib/notices.js";
import { oneAtATime, sleep, throttle } from "../lib/timing.js";
import { TrainRun } from "../lib/train-run.js";
import { READABLE_MS } from "./main-score.js";

/** @typedef {import("../lib/api.js").Json} Json */
/**
 * A tab beside the network. `mount` is called each time that the tab is chosen, and `signal`
 * aborts when another one is.
 * @typedef {{title: string, mount: (stage: Stage, signal: AbortSignal) => HTMLElement}} StageView
 */

const REPLAY_FRAME_MS = 16;

/**
 * Has the events "frame" (another epoch or run is shown), "readout" (the same, but slowly enough
 * for text), "pick" and "replay" (one starts or ends).
 */
export class Stage {
  /** The frame on show: the newest, or a past one. Null while a run loads. @type {Json | null} */
  frame = null;
  /** The past epoch that was asked for, or null to follow the newest. @type {number | null} */
  rewound = null;
  /** The last click on the surface. @type {{place: number[], point: import("../views/points.js").Point | null} | null} */
  pick = null;
  /** @type {object | null} */
  #replay = null;
  #events = new EventTarget();
  #readOut = throttle(() => this.#emit("readout"), READABLE_MS);

  /** @param {import("../lib/form.js").SpecForm} form an edit of it takes effect at once */
  constructor(form, run = new TrainRun({ units: true, judged: true })) {
    this.run = run;
    this.form = form;
    this.run.on("reset", () => {
      this.rewound = null;
      this.frame = null;
      this.setPick(null);
      this.stopReplay();
      if (!this.run.job) this.#readOut();
    });
    for (const event of ["frame", "points"]) {
      this.run.on(event, () => this.rewound === null && this.#show(this.run.frame));
    }
  }

  /** @param {"frame" | "readout" | "pick" | "replay"} type @param {() => void} listener @param {AbortSignal} [signal] */
  on(type, listener, signal) {
    this.#events.addEventListener(type, listener, { signal });
  }

  /** @param {string} type */
  #emit(type) {
    this.#events.dispatchEvent(new Event(type));
  }

  /** The epoch on show. */
  get epoch() {
    return this.frame?.epoch ?? 0;
  }

  /** @param {Stage["pick"]} pick */
  setPick(pick) {
    this.pick = pick;
    this.#emit("pick");
  }

  /** Show a past epoch, or with null the newest again. @param {number | null} epoch */
  rewind(epoch) {
    this.rewound = epoch !== null && epoch < this.run.epoch ? epoch : null;
    if (this.rewound === null) this.#show(this.run.frame);
    return this.#fetchPast();
  }

  get replaying() {
    return this.#replay !== null;
  }

  /**
   * Play the past from the epoch on show. Gives whether it reached the newest epoch.
   * @param {() => number} pace epochs a second
   */
  async replay(pace) {
    const replay = {};
    this.#replay = replay;
    this.#emit("replay");
    let [epoch, then] = [this.rewound ?? Infinity, performance.now()];
    while (this.#replay === replay && this.rewound !== null) {
      const now = performance.now();
      [epoch, then] = [epoch + (pace() * (now - then)) / 1000, now];
      const due = Math.floor(epoch) > this.rewound && this.rewind(Math.floor(epoch));
      await Promise.all([due, sleep(REPLAY_FRAME_MS)]);
    }
    if (this.#replay !== replay) return false;
    this.stopReplay();
    return true;
  }

  stopReplay() {
    this.#replay = null;
    this.#emit("replay");
  }

  #fetchPast = oneAtATime(async () => {
    const id = this.run.job?.id;
    if (this.rewound === null || !id) return;
    try {
      const frame = await this.run.frameAt(this.rewound);
      if (this.rewound !== null && id === this.run.job?.id) this.#show(frame);
    } catch (error) {
      if (id === this.run.job?.id) showError(error);
    }
  });

  /** A frame is shown only with its run's points, so listeners can count on both. @param {Json | null} frame */
  #show(frame) {
    if (!frame || !this.run.points) return;
    this.frame = frame;
    this.#emit("frame");
    this.#readOut();
  }
}
