/** The same network and data from nine starting points, training side by side. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { attempt } from "../lib/notices.js";
import { throttle } from "../lib/timing.js";
import { TrainRun } from "../lib/train-run.js";
import { button } from "../lib/widgets.js";
import { mainScore, READABLE_MS } from "../playground/main-score.js";
import { setupAt } from "../playground/setup.js";
import { CostChart } from "../views/cost-chart.js";
import { SurfaceView } from "../views/surface.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../playground/stage.js").Stage} Stage */

const COUNT = 9;
const ABOUT =
  "Nine seeds, so nine sets of starting weights and orders of the rows. " +
  "Click one to take it to the playground.";

class Tile {
  run = new TrainRun({ points: false });
  surface = new SurfaceView({ labelled: false, showTest: false }, "Its fit");
  #seed = h("span");
  #score = h("strong");

  /** @param {Stage} stage */
  constructor(stage) {
    const adopt = () => {
      const spec = this.run.job?.spec;
      if (spec) stage.form.update({ seed: spec.seed, "data.seed": spec.data.seed });
    };
    const label = h("span", { class: "tile-label number" }, this.#seed, this.#score);
    this.element = h("button", { type: "button", onclick: adopt }, this.surface.element, label);
    this.run.on("frame", () => {
      const { points } = stage.run;
      if (points?.bounds) this.surface.set({ points, surface: this.run.frame?.surface });
    });
    this.run.on(
      "reset",
      () => stage.run.points?.bounds || this.surface.set({ points: null, surface: null }),
    );
  }

  /** @param {number} chosen the playground's own seed */
  describe(chosen) {
    const { job, frame } = this.run;
    const score = frame ? mainScore(frame.metrics).text : "";
    setText(this.#seed, job ? `Seed ${job.spec.seed}` : "No run");
    setText(this.#score, job?.status === "diverged" ? "Diverged" : score);
    this.element.ariaPressed = `${job?.spec.seed === chosen}`;
  }
}

/** What the nine share: the playground's set-up, with its data pinned. @param {Json} job */
function sharedSetup({ spec }) {
  const { seed = 0, initial_weights: _weights, ...setup } = setupAt(spec, Infinity);
  const data = Object.entries({ ...setup.data, seed: spec.data.seed ?? seed }).sort();
  return { ...setup, data: Object.fromEntries(data) };
}

/** @param {Stage} stage @param {AbortSignal} signal */
export function gallery(stage, signal) {
  const tiles = Array.from({ length: COUNT }, () => new Tile(stage));
  const grid = h("div", { class: "gallery" }, ...tiles.map(({ element }) => element));
  const runs = tiles.map(({ run }) => run);
  const chart = new CostChart({ compact: true }, "The nine training costs by epoch");
  const status = h("p", { class: "small number" });
  let [firstSeed, started, pointedAt] = [0, "", -1];

  /** @param {boolean} paused */
  const start = (paused) => {
    const { job } = stage.run;
    if (!job) return;
    const spec = { ...sharedSetup(job), pace: job.spec.pace, scratch: true, start_paused: paused };
    return Promise.all(runs.map((run, at) => run.start({ ...spec, seed: firstSeed + at })));
  };
  const playOrPause = () => {
    const [active, paused] = [runs.filter((run) => run.active), runs.filter(isPaused)];
    if (active.length) return Promise.all(active.map((run) => run.pause()));
    return paused.length ? Promise.all(paused.map((run) => run.resume())) : start(false);
  };
  const toggle = button("Train all", playOrPause, { kind: "small" });
  const others = () => {
    firstSeed += COUNT;
    return start(false);
  };

  const describe = throttle(() => {
    if (signal.aborted) return;
    for (const tile of tiles) tile.describe(stage.run.job?.spec.seed);
    const label = runs.some((run) => run.active) ? "Pause all" : "Train all";
    if (toggle.textContent !== label || !toggle.firstElementChild) {
      fill(toggle, icon(label === "Pause all" ? "pause" : "play"), label);
    }
    const scored = runs.find((run) => run.frame)?.frame;
    const epoch = formatCount(Math.max(...runs.map((run) => run.epoch)));
    setText(status, scored ? `${mainScore(scored.metrics).label} at epoch ${epoch}` : "");
    const curves = runs.map(({ job, history: { epochs, columns } }, at) => ({
      label: `Seed ${job?.spec.seed}`,
      history: { epochs, columns: { train_cost: columns.train_cost } },
      colour: at === pointedAt ? "test" : "line-strong",
    }));
    chart.set({
      others: [
        ...curves.filter((_, at) => at !== pointedAt),
        ...curves.filter((_, at) => at === pointedAt),
      ],
    });
  }, READABLE_MS);

  const followSetup = () => {
    const { job, points } = stage.run;
    if (!job || !points) return;
    grid.classList.toggle("scores-only", !points.bounds);
    describe();
    const setup = JSON.stringify(sharedSetup(job));
    if (setup === started) {
      const { pace } = job.spec;
      for (const run of runs.filter((other) => other.job && other.job.spec.pace !== pace)) {
        attempt(() => run.patch({ pace }));
      }
      return;
    }
    started = setup;
    // Nine runs on data too large to draw are much work, so they wait to be asked for.
    attempt(() => start(!points.bounds));
  };
  for (const [at, { run, element }] of tiles.entries()) {
    for (const event of ["frame", "job"]) run.on(event, describe);
    for (const type of ["pointerenter", "focus"]) {
      element.addEventListener(type, () => {
        pointedAt = at;
        describe();
      });
    }
  }
  for (const event of ["job", "points"]) stage.run.on(event, followSetup, signal);
  followSetup();
  const close = () => {
    for (const run of runs) run.close();
  };
  addEventListener("pagehide", close, { signal });
  signal.addEventListener("abort", () => {
    close();
    for (const view of [chart, ...tiles.map(({ surface }) => surface)]) view.destroy();
  });

  const side = h(
    "div",
    { class: "gallery-side" },
    h(
      "div",
      { class: "row" },
      toggle,
      button("Nine others", others, { icon: "dice", kind: "small" }),
    ),
    status,
    h("p", { class: "small muted" }, ABOUT),
    h("h3", null, "Training cost"),
    chart.element,
  );
  return h("div", { class: "picture-and-side" }, h("div", null, grid, side));
}

/** @param {TrainRun} run */
const isPaused = (run) => run.job?.status === "paused";
