/** What following a training run and following a study have in common. */

import { answered, api, jobPath } from "./api.js";
import { followJob } from "./stream.js";

/** @typedef {import("./api.js").Json} Json */
/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "paused" | "done" | "diverged" | "cancelled" | "failed"} status
 * @property {number} progress
 * @property {Json} spec
 * @property {string | null} error
 * @property {string | null} notice
 * @property {string | null} name
 * @property {number} epoch
 * @property {number | null} [seconds_left]
 * @property {boolean} scratch
 * @property {boolean} shared
 * @property {string | null} [member] for the server's owner, the member of the class whose job it is
 * @property {boolean} editable false for a run that someone shares watch-only
 */

/**
 * Follows one job at a time. Every follower has the events "reset" (another job, or none),
 * "job" (its status or spec changed) and "gone" (it was deleted elsewhere).
 */
export class JobFollower {
  /** @type {Job | null} */
  job = null;
  #events = new EventTarget();
  #following = new AbortController();
  #turn = 0;
  #statusMessages = 0;
  /** Whether this object made the job, and so may throw it away. */
  #made = false;

  /** @param {string} type @param {() => void} listener @param {AbortSignal} [signal] */
  on(type, listener, signal) {
    this.#events.addEventListener(type, listener, { signal });
  }

  /** @protected @param {string} type */
  emit(type) {
    this.#events.dispatchEvent(new Event(type));
  }

  get active() {
    return this.job?.status === "running" || this.job?.status === "queued";
  }

  get finished() {
    return this.job !== null && !this.active && this.job.status !== "paused";
  }

  /**
   * Submit a spec and follow it. A scratch job that this object made before is deleted. If the
   * spec is refused, this rejects and the old job stays. It gives null if a later call overtook it.
   * @param {Json} spec
   */
  start(spec) {
    return this.follow(api.post("jobs", spec), true);
  }

  /** Follow a job that exists. @param {string} id */
  open(id) {
    return this.follow(api.get(jobPath(id)), false);
  }

  /** @protected @param {Promise<Job>} request @param {boolean} made */
  async follow(request, made) {
    const turn = ++this.#turn;
    const job = await request;
    if (turn !== this.#turn) {
      if (made) discard(job);
      return null;
    }
    if (job.id === this.job?.id) return job;
    this.#leave();
    this.job = job;
    this.#made = made;
    this.#following = new AbortController();
    this.reset(this.#following.signal);
    followJob(job.id, this.query.bind(this), this.#receive.bind(this), this.#following.signal);
    this.emit("reset");
    this.emit("job");
    return job;
  }

  /** Stop following, and delete the job if it is scratch that this object made. */
  close() {
    this.#turn++;
    this.#leave();
    this.job = null;
    this.reset(this.#following.signal);
    this.emit("reset");
  }

  /** Let the job live on when it is left, even if it is scratch. */
  spare() {
    this.#made = false;
  }

  #leave() {
    this.#following.abort();
    if (this.job && this.#made) discard(this.job);
  }

  pause = () => this.#command(api.post(this.path("pause")));
  resume = () => this.#command(api.post(this.path("resume")));
  step = () => this.#command(api.post(this.path("step")));
  cancel = () => this.#command(api.post(this.path("cancel")));
  /** @param {Json} change any of `name`, `pace`, `scratch`, `set` and `weights` */
  patch = (change) => this.#command(api.patch(this.path(), change));

  /** The job's REST path, or one under it. @param {string} [rest] */
  path(rest) {
    if (!this.job) throw new Error("No job is being followed.");
    return jobPath(this.job.id, rest);
  }

  /** @param {Promise<Job>} request */
  async #command(request) {
    const before = this.#statusMessages;
    const job = await request;
    if (job.id !== this.job?.id) return;
    // The stream may have told of a later status while this answer was on its way.
    this.job = before === this.#statusMessages ? job : { ...job, status: this.job.status };
    this.emit("job");
  }

  /** @param {Json} message */
  #receive(message) {
    if (message.type === "gone") {
      this.spare();
      this.close();
      this.emit("gone");
      return;
    }
    if (message.type === "status") {
      this.#statusMessages++;
      this.job = { ...this.job, ...message.job, status: message.status };
      this.emit("job");
    }
    this.receive(message);
  }

  /** Forget the last job. @protected @param {AbortSignal} _signal aborts when this job is left */
  reset(_signal) {}

  /** @protected @returns {Json} the stream's query */
  query() {
    return {};
  }

  /** @protected @param {Json} _message */
  receive(_message) {}
}

/** @param {Job} job */
async function discard(job) {
  if (!job.scratch || job.shared) return;
  await answered();
  // Scratch expires by itself, so a failure here loses nothing.
  api.delete(jobPath(job.id)).catch(() => {});
}
