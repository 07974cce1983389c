/** The Class page: the owner's class link, and what has been shared for watching. */

import { api } from "../lib/api.js";
import { copyLink } from "../lib/copy-link.js";
import { byId, fill, h } from "../lib/dom.js";
import { nameOf, plural } from "../lib/format.js";
import { session } from "../lib/session.js";
import { sleep } from "../lib/timing.js";
import { button } from "../lib/widgets.js";

/** @typedef {import("../lib/api.js").Json} Json */

const REFRESH_MS = 3000;

/** @param {Json} job */
function pageOf({ kind, spec }) {
  if (kind === "sweep") return spec.search ? "search.html" : "double-descent.html";
  if (kind === "ntk") return "ntk.html";
  if (spec.data.source.startsWith("mnist")) return "digits.html";
  return spec.data.source === "table" ? "tables.html" : "./";
}

/** @param {Json} job */
function sharedJob(job) {
  const title = job.name ?? `${nameOf(job.spec.data.source)} (${job.id})`;
  const link = h("a", { href: `${pageOf(job)}#job=${job.id}` }, title);
  return h("li", { class: "row" }, link, h("span", { class: `badge ${job.status}` }, job.status));
}

/** @param {Json[]} jobs */
function sharedJobs(jobs) {
  const hint = "Nothing yet. To share a run, open Share in the playground and let the class watch.";
  return [jobs.length ? h("ul", null, jobs.map(sharedJob)) : h("p", { class: "muted" }, hint)];
}

/** @param {{link: string | null, members: number}} state */
function classLink({ link, members }) {
  /** @param {Promise<unknown>} change */
  const after = (change) => change.then(refresh);
  const copy = copyLink("Class link");
  copy.box.value = link ?? "";
  const open = () => after(api.post("class"));
  const close = () => after(api.delete("class"));
  const end = () =>
    confirm("Every member loses access to their jobs and tables. End the class?") &&
    after(api.delete("class?sign_out=true"));
  const about = link
    ? "Anybody who opens this link joins the class."
    : "Nobody can join until you make a link.";
  return [
    h("h2", null, "Class link"),
    h("p", null, `${about} ${plural(members, "member")} so far.`),
    link && copy.box,
    h(
      "div",
      { class: "row" },
      link ? copy.button : button("Make a class link", open, { kind: "primary" }),
      link && button("Close the link", close, { help: "Those who have joined stay members." }),
      members > 0 && button("End the class", end, { kind: "danger" }),
    ),
  ];
}

function membership() {
  const about = "Your jobs and tables are tied to this browser. If you sign out, you lose them.";
  return [h("h2", null, "You are a member"), h("p", null, about), signOut(about)];
}

/** @param {string} warning */
function signOut(warning) {
  const leave = async () => {
    if (!confirm(warning)) return;
    await api.delete("session");
    location.assign("join.html");
  };
  return h("div", { class: "row" }, button("Sign out", leave, { kind: "small" }));
}

function privateServer() {
  return [
    h("h2", null, "Only this computer can reach this server"),
    h("p", null, "To let a class in, start it on the network, and open the link that it prints:"),
    h("pre", null, "descentlab --host 0.0.0.0"),
  ];
}

/** @type {Map<string, string>} */
const shown = new Map();

/**
 * Redraw a part only when its state is new, so that focus and selection outlast a refresh.
 * @template State
 * @param {string} id @param {State} state
 * @param {(state: State) => import("../lib/dom.js").Child[]} draw
 */
function show(id, state, draw) {
  const key = JSON.stringify(state);
  if (shown.get(id) !== key) fill(byId(id), draw(state));
  shown.set(id, key);
}

async function refresh() {
  const { role, login } = await session;
  if (!login) show("role", null, privateServer);
  else if (role === "member") show("role", null, membership);
  else {
    const leave = signOut("To sign in again, you need the link that the server printed.");
    show("role", await api.get("class"), (state) => [...classLink(state), leave]);
  }
  const { jobs } = await api.get("jobs", { shared: true });
  const steady = jobs.map((/** @type {Json} */ { id, kind, name, status, spec }) => {
    return { id, kind, name, status, spec };
  });
  show("shared", steady, sharedJobs);
}

for (;;) {
  // The shell says when the connection is lost.
  await refresh().catch(() => {});
  await sleep(REFRESH_MS);
}
