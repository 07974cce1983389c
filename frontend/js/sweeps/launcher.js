/** Starting a sweep, with an estimate of its time beforehand. */

import { api } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { formatDuration, plural } from "../lib/format.js";
import { toast } from "../lib/notices.js";
import { debounce } from "../lib/timing.js";
import { sketchNeeds } from "../views/sketch.js";
import { studyBar } from "../views/study-bar.js";

/** @typedef {import("../lib/api.js").Json} Json */

export class Launcher {
  #form;
  #run;
  /** The job that this page last started. @type {string | undefined} */
  #started;
  #forecast = h("p", { class: "small muted" }, "Estimating…");

  /** @param {import("../lib/form.js").SpecForm} form @param {import("../lib/study-run.js").StudyRun} run @param {string} label */
  constructor(form, run, label) {
    this.#form = form;
    this.#run = run;
    const bar = studyBar(run, label, () => this.start());
    this.element = h("div", { class: "card stack launcher" }, bar, this.#forecast);
    form.onChange(debounce(() => this.estimate(), 200));
  }

  /** Show what the form's sweep would take, or why it cannot run. @returns {Promise<Json | null>} */
  async estimate() {
    const { spec } = this.#form;
    // A refusal would scroll the pad away from under the brush.
    const unfinished = sketchNeeds(spec.data ?? {});
    if (unfinished) {
      setText(this.#forecast, unfinished);
      return null;
    }
    try {
      const estimate = await api.post("estimate", spec);
      if (spec !== this.#form.spec) return null;
      const time = formatDuration(Math.ceil(estimate.seconds)).replace(".0 ", " ");
      const about = this.#form.get("training.patience") ? "up to about" : "about";
      const size = plural(estimate.cells, "model");
      setText(this.#forecast, `${size}: ${about} ${time} on ${plural(estimate.workers, "core")}.`);
      return estimate;
    } catch (error) {
      if (spec !== this.#form.spec) return null;
      setText(this.#forecast, "This set-up cannot run yet.");
      this.#form.showRefusal(error);
      return null;
    }
  }

  /** Submit the form's sweep. One that this page started before would only slow it, and stops. */
  async start() {
    const run = this.#run;
    const replaced = run.active && run.job?.id === this.#started ? run.path("cancel") : null;
    const job = await run.start(this.#form.spec).catch((error) => this.#form.showRefusal(error));
    if (!job) return;
    this.#started = job.id;
    // It may have finished meanwhile, which leaves nothing to cancel or to say.
    const old = replaced && (await api.post(replaced).catch(() => null));
    if (old?.status === "cancelled") toast("The earlier sweep was stopped. Runs can resume it.");
  }
}
