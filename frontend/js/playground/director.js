/** Turns edits and button presses into jobs: a live change, a fork, or a fresh start. */

import { Unreachable } from "../lib/api.js";
import { whenConnected } from "../lib/connection.js";
import { announce, dismiss, Refusal, toast } from "../lib/notices.js";
import { describe } from "../lib/schema.js";
import { sketchNeeds } from "../views/sketch.js";
import { FIRST_SETUP, LIVE_SETTINGS, paceFor, setupAt, trainingAt } from "./setup.js";

/** @typedef {import("../lib/api.js").Json} Json */

const EPOCHS = "training.epochs";
const NEW_WEIGHTS = ["seed", "model.init"];

export class Director {
  /** @type {number | null} */
  pace = paceFor(FIRST_SETUP);
  /** Whether Play is down. It stays so after a run ends, so that the next edit runs at once. */
  #playing = false;
  /** Edited settings that no job has taken up yet. @type {Set<string>} */
  #edited = new Set();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #edits = 0;
  #stage;
  #pins;

  /** @param {import("./stage.js").Stage} stage @param {import("./pins.js").Pins} pins */
  constructor(stage, pins) {
    this.#stage = stage;
    this.#pins = pins;
    stage.form.onChange((paths) => {
      stage.stopReplay();
      for (const path of paths) this.#edited.add(path);
      this.#edits++;
      this.#inTurn(() =>
        this.#applyEdits().catch((error) => {
          if (!(error instanceof Unreachable)) throw error;
          return whenConnected().then(() => this.#applyEdits());
        }),
      );
    });
    stage.on("readout", () => this.#showSettingsInForce());
    stage.run.on("job", () => this.#showSettingsInForce());
    stage.run.on("gone", () => {
      toast("That run was deleted, so its set-up starts again here.");
      this.reset();
    });
  }

  get #run() {
    return this.#stage.run;
  }

  get #form() {
    return this.#stage.form;
  }

  /** Actions wait for each other, so that Play after an edit plays the edited run. @param {() => unknown} action */
  #inTurn(action) {
    const turn = this.#queue.then(action).catch((error) => this.#form.showRefusal(error));
    this.#queue = turn.catch(reportError);
    return this.#queue;
  }

  /** Rejoin a link's job or, if that is gone, start its spec. @param {import("../lib/link.js").Link} link */
  open({ job, spec }) {
    return this.#inTurn(async () => {
      try {
        if (job && (await this.#rejoin(job, !spec))) return;
        const start = spec ?? FIRST_SETUP;
        if ((start.kind ?? "train") !== "train") throw new Refusal("It is not one training run.");
        this.pace = start.pace === undefined ? paceFor(start) : start.pace;
        this.#playing = start.start_paused === false;
        await this.#start(start);
        this.#adoptJob();
        if (!spec) this.#form.load(FIRST_SETUP);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (!job && !spec) return this.#explainEmptyPage(error);
        toast(`This link cannot be opened. ${error.explanation}`, "danger");
        if (!this.#run.job) this.open({});
      }
    });
  }

  /** With no run to look at, the reason stays up until there is one. @param {Refusal} refusal */
  #explainEmptyPage({ explanation }) {
    const text = `${explanation} Press Play to try again.`;
    announce(text, "danger");
    this.#run.on("job", () => dismiss(text));
  }

  /** @param {string} id @param {boolean} needed whether there is no spec to fall back on */
  async #rejoin(id, needed) {
    try {
      await this.#run.open(id);
    } catch (error) {
      if (needed || !(error instanceof Refusal)) throw error;
      return false;
    }
    this.pace = this.#run.job?.spec.pace;
    this.#playing = this.#run.active;
    this.#adoptJob();
    return true;
  }

  #adoptJob() {
    const job = this.#run.job;
    this.#edited.clear();
    if (job) this.#form.load(setupAt(job.spec, job.epoch));
  }

  /** Scrubbing, or a link's recorded changes, can bring other settings into force. */
  #showSettingsInForce() {
    const job = this.#run.job;
    if (!job || this.#edited.size) return;
    const training = trainingAt(
      job.spec,
      this.#stage.rewound ?? Math.max(job.epoch, this.#stage.epoch),
    );
    const stale = [...LIVE_SETTINGS, EPOCHS]
      .map((path) => path.replace("training.", ""))
      .filter((name) => this.#form.get(`training.${name}`) !== training[name]);
    if (!stale.length) return;
    const { spec } = this.#form;
    const fresh = Object.fromEntries(stale.map((name) => [name, training[name]]));
    this.#form.load({ ...spec, training: { ...spec.training, ...fresh } });
  }

  /** @param {Json} spec */
  async #start(spec) {
    await this.#run.start({
      ...spec,
      // Without a length, a table or a drawing would get the server's own model, not the one shown.
      training: { epochs: describe(EPOCHS)?.default, ...spec.training },
      pace: this.pace,
      scratch: true,
      start_paused: !this.#playing,
    });
  }

  async #restart() {
    const { initial_weights: weights, ...drawnAnew } = this.#form.spec;
    if (weights && NEW_WEIGHTS.some((path) => this.#edited.has(path))) this.#form.load(drawnAnew);
    try {
      await this.#start(this.#form.spec);
    } catch (error) {
      if (!(error instanceof Refusal && error.field === "initial_weights")) throw error;
      toast("The given starting weights do not fit this network, so new ones are drawn.");
      this.#form.load(drawnAnew);
      await this.#start(drawnAnew);
    }
  }

  /** A refused edit stays pending, so the controls never show what is not being trained. */
  async #applyEdits(afresh = false) {
    if (!this.#edited.size && !afresh) return;
    const edits = this.#edits;
    const set = Object.fromEntries([...this.#edited].map((path) => [path, this.#form.get(path)]));
    if (sketchNeeds(this.#form.get("data"))) this.#run.close();
    else if (!afresh && this.#canTake(set)) await this.#change({ set });
    else await this.#restart();
    if (edits === this.#edits) this.#edited.clear();
    this.#showSettingsInForce();
  }

  /** Whether the run has a past worth keeping, and can go on from it with these settings. @param {Json} set */
  #canTake(set) {
    const { rewound } = this.#stage;
    const epoch = rewound ?? this.#run.epoch;
    const begun = this.#run.epoch > 0 || this.#run.job?.spec.changes.length > 0;
    const live = Object.keys(set).every(
      (path) => LIVE_SETTINGS.includes(path) || (path === EPOCHS && set[path] > epoch),
    );
    return begun && live && (rewound !== null || this.#canGoOn);
  }

  /** Whether more epochs can follow the newest. */
  get #canGoOn() {
    const job = this.#run.job;
    return (
      job !== null &&
      (!this.#run.finished || (job.status === "done" && job.epoch >= job.spec.training.epochs))
    );
  }

  /** A longer run, for one that has reached its end at `epoch`. @param {number} epoch @returns {Json} */
  #longer(epoch) {
    const epochs = this.#run.job?.spec.training.epochs;
    return epoch < epochs ? {} : { [EPOCHS]: epochs + Math.max(10, Math.min(epochs, 1000)) };
  }

  /** Change the run from the epoch on show. Its past, saved work and others' runs are never altered. @param {Json} change */
  async #change({ set = {}, weights = [] }) {
    const job = this.#run.job;
    const open = job?.editable && !job.member && (job.scratch || job.shared || this.#run.active);
    if (!open || this.#stage.rewound !== null || !this.#canGoOn)
      return this.#fork({ set, weights });
    await this.#run.patch({ set: { ...this.#longer(this.#run.epoch), ...set }, weights });
    if (this.#playing && !this.#run.active) await this.#run.resume();
  }

  /** @param {Json} change */
  async #fork({ set = {}, weights = [] }) {
    const epoch = this.#stage.rewound ?? this.#stage.epoch;
    const pin = this.#pins.describeRun();
    await this.#run.fork({
      epoch,
      set: { ...this.#longer(epoch), ...set },
      weights,
      pace: this.pace,
      scratch: true,
      start_paused: !this.#playing,
    });
    if (pin) this.#pins.add(pin);
  }

  /** Branch off at the epoch on show, and play. It rejects if refused. @param {Json} set */
  async fork(set) {
    await this.#queue;
    this.#playing = true;
    await this.#fork({ set });
    if (this.#edited.size) this.#adoptJob();
  }

  /** @param {Json} edit a weight or bias, and its new value */
  editWeight(edit) {
    return this.#inTurn(() => this.#run.job && this.#change({ weights: [edit] }));
  }

  /** Leaves a paused or running job of the user's own, with epochs to go. */
  async #prepare() {
    await this.#applyEdits();
    const needs = sketchNeeds(this.#form.get("data"));
    if (needs) throw new Refusal(needs);
    this.#stage.rewind(null);
    if (!this.#canGoOn) await this.#restart();
    else if (this.#run.finished) await this.#change({});
  }

  /** From a past epoch, the recorded run plays first. A finished run then stays finished. */
  async play() {
    await this.#queue;
    if (this.#stage.rewound !== null && !this.#edited.size) {
      const caughtUp = await this.#stage.replay(() => this.pace ?? this.#run.epoch / 2);
      if (!caughtUp || this.#run.finished || !this.#run.job?.editable) return;
    }
    return this.#inTurn(async () => {
      this.#playing = true;
      await this.#prepare();
      if (this.#run.job?.status === "paused") await this.#run.resume();
    });
  }

  pause() {
    this.#stage.stopReplay();
    return this.#inTurn(async () => {
      this.#playing = false;
      if (this.#run.active && this.#run.job?.editable) await this.#run.pause();
    });
  }

  /** One epoch on: through the past if rewound, and otherwise a new one. */
  step() {
    this.#stage.stopReplay();
    return this.#inTurn(async () => {
      if (this.#stage.rewound !== null) return this.#stage.rewind(this.#stage.rewound + 1);
      this.#playing = false;
      await this.#prepare();
      if (!this.#run.finished) await this.#run.step();
    });
  }

  reset() {
    return this.#inTurn(() => {
      this.#playing = false;
      return this.#applyEdits(true);
    });
  }

  /** @param {number | null} pace */
  setPace(pace) {
    this.pace = pace;
    return this.#inTurn(() => this.#run.job?.editable && this.#run.patch({ pace }));
  }
}
