/** The Runs page: saved jobs, and below them the scratch runs that would otherwise bury them. */

import { api, jobPath } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { attempt, Refusal } from "../lib/notices.js";
import { session } from "../lib/session.js";
import { oneAtATime } from "../lib/timing.js";
import { button, checkbox, fileButton, segmented } from "../lib/widgets.js";
import { confirmed } from "./confirm.js";
import { pageOf } from "./describe.js";
import { jobList } from "./list.js";
import { poll } from "./poll.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_AT_ONCE = 500;
/** @type {[string | null, string][]} */
const KINDS = [
  [null, "All"],
  ["train", "Training"],
  ["sweep", "Sweeps"],
  ["ntk", "NTK"],
];

/** @type {Json} */
const filters = { kind: null, everyone: false };
/** @type {() => Promise<void>} */
const refresh = oneAtATime(() => Promise.all(lists.map((list) => list.refresh())));

async function clearScratch() {
  const { jobs } = await api.get("jobs", { ...filters, scratch: true, limit: MOST_AT_ONCE });
  /** @type {Json[]} */
  const own = jobs.filter((/** @type {Json} */ job) => job.editable);
  const open = own.some((job) => job.member) ? "members have open" : "are open in another tab";
  const about = `Any that ${open} end too. Saved jobs stay.`;
  if (!(await confirmed(`Delete ${plural(own.length, "scratch run")}?`, about, "Delete"))) return;
  for (const { id } of own) {
    // Another tab may have kept or deleted it while the question was open.
    const job = await api.get(jobPath(id)).catch(() => null);
    if (job?.scratch) await api.delete(jobPath(id));
  }
  await refresh();
}

/** @param {File} file an exported set-up, or a result that holds one */
async function runFile(file) {
  const content = await new Response(file).json().catch(() => null);
  if (content?.constructor !== Object) {
    throw new Refusal(`${file.name} is not a set-up. Choose a JSON file, saved as UTF-8.`);
  }
  if (content.custom_network) throw new Refusal("A custom network runs only in Python.");
  // The server brings an old result's spec up to date by these. The rest can be too large to send.
  const { format, spec, task, cells } = content;
  const job = await api.post(
    "jobs",
    format ? { format, spec, task, cells: cells?.slice(0, 1) } : content,
  );
  location.assign(`${pageOf(job)}#job=${job.id}`);
}

/** @param {Json} change */
function filter(change) {
  Object.assign(filters, change);
  for (const list of lists) list.rewind();
  attempt(refresh);
}

const playground = h("a", { href: "./" }, "playground");
const saved = {
  title: "Saved",
  empty: h("p", null, "Nothing here yet. Train a network in the ", playground, " and keep it."),
};
const scratch = {
  title: "Scratch",
  about:
    "Unsaved runs. They stop when nobody watches, and expire in a day or as newer ones replace them.",
  empty: "No scratch runs.",
  action: button("Delete all", clearScratch, { kind: "small push" }),
};
const lists = [
  jobList(saved, () => ({ ...filters, scratch: false }), refresh),
  jobList(scratch, () => ({ ...filters, scratch: true }), refresh),
];

const kinds = segmented("Kind of job", KINDS, null, (kind) => filter({ kind }));
const everyone = checkbox("The class's jobs too", false, (all) => filter({ everyone: all }));
everyone.hidden = true;
session.then(({ login, role }) => {
  everyone.hidden = !login || role !== "owner";
});
const { opener, input } = fileButton("Run a set-up file", runFile, {
  accept: ".json,application/json",
  help: "Start a job from a JSON file, such as one that Export saved.",
});
fill(byId("toolbar"), kinds.element, everyone, h("div", { class: "push" }, opener, input));
fill(byId("lists"), lists[0].element, lists[1].element);

poll(refresh);
