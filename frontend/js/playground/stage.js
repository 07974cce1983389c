/** What the playground is showing: a run, one of its epochs, and perhaps a picked point. */

import { showError } from "../lib/notices.js";
import { oneAtATime } from "../lib/timing.js";
import { TrainRun } from "../lib/train-run.js";

/** @typedef {import("../lib/api.js").Json} Json */
/**
 * A tab beside the network. `mount` is called each time that the tab is chosen, and `signal`
 * aborts when another one is.
 * @typedef {{title: string, mount: (stage: Stage, signal: AbortSignal) => HTMLElement}} StageView
 */

/** Has the events "frame" (another epoch or run is shown) and "pick". */
export class Stage {
  run = new TrainRun({ units: true });
  /** The frame on show: the newest, or a past one. Null while a run loads. @type {Json | null} */
  frame = null;
  /** The past epoch that was asked for, or null to follow the newest. @type {number | null} */
  rewound = null;
  /** The last click on the surface. @type {{place: number[], point: import("../views/points.js").Point | null} | null} */
  pick = null;
  #events = new EventTarget();

  /** @param {import("../lib/form.js").SpecForm} form an edit of it takes effect at once */
  constructor(form) {
    this.form = form;
    this.run.on("reset", () => {
      this.rewound = null;
      this.frame = null;
      this.setPick(null);
    });
    for (const event of ["frame", "points"]) {
      this.run.on(event, () => this.rewound === null && this.#show(this.run.frame));
    }
  }

  /** @param {"frame" | "pick"} type @param {() => void} listener @param {AbortSignal} [signal] */
  on(type, listener, signal) {
    this.#events.addEventListener(type, listener, { signal });
  }

  /** The epoch on show. */
  get epoch() {
    return this.frame?.epoch ?? 0;
  }

  /** @param {Stage["pick"]} pick */
  setPick(pick) {
    this.pick = pick;
    this.#events.dispatchEvent(new Event("pick"));
  }

  /** Show a past epoch, or with null the newest again. @param {number | null} epoch */
  rewind(epoch) {
    this.rewound = epoch !== null && epoch < this.run.epoch ? epoch : null;
    if (this.rewound === null) this.#show(this.run.frame);
    return this.#fetchPast();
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
    this.#events.dispatchEvent(new Event("frame"));
  }
}
