/** Says why a run has stopped, or that it is someone else's. */

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { attempt } from "../lib/notices.js";

/** @typedef {import("../lib/train-run.js").TrainRun} TrainRun */

const WATCHING =
  "You are watching a shared run. Change any setting in the playground to get a copy of your own.";

/** @param {TrainRun} run @returns {Promise<[string, string] | null>} a tone and a text */
async function noticeOf(run) {
  const { job } = run;
  if (!job) return null;
  if (job.status === "failed") return ["danger", job.error ?? "The run failed."];
  if (job.status === "cancelled") return ["info", "This run was cancelled. Play starts it again."];
  const early = job.status === "done" && job.epoch < job.spec.training.epochs;
  if (job.status === "diverged" || early) {
    const { divergence, epoch, kept_epoch } = await api.get(run.path("result"));
    if (divergence) return ["warning", `The run diverged. ${divergence.advice}`];
    const best = `validation cost was lowest at epoch ${formatCount(kept_epoch)}, whose weights are kept`;
    return ["info", `Stopped early at epoch ${formatCount(epoch)}: the ${best}.`];
  }
  if (!job.editable) return ["info", WATCHING];
  return job.notice ? ["info", job.notice] : null;
}

/** @param {TrainRun} run @param {HTMLElement} element */
export function showRunNotices(run, element) {
  let latest = "";
  const refresh = async () => {
    const state = JSON.stringify([run.job?.id, run.job?.status, run.job?.notice]);
    if (state === latest) return;
    latest = state;
    const notice = await noticeOf(run);
    if (state === latest)
      fill(element, notice && h("p", { class: `notice ${notice[0]}` }, notice[1]));
  };
  for (const event of ["job", "reset"]) run.on(event, () => attempt(refresh));
}
