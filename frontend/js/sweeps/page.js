/** What the Double descent and Search pages share: a form, its job, the presets and the address. */

import { api } from "../lib/api.js";
import { byId, fill, h, setText } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { readLink, writeLink } from "../lib/link.js";
import { attempt, Refusal, showError, toast } from "../lib/notices.js";
import { describe, withoutDefaults } from "../lib/schema.js";
import { StudyRun } from "../lib/study-run.js";
import { button } from "../lib/widgets.js";
import { Launcher } from "./launcher.js";
import { ModelView } from "./model-view.js";

/** @typedef {import("../lib/api.js").Json} Json */

// A preset that takes longer waits for the Run button, once its estimate has been seen.
const START_AT_ONCE_SECONDS = 40;

/** Whether a spec belongs on the Search page. @param {Json} spec */
const isSearch = (spec) => Boolean(spec.search);

export class SweepPage {
  run = new StudyRun();
  model = new ModelView(this.run, byId("model"));
  #presets;
  #usual;
  /** @type {Map<string, HTMLElement>} */
  #buttons = new Map();
  #about = h("p", { class: "small muted" });

  /** @param {Json[]} presets @param {Json} usual what a link that brings only data starts from @param {string} label */
  constructor(presets, usual, label) {
    this.#usual = usual;
    this.#presets = presets.filter(
      ({ spec }) => spec.kind === "sweep" && isSearch(spec) === isSearch(usual),
    );
    this.form = new SpecForm(usual);
    this.launcher = new Launcher(this.form, this.run, label);
    for (const preset of this.#presets) {
      const choose = button(preset.title, () => this.#choose(preset), { help: preset.description });
      this.#buttons.set(preset.title, choose);
    }
    fill(byId("presets"), h("div", { class: "row" }, [...this.#buttons.values()]), this.#about);
    this.form.onChange((paths) => {
      if (paths.includes("data")) this.#dropPresetsSplit();
      // An edited preset is no longer that preset.
      const { name, ...unnamed } = this.form.spec;
      if (this.#buttons.has(name)) this.#load(unnamed);
      writeLink({ spec: this.form.spec, job: this.run.job?.id });
    });
    this.run.on("reset", () => writeLink({ job: this.run.job?.id, spec: this.form.spec }));
    this.run.on("gone", () => toast("This sweep has been deleted.", "warning"));
    addEventListener("hashchange", () => attempt(() => this.followLink()));
  }

  /** Show the address's job or set-up, or else the first preset. */
  async followLink() {
    const { job, spec } = (await readLink().catch(showError)) ?? { job: null, spec: null };
    const opened = job ? await this.#open(job).catch(showError) : null;
    if (!opened && this.run.job) this.run.close();
    if (spec) this.#load(spec.kind === "sweep" ? spec : { ...this.#usual, data: spec.data });
    else if (opened) this.#load(withoutDefaults(opened.spec));
    else this.#load({ ...this.#presets[0].spec, name: this.#presets[0].title });
    await this.launcher.estimate();
  }

  /** A preset may hold out most of its generated rows, which a drawing or a table cannot spare. */
  #dropPresetsSplit() {
    const share = this.form.get("data.test_fraction");
    const inherited =
      share > 0.5 && this.#presets.some((p) => p.spec.data?.test_fraction === share);
    if (inherited && !describe("data.samples", this.form.spec)) {
      this.form.set("data.test_fraction", undefined);
    }
  }

  /** @param {string} id */
  async #open(id) {
    const job = await this.run.open(id);
    if (!job || (job.spec.kind === "sweep" && (!isSearch(this.#usual) || isSearch(job.spec)))) {
      return job;
    }
    this.run.close();
    throw new Refusal("That job is not for this page. Open it from Runs.");
  }

  /** @param {Json} spec */
  #load(spec) {
    this.form.load(isSearch(this.#usual) ? { ...spec, search: true } : spec);
    for (const [title, choose] of this.#buttons) choose.ariaPressed = `${title === spec.name}`;
    const preset = this.#presets.find(({ title }) => title === spec.name);
    setText(this.#about, preset?.description ?? "");
  }

  /** @param {Json} preset */
  async #choose({ spec, title }) {
    this.#load({ ...spec, name: title });
    const estimate = await this.launcher.estimate();
    if (!estimate) return;
    if (estimate.seconds <= START_AT_ONCE_SECONDS) return this.launcher.start();
    writeLink({ spec: this.form.spec, job: this.run.job?.id });
    toast("This one takes a while, so it waits for you to run it.");
  }
}

export const loadPresets = () => /** @type {Promise<Json[]>} */ (api.get("presets"));
