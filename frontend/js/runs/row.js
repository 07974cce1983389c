/** One job in a list. It is updated in place, so that focus, typing and menus outlast a refresh. */

import { exportButton } from "../exports/menu.js";
import { api, jobPath } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";
import { attempt } from "../lib/notices.js";
import { button } from "../lib/widgets.js";
import { confirmed } from "./confirm.js";
import { ageOf, detailsOf, kindOf, pageOf, progressOf, titleOf } from "./describe.js";

/** @typedef {import("../lib/api.js").Json} Json */

const QUIET = { kind: "quiet", iconOnly: true };
const LONGEST_NAME = 200;

/** @param {Json} job @param {() => Promise<unknown>} changed */
export function jobRow(job, changed) {
  /** @param {Promise<unknown>} request */
  const act = (request) => request.finally(changed);
  const link = h("a", { href: `${pageOf(job)}#job=${job.id}` });
  const name = nameBox(async (text) => {
    // Whoever names a run wants it, so it must not expire.
    const change = text ? { name: text, scratch: false } : { name: null };
    await act(api.patch(jobPath(job.id), change));
  }, link);
  const shared = h("span", { class: "badge info" }, "Shared");
  const details = h("p", { class: "small muted" });
  const problem = h("p", { class: "small run-problem" });
  const badge = h("span");
  const progress = h("span", { class: "small muted number" });
  const age = h("time", { class: "small muted run-age" });

  const remove = async () => {
    const about = `“${titleOf(job)}” and all of its results will be gone for good.`;
    const trifle = job.scratch && !job.member;
    if (trifle || (await confirmed("Delete this job?", about, "Delete"))) {
      await act(api.delete(jobPath(job.id)));
    }
  };
  /** @param {string} command */
  const send = (command) => () => act(api.post(jobPath(job.id, command)));
  const keep = button("Keep", () => act(api.patch(jobPath(job.id), { scratch: false })), {
    icon: "keep",
    kind: "small",
  });
  const pause = button("Pause", send("pause"), { ...QUIET, icon: "pause" });
  const resume = button("Resume", send("resume"), { ...QUIET, icon: "play" });
  const rename = button("Rename", () => name.edit(job.name ?? ""), { ...QUIET, icon: "pencil" });
  const trash = button("Delete", remove, { ...QUIET, icon: "trash" });
  const files = exportButton(() => ({ id: job.id, spec: job.spec }), QUIET);

  const title = h("div", { class: "run-title" }, link, name.input, shared);
  const element = h(
    "li",
    { class: "run", "data-job": job.id },
    h("div", { class: "run-about" }, title, details, problem),
    h("span", { class: "small muted run-kind" }, kindOf(job)),
    h("div", { class: "run-state" }, badge, progress),
    age,
    h("div", { class: "run-actions" }, keep, pause, resume, rename, files, trash),
  );

  /** @param {Json} latest */
  function show(latest) {
    job = latest;
    setText(link, titleOf(job));
    link.title = job.name ?? "";
    setText(details, detailsOf(job));
    setText(problem, job.error ?? "");
    setText(badge, nameOf(job.status));
    setText(progress, progressOf(job));
    setText(age, ageOf(job.created));
    age.title = new Date(1000 * job.created).toLocaleString();
    badge.className = `badge ${job.status}`;
    shared.hidden = !job.shared;
    rename.hidden = trash.hidden = !job.editable;
    keep.hidden = !job.editable || !job.scratch;
    pause.hidden = !job.editable || !["queued", "running"].includes(job.status);
    // Scratch stops again by itself while nobody watches it.
    const stopped = ["paused", "cancelled", "failed"].includes(job.status);
    resume.hidden = !job.editable || job.scratch || !stopped;
  }
  return { element, show };
}

/** A box that takes the place of `link` while a name is typed. @param {(name: string) => Promise<void>} save @param {HTMLElement} link */
function nameBox(save, link) {
  const input = h("input", {
    type: "text",
    "aria-label": "Name",
    maxlength: LONGEST_NAME,
    hidden: true,
  });
  let before = "";
  /** @param {boolean} wanted */
  const finish = (wanted) => {
    if (!link.hidden) return;
    link.hidden = false;
    if (document.activeElement === input) link.focus();
    input.hidden = true;
    if (wanted && input.value.trim() !== before) attempt(() => save(input.value.trim()));
  };
  input.addEventListener("blur", () => finish(true));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault(); // or Enter would go on to follow the link
    finish(event.key === "Enter");
  });
  /** @param {string} name */
  const edit = (name) => {
    input.value = before = name;
    input.hidden = false;
    link.hidden = true;
    input.focus();
    input.select();
  };
  return { input, edit };
}
