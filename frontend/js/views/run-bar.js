/** A training run's state and scores, for pages that train one network when asked. */

import { exportMenu } from "../exports/menu.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount, nameOf } from "../lib/format.js";
import { linkTo } from "../lib/link.js";
import { button, stat } from "../lib/widgets.js";
import { showRunNotices } from "../playground/run-notice.js";
import { BASELINES, epochScores, SCORES, scoreOf } from "./scores.js";

/** @typedef {import("../lib/train-run.js").TrainRun} TrainRun */

const SHORTEST_SECONDS = 1.5;

/** A form's spec as an unsaved run that is slow enough to watch. @param {import("../lib/form.js").SpecForm} form */
export function watchable(form) {
  const { changes, start_paused, ...spec } = form.spec;
  const pace = Math.max(10, Number(form.get("training.epochs")) / SHORTEST_SECONDS || 0);
  return { ...spec, kind: "train", scratch: true, pace };
}

/** The button that starts a run. It waits for `launch`. @param {() => Promise<unknown>} launch */
export function trainButton(launch) {
  const train = button(
    "Train",
    () => {
      train.disabled = true;
      return launch().finally(() => {
        train.disabled = false;
      });
    },
    { icon: "play", kind: "primary" },
  );
  // The press also commits what was being typed, which can move the button from under the pointer.
  train.addEventListener("pointerdown", ({ pointerId }) => train.setPointerCapture(pointerId));
  return train;
}

/** The kept model's headline beside its baselines or, until then, the newest epoch's scores. @param {TrainRun} run */
function figuresOf(run) {
  const headline = run.result?.headline;
  if (!headline) {
    // The last epoch's scores are not those of the model that early stopping keeps.
    const awaited = !run.active && !run.result && run.job?.spec.training.patience;
    return awaited ? [] : epochScores(run.result?.metrics ?? run.metricsAt(), run.points);
  }
  const { part, score, value } = headline;
  const rivals = Object.entries(BASELINES).map(([name, help]) => ({
    label: `${nameOf(name)} baseline`,
    text: SCORES[score].format(headline[name]),
    help,
  }));
  return [scoreOf(part, score, value), ...rivals];
}

/** @param {TrainRun} run one that is judged */
export function runBar(run) {
  const badge = h("span", { role: "status" });
  const epoch = stat("Epoch");
  const scores = h("div", { class: "row run-scores" });
  const pause = button("Pause", () => run.pause(), { icon: "pause", kind: "small" });
  const resume = button("Resume", () => run.resume(), { icon: "play", kind: "small" });
  const keep = button("Keep", () => run.patch({ scratch: false }), {
    icon: "keep",
    kind: "small",
    help: "This is a scratch run, which expires. Keep it on the Runs page.",
  });
  const open = h("a", { class: "button small", href: "./" }, "Open in the playground");
  const notices = h("div", { class: "stack run-notices" });
  const files = exportMenu(run, { kind: "small" });
  const actions = h("div", { class: "row push" }, pause, resume, keep, files, open);
  const row = h("div", { class: "row run-scores" }, badge, epoch.element, scores, actions);
  const element = h("div", { class: "stack" }, row, notices);

  const showScores = () => {
    setText(
      epoch.value,
      `${formatCount(run.epoch)} / ${formatCount(run.job?.spec.training.epochs)}`,
    );
    const figures = figuresOf(run).map(({ label, text, help }) => {
      const { element } = stat(label, text);
      element.dataset.help = help;
      return element;
    });
    fill(scores, figures).classList.toggle("judged", Boolean(run.result?.headline));
  };
  const showJob = async () => {
    const { job } = run;
    element.hidden = !job;
    if (!job) return;
    badge.className = `badge ${job.status}`;
    setText(badge, nameOf(job.status));
    pause.hidden = !job.editable || !run.active;
    resume.hidden = !job.editable || job.status !== "paused";
    keep.hidden = !job.editable || !job.scratch;
    showScores();
    open.href = await linkTo("./", { job: job.id });
  };
  for (const event of ["job", "reset"]) run.on(event, showJob);
  for (const event of ["history", "result", "points"]) run.on(event, showScores);
  showRunNotices(run, notices);
  showJob();
  return element;
}
