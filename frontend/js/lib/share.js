/** Letting the class watch a job. It stays hidden on a server that only one person can reach. */

import { api, jobPath } from "./api.js";
import { copyLink } from "./copy-link.js";
import { h } from "./dom.js";
import { attempt } from "./notices.js";
import { session } from "./session.js";
import { checkbox } from "./widgets.js";

/** @typedef {import("./job.js").Job} Job */

/** What the class is told to watch must not expire. @param {string} id @param {boolean} shared */
export const setShared = (id, shared) =>
  api.patch(jobPath(id), shared ? { shared, scratch: false } : { shared });

export function shareControl() {
  /** @type {Job | null} */
  let job = null;
  let login = false;
  const link = copyLink("Link for watching", "Copy link for watching");
  const watching = h("div", { class: "stack" }, link.box, link.button);
  const toggle = checkbox("Let the class watch", false, (shared) => attempt(() => share(shared)));
  const input = /** @type {HTMLInputElement} */ (toggle.querySelector("input"));
  const about = "They follow it live from the Class page, and can fork it but not change it.";
  const note = h("p", { class: "small muted" }, about);
  const element = h("div", { class: "stack", hidden: true }, toggle, note, watching);
  element.style.cssText = "padding-top: var(--gap); border-top: 1px solid var(--line)";

  /** @param {boolean} shared */
  async function share(shared) {
    if (!job) return;
    try {
      const changed = await setShared(job.id, shared);
      if (changed.id === job?.id) job = changed;
    } finally {
      setJob(job);
    }
  }

  /** @param {Job | null} shown */
  function setJob(shown) {
    job = shown;
    element.hidden = !(login && job?.editable);
    watching.hidden = !job?.shared;
    input.checked = Boolean(job?.shared);
    if (job) link.box.value = `${location.origin}${location.pathname}#job=${job.id}`;
  }

  session.then((visitor) => {
    login = visitor.login;
    setJob(job);
  });
  return { element, setJob };
}
