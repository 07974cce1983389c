/** A card with one page of jobs. */

import { api } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { jobRow } from "./row.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/dom.js").Child} Child */

const PAGE = 20;

/**
 * @param {{title: string, about?: string, empty: Child, action?: HTMLElement}} parts
 *   `action` is shown while there are jobs
 * @param {() => Json} filters
 * @param {() => Promise<unknown>} refreshAll
 */
export function jobList({ title, about, empty, action }, filters, refreshAll) {
  /** @type {Map<string, ReturnType<typeof jobRow>>} */
  let rows = new Map();
  let offset = 0;
  /** @param {number} pages */
  const turn = (pages) => () => {
    offset = Math.max(0, offset + pages * PAGE);
    return refreshAll();
  };
  const heading = h("h2", { tabindex: -1 }, title);
  const count = h("span", { class: "badge number", hidden: true });
  const list = h("ul", { class: "runs" });
  const nothing = h("div", { class: "empty", hidden: true }, empty);
  const range = h("span", { class: "small muted number push" });
  const newer = button("Newer", turn(-1), { kind: "small" });
  const older = button("Older", turn(1), { kind: "small" });
  const pager = h("div", { class: "row runs-pager", hidden: true }, range, newer, older);
  const element = h(
    "section",
    { class: "card", "aria-label": title },
    h("div", { class: "card-head" }, heading, count, action),
    about && h("p", { class: "small muted" }, about),
    list,
    nothing,
    pager,
  );

  /** @param {Json[]} jobs */
  function showRows(jobs) {
    const former = rows;
    rows = new Map(jobs.map((job) => [job.id, former.get(job.id) ?? jobRow(job, refreshAll)]));
    for (const [id, row] of former) {
      if (rows.has(id)) continue;
      if (row.element.contains(document.activeElement)) heading.focus({ preventScroll: true });
      row.element.remove();
    }
    for (const [index, row] of [...rows.values()].entries()) {
      row.show(jobs[index]);
      const there = list.children[index] ?? null;
      if (there !== row.element) list.insertBefore(row.element, there);
    }
  }

  /** @returns {Promise<void>} */
  async function refresh() {
    const { jobs, total } = await api.get("jobs", { ...filters(), limit: PAGE, offset });
    if (offset && offset >= total) {
      offset = PAGE * Math.max(0, Math.ceil(total / PAGE) - 1);
      return refresh();
    }
    showRows(jobs);
    setText(count, formatCount(total));
    const [first, last] = [offset + 1, offset + jobs.length].map(formatCount);
    setText(range, `${first}–${last} of ${formatCount(total)}`);
    count.hidden = list.hidden = !total;
    if (action) action.hidden = !total;
    nothing.hidden = total > 0;
    pager.hidden = total <= PAGE;
    newer.disabled = !offset;
    older.disabled = offset + PAGE >= total;
  }

  const rewind = () => {
    offset = 0;
  };
  return { element, refresh, rewind };
}
