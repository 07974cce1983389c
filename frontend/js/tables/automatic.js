/** The settings that the page leaves to the server, and what the server made of them. */

import { h, setText } from "../lib/dom.js";
import { settingIn } from "../lib/form.js";
import { nameOf } from "../lib/format.js";
import { describe } from "../lib/schema.js";
import { button } from "../lib/widgets.js";

/** @typedef {import("../lib/api.js").Json} Json */

const CHOSEN_PATHS = ["model", "training", "data.validation_fraction", "data.bins"];
const CHOSEN =
  "The server chooses whatever reads Auto, and borrows training rows to tell when to stop.";
const PLAIN = "With a number of epochs, the server chooses nothing: the rest take plain defaults.";

/** @param {any} value */
function inBrief(value) {
  if (Array.isArray(value)) return value.map((layer) => layer.units ?? layer).join(", ") || "None";
  if (value === null || typeof value === "boolean") return value ? "On" : "Off";
  return typeof value === "number" ? `${Number(value.toPrecision(4))}` : nameOf(value);
}

export class Automatic {
  /** The form's spec when it started the run on show. @type {Json | null} */
  launched = null;
  #form;
  #run;

  /** @param {import("../lib/form.js").SpecForm} form @param {import("../lib/train-run.js").TrainRun} run */
  constructor(form, run) {
    this.#form = form;
    this.#run = run;
  }

  /** Whether the form has changed since, so that the server might now choose otherwise. */
  get edited() {
    return this.#form.spec !== this.launched;
  }

  get #isOn() {
    return this.#form.spec.training?.epochs === undefined;
  }

  /** For a setting's control. @param {string} path @returns {import("../lib/controls.js").ControlOptions} */
  options = (path) => ({ unset: () => this.#reading(path) });

  /** @param {string} path */
  #reading(path) {
    if (!this.#isOn && path === "training.epochs") return "Auto";
    const { job } = this.#run;
    const value = job && !this.edited ? settingIn(job.spec, path) : undefined;
    const usual = describe(path, this.#form.spec)?.default;
    if (!this.#isOn && (usual !== null || path === "training.patience"))
      return `Default: ${inBrief(usual)}`;
    return value === undefined ? "Auto" : `Auto: ${inBrief(value)}`;
  }

  /** Says who chooses, with a way back to the server's choices. */
  note() {
    const form = this.#form;
    const text = h("span");
    const restore = () =>
      form.update(Object.fromEntries(CHOSEN_PATHS.map((path) => [path, undefined])));
    const reset = button("Back to automatic", restore, { icon: "undo", kind: "small" });
    const element = h("p", { class: "row small muted" }, text, reset);
    form.bind("automatic", element, () => {
      setText(text, this.#isOn ? CHOSEN : PLAIN);
      reset.hidden = !Object.keys({ ...form.spec.model, ...form.spec.training }).length;
    });
    return element;
  }
}
