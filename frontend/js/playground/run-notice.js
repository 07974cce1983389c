/** Says why a run has stopped or that it is someone else's, and where its model falls short. */

import { fill, h } from "../lib/dom.js";
import { formatCount, plural } from "../lib/format.js";

/** @typedef {import("../lib/train-run.js").TrainRun} TrainRun */

const WATCHING =
  "You are watching a shared run. Change any setting in the playground to get a copy of your own.";

/** @param {TrainRun} run @returns {[string, string] | null} a tone and a text */
function noticeOf({ job, result }) {
  if (!job) return null;
  if (job.status === "failed") return ["danger", job.error ?? "The run failed."];
  if (job.status === "cancelled") return ["info", "This run was cancelled. Play starts it again."];
  if (result?.divergence) return ["warning", `The run diverged. ${result.divergence.advice}`];
  if (result && (result.refit || result.stopped_early || result.kept_epoch < result.epoch)) {
    const { epoch, kept_epoch, stopped_early, refit } = result;
    const best = `validation cost was lowest at epoch ${formatCount(kept_epoch)}`;
    const kept = refit
      ? `. That model then trained on the validation rows too, for ${plural(refit.epochs, "epoch")}, and is kept`
      : ", whose weights are kept";
    const start = stopped_early ? `Stopped early at epoch ${formatCount(epoch)}: the` : "The";
    return ["info", `${start} ${best}${kept}.`];
  }
  return job.notice ? ["info", job.notice] : null;
}

/**
 * @param {TrainRun} run one that is judged
 * @param {HTMLElement} element
 * @param {{warns?: boolean}} [options] whether to say where it falls short, as a lesson's may on purpose
 */
export function showRunNotices(run, element, { warns = true } = {}) {
  let latest = "";
  const refresh = () => {
    const warnings = warns && !run.result?.divergence && run.result?.headline?.warnings.join(" ");
    const notices = [
      warnings && ["warning", warnings],
      noticeOf(run),
      run.job?.editable === false && ["info", WATCHING],
    ].filter(Boolean);
    if (JSON.stringify(notices) === latest) return;
    latest = JSON.stringify(notices);
    fill(
      element,
      notices.map(([tone, text]) => h("p", { class: `notice ${tone}` }, text)),
    );
  };
  for (const event of ["job", "reset", "result"]) run.on(event, refresh);
}
