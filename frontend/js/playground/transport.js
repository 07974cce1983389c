/** Play, step and reset, the epoch and its scrubber, and the speed. */

import { fillTrack } from "../lib/controls.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount, plural } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { describe } from "../lib/schema.js";
import { button, stat } from "../lib/widgets.js";
import { SCORES, scoreOf } from "../views/scores.js";
import { forkControl } from "./fork.js";
import { listenForShortcuts } from "./keys.js";
import { mainScore } from "./main-score.js";
import { PACES } from "./setup.js";

/** @typedef {import("./stage.js").Stage} Stage */
/** @typedef {import("./director.js").Director} Director */

/** @param {Stage} stage @param {Director} director */
export function transport(stage, director) {
  const timeline = h(
    "div",
    { class: "scrubber" },
    scrubber(stage, director),
    forkControl(stage, director),
  );
  return [
    buttons(stage, director),
    counter(stage),
    headline(stage),
    timeline,
    speed(stage, director),
  ];
}

/** @param {Stage} stage */
function counter(stage) {
  const { element, value } = stat("Epoch", "0");
  const total = h("span");
  element.classList.add("epoch");
  element.append(total);
  const refresh = () => {
    const { job } = stage.run;
    setText(value, formatCount(stage.epoch));
    setText(total, job ? `of ${formatCount(job.spec.training.epochs)}` : "");
  };
  stage.on("readout", refresh);
  return element;
}

/** The one score that the back row should be able to read. @param {Stage} stage */
function headline(stage) {
  const { element, title, value } = stat("Test accuracy");
  const rivals = h("span", { class: "baselines" });
  element.classList.add("headline");
  element.append(rivals);
  const refresh = () => {
    const { job, result, keptFrame, points } = stage.run;
    const kept = stage.rewound === null && result?.headline;
    const brief = (/** @type {string} */ name) =>
      `${name} ${SCORES[kept.score].format(kept[name])}`;
    setText(rivals, kept ? `${brief("constant")}\n${brief("linear")}` : "");
    if (!stage.frame) return job || setText(value, "–");
    const { label, text, help } = kept
      ? scoreOf(kept.part, kept.score, kept.value)
      : mainScore(stage.frame.metrics, points);
    element.dataset.help = help;
    setText(title, kept && keptFrame ? `${label}, as kept` : label);
    setText(value, text);
    // The scrubber beside it must not move under the pointer that rewinds the run.
    if (kept || !result) element.style.minWidth = "";
    if (kept) element.style.minWidth = `${element.offsetWidth}px`;
  };
  stage.run.on("result", refresh);
  stage.on("readout", refresh);
  return element;
}

/** @param {Stage} stage @param {Director} director */
function buttons(stage, director) {
  const { run } = stage;
  const moving = () => run.active || stage.replaying;
  const toggle = () => (moving() ? director.pause() : director.play());
  const play = button("Play", toggle, {
    icon: "play",
    iconOnly: true,
    kind: "primary play",
    help: "Play or pause (Space)",
  });
  const quiet = { iconOnly: true, kind: "quiet" };
  const reset = button("Reset", () => director.reset(), {
    ...quiet,
    icon: "reset",
    help: "Start again with these settings (R)",
  });
  const step = button("Step", () => director.step(), {
    ...quiet,
    icon: "step",
    help: "Train for one epoch (S)",
  });
  const refresh = () => {
    const label = moving() ? "Pause" : "Play";
    if (play.ariaLabel !== label) fill(play, icon(moving() ? "pause" : "play"));
    play.ariaLabel = label;
    play.disabled = step.disabled = run.job?.editable === false;
  };
  for (const event of ["job", "reset"]) run.on(event, refresh);
  stage.on("replay", refresh);
  listenForShortcuts({ " ": play, r: reset, s: step });
  return h("div", { class: "transport-buttons" }, reset, play, step);
}

/** @param {Stage} stage @param {Director} director */
function scrubber(stage, director) {
  const range = h("input", {
    type: "range",
    max: 0,
    value: 0,
    "aria-label": "Epoch shown",
    "data-help": "Drag back to any earlier epoch. Change a setting there to fork the run.",
  });
  range.addEventListener("input", () => {
    stage.rewind(range.valueAsNumber);
    fillTrack(range);
    if (stage.run.active || stage.replaying) director.pause();
  });
  const refresh = () => {
    range.max = `${stage.run.epoch}`;
    range.valueAsNumber = stage.rewound ?? stage.run.epoch;
    range.disabled = !stage.run.epoch;
    fillTrack(range);
  };
  stage.on("readout", refresh);
  stage.run.on("reset", refresh);
  // The last scores can come after the last frame.
  stage.run.on("history", () => (stage.run.active && stage.rewound === null) || refresh());
  return range;
}

/** @param {Stage} stage @param {Director} director */
function speed({ run }, director) {
  const range = h("input", { type: "range", max: PACES.length - 1, "aria-label": "Speed" });
  const text = h("span");
  const refresh = () => {
    const { pace } = director;
    range.valueAsNumber = PACES.findIndex(
      (step) => step === null || (pace !== null && step >= pace),
    );
    range.ariaValueText =
      pace === null
        ? "Full speed"
        : `${pace < 1 ? `${pace} epochs` : plural(pace, "epoch")} a second`;
    range.disabled = run.job?.editable === false;
    setText(text, range.ariaValueText);
    fillTrack(range);
  };
  range.addEventListener("input", () => {
    director.setPace(PACES[range.valueAsNumber]);
    refresh();
  });
  run.on("job", refresh);
  refresh();
  return h("div", { class: "speed", "data-help": describe("pace")?.help }, text, range);
}
