/** A lesson's experiment: its controls, what to try, its pictures and what they show. */

import { fill, h } from "../lib/dom.js";
import { linkTo } from "../lib/link.js";
import { attempt } from "../lib/notices.js";
import { button, segmented } from "../lib/widgets.js";
import { showRunNotices } from "../playground/run-notice.js";
import { studyBar } from "../views/study-bar.js";
import { Bench } from "./bench.js";
import { PANELS } from "./panels/index.js";
import { inline } from "./prose.js";
import { transport } from "./transport.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json} panel @param {Bench} bench */
function panelOf({ view, title, caption, span, options }, bench) {
  return h(
    "section",
    { class: "card panel", "data-view": view, style: { "--span": span } },
    h("h2", null, title),
    PANELS[view](bench, options),
    caption.length > 0 && h("p", { class: "small muted" }, inline(caption)),
  );
}

/** Links that take the chosen jobs to the pages where all their settings can be changed. @param {Json} lesson @param {Json[]} jobs @param {number} seed */
async function linksOut({ runs, page }, jobs, seed) {
  /** @param {string} text @param {string} address @param {Json} spec */
  const link = async (text, address, spec) =>
    h(
      "a",
      { class: "button small", href: await linkTo(address, { spec: { ...spec, seed } }) },
      text,
    );
  const named = (/** @type {string} */ label) => (label ? `Open “${label}”` : "Open");
  const [{ spec }] = jobs;
  return Promise.all([
    ...jobs.map(
      ({ playground }, at) =>
        playground && link(`${named(runs[at])} in the playground`, "./", playground),
    ),
    spec.kind !== "train" && link(`Open on the ${page.title} page`, page.address, spec),
  ]);
}

/** @param {Json} lesson */
export function experiment(lesson) {
  const bench = new Bench(lesson.runs);
  /** @type {Json[]} */
  const controls = lesson.controls;
  /** @type {Json[]} */
  const declared = lesson.panels;
  const choice = controls.map((control) => control.default);
  let seed = 0;

  const panels = declared.map((panel) => panelOf(panel, bench));
  const runBar = transport(bench);
  const progress = studyBar(bench.study, "Run again", () => bench.load());
  const [note, links] = [h("p", { class: "note" }), h("div", { class: "row" })];
  const notices = bench.runs.map((run) => {
    const element = h("div", { class: "run-notices" });
    showRunNotices(run, element, { warns: false });
    return element;
  });

  async function load() {
    /** @type {Json[]} */
    const jobs = lesson.jobs[choice.join("-")];
    const { kind } = jobs[0].spec;
    runBar.hidden = kind !== "train";
    progress.hidden = kind === "train";
    for (const [at, panel] of panels.entries()) panel.hidden = declared[at].kind !== kind;
    fill(note, inline(controls.flatMap(({ options }, at) => options[choice[at]].note)));
    await Promise.all([
      bench.load(jobs.map(({ spec }) => ({ ...spec, seed }))),
      linksOut(lesson, jobs, seed).then((made) => fill(links, made)),
    ]);
  }

  const choosers = controls.map(({ label, options }, at) => {
    const choices = options.map((/** @type {Json} */ o, /** @type {number} */ i) => [i, o.label]);
    const { element } = segmented(label, choices, choice[at], (position) => {
      choice[at] = position;
      attempt(load);
    });
    return h("div", { class: "field" }, h("span", { class: "label" }, label), element);
  });
  const reseed = button(
    "New seed",
    () => {
      seed++;
      return load();
    },
    {
      icon: "dice",
      iconOnly: true,
      help: "New seed: draw the random data, weights and order anew.",
    },
  );

  addEventListener("pagehide", () => bench.close());
  addEventListener("pageshow", ({ persisted }) => persisted && attempt(load));
  attempt(load);
  const steps = lesson.steps.map((/** @type {Json[]} */ step) => h("li", null, inline(step)));
  const buttons = h("div", { class: "lesson-buttons" }, runBar, progress, reseed);
  return [
    h("section", { class: "try" }, h("h2", null, "Try this"), h("ol", null, ...steps)),
    h(
      "section",
      { class: "card lesson-controls", "aria-label": "Controls" },
      h("div", { class: "row" }, choosers, buttons),
    ),
    note,
    ...notices,
    h("div", { class: "lesson-panels" }, panels),
    h(
      "section",
      { class: "claim" },
      h("h2", null, "What it shows"),
      h("p", null, inline(lesson.claim)),
    ),
    links,
  ];
}
