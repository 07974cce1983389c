/** A sweep or a tangent kernel comparison as a page sees it: its cells and its result so far. */

import { api } from "./api.js";
import { JobFollower } from "./job.js";
import { showError } from "./notices.js";
import { oneAtATime, sleep } from "./timing.js";

/** @typedef {import("./api.js").Json} Json */

const REFRESH_MS = 400;

/** Adds the event "result": a few times a second while cells finish, and after the last. */
export class StudyRun extends JobFollower {
  /** @type {Json | null} */
  result = null;

  /** The finished cells' records, in index order. @returns {Json[]} */
  get cells() {
    return this.result?.cells ?? [];
  }

  #refresh = oneAtATime(async () => {
    const id = this.job?.id;
    if (!id) return;
    const started = performance.now();
    try {
      const [job, result] = await Promise.all([api.get(this.path()), api.get(this.path("result"))]);
      if (!this.job || id !== this.job.id) return;
      this.job = { ...job, status: this.job.status };
      this.result = result;
      this.emit("job");
      this.emit("result");
    } catch (error) {
      if (id === this.job?.id) showError(error);
    }
    // A result that is slow to make or to draw is asked for less often, but the last is not held up.
    const due = started + 4 * (performance.now() - started);
    do await sleep(REFRESH_MS);
    while (this.active && id === this.job?.id && performance.now() < due);
  });

  /** @protected @override */
  reset() {
    this.result = null;
    this.#refresh();
  }

  /** @protected @override */
  query() {
    return { since: this.cells.length };
  }

  /** @protected @override */
  receive() {
    this.#refresh();
  }
}
