/** Launching a study, its progress, and cancelling or resuming it. */

import { exportMenu } from "../exports/menu.js";
import { h, setText } from "../lib/dom.js";
import { formatCount, formatDuration, nameOf } from "../lib/format.js";
import { button } from "../lib/widgets.js";

/**
 * @param {import("../lib/study-run.js").StudyRun} run
 * @param {string} label of the button that launches
 * @param {() => Promise<unknown>} launch
 */
export function studyBar(run, label, launch) {
  let launching = false;
  const start = button(
    label,
    async () => {
      launching = true;
      show();
      await launch().finally(() => {
        launching = false;
        show();
      });
    },
    { icon: "play", kind: "primary" },
  );
  const cancel = button("Cancel", () => run.cancel(), { icon: "stop" });
  const resume = button("Resume", () => run.resume(), { icon: "play" });
  const badge = h("span", { role: "status" });
  const count = h("span", { class: "small muted number" });
  const progress = h("progress", { max: 1, "aria-label": "Progress" });
  const problem = h("p", { class: "notice danger", role: "alert" });

  function show() {
    /** @type {import("../lib/api.js").Json | null} */
    const job = run.job;
    start.disabled = launching || (run.active && job?.editable);
    cancel.hidden = !job?.editable || !run.active;
    resume.hidden = !job?.editable || !["paused", "cancelled", "failed"].includes(job.status);
    badge.hidden = count.hidden = !job;
    progress.hidden = !run.active;
    problem.hidden = !job?.error;
    if (!job) return;
    badge.className = `badge ${job.status}`;
    setText(badge, nameOf(job.status));
    const left = run.active && job.seconds_left ? `, ${formatDuration(job.seconds_left)} left` : "";
    setText(count, `${formatCount(job.cells_done)} of ${formatCount(job.cells)} trained${left}`);
    progress.value = job.progress;
    setText(problem, job.error ?? "");
  }

  for (const event of ["reset", "job"]) run.on(event, show);
  show();
  const files = exportMenu(run, { kind: "small" });
  files.classList.add("push");
  const row = h("div", { class: "row" }, start, cancel, resume, badge, count, files);
  return h("div", { class: "stack" }, row, progress, problem);
}
