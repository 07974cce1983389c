/** The jobs behind a lesson: up to three runs side by side, or one study. */

import { SpecForm } from "../lib/form.js";
import { StudyRun } from "../lib/study-run.js";
import { TrainRun } from "../lib/train-run.js";
import { Stage } from "../playground/stage.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {{stage: Stage, label: string, colour: string}} Lane */

// None of them is the colour of class 0 or class 1.
const COLOURS = [["accent"], ["test", "accent"], ["test", "validation", "accent"]];

export class Bench {
  study = new StudyRun();
  /** Whether Run is down. It stays so after the end, so that the next choice runs at once. */
  #playing = false;
  /** @type {Json[]} */
  #specs = [];
  /** @type {Promise<unknown> | null} */
  #loaded = null;

  /** @param {string[]} labels one for each run */
  constructor(labels) {
    /** @type {Lane[]} */
    this.lanes = labels.map((label, at) => ({
      stage: new Stage(new SpecForm({}), new TrainRun({ judged: true })),
      label,
      colour: COLOURS[labels.length - 1][at],
    }));
    this.stages = this.lanes.map(({ stage }) => stage);
    this.runs = this.stages.map(({ run }) => run);
    this.#sharePicks();
  }

  /** The runs have the same data, so a point picked in one is picked in all. */
  #sharePicks() {
    for (const stage of this.stages) {
      stage.on("pick", () => {
        for (const other of this.stages) {
          if (stage.pick && other.pick !== stage.pick) other.setPick(stage.pick);
        }
      });
    }
  }

  get active() {
    return this.runs.some((run) => run.active);
  }

  get finished() {
    return this.runs.every((run) => run.finished);
  }

  /** The epoch that the user has gone back to, if any. */
  get rewound() {
    return this.stages.find(({ rewound }) => rewound !== null)?.rewound ?? null;
  }

  /** Told of each run's every frame, score and change of status. @param {() => void} listener */
  onChange(listener) {
    for (const stage of this.stages) {
      stage.on("frame", listener);
      for (const event of ["history", "job", "reset"]) stage.run.on(event, listener);
    }
  }

  /** Runs wait at their start for Run. A study has no start to show, so it goes at once. @param {Json[]} specs */
  async load(specs = this.#specs) {
    this.#specs = specs;
    const isStudy = specs[0].kind !== "train";
    for (const unused of isStudy ? this.runs : [this.study]) unused.close();
    const extra = { scratch: true, start_paused: !isStudy && !this.#playing };
    const followers = isStudy ? [this.study] : this.runs;
    const starts = followers.map((each, at) => each.start({ ...specs[at], ...extra }));
    this.#loaded = Promise.allSettled(starts);
    await Promise.all(starts);
  }

  async play() {
    this.#playing = true;
    await this.#loaded;
    this.rewind(null);
    const paused = this.runs.filter(({ job }) => job?.status === "paused");
    await (paused.length ? Promise.all(paused.map((run) => run.resume())) : this.load());
  }

  async pause() {
    this.#playing = false;
    await Promise.all(this.runs.filter((run) => run.active).map((run) => run.pause()));
  }

  /** @param {number | null} epoch */
  rewind(epoch) {
    for (const stage of this.stages) stage.rewind(epoch);
  }

  close() {
    for (const follower of [this.study, ...this.runs]) follower.close();
  }
}
