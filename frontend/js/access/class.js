/** The Class page: the owner's class link, and what is shared for watching. */

import { api } from "../lib/api.js";
import { copyLink } from "../lib/copy-link.js";
import { byId, fill, h } from "../lib/dom.js";
import { nameOf, plural } from "../lib/format.js";
import { session } from "../lib/session.js";
import { setShared } from "../lib/share.js";
import { button } from "../lib/widgets.js";
import { confirmed } from "../runs/confirm.js";
import { detailsOf, kindOf, memberName, pageOf, titleOf } from "../runs/describe.js";
import { poll } from "../runs/poll.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_OFFERED = 5;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** @param {Json} job */
function jobRow(job) {
  const toggle = () => setShared(job.id, !job.shared).then(refresh);
  const link = h("a", { href: `${pageOf(job)}#job=${job.id}` }, titleOf(job));
  const details = h("p", { class: "small muted" }, `${kindOf(job)} · ${detailsOf(job)}`);
  return h(
    "li",
    { class: "row" },
    h("div", null, link, details),
    h("span", { class: `badge ${job.status}` }, nameOf(job.status)),
    job.editable && button(job.shared ? "Stop sharing" : "Share", toggle, { kind: "small" }),
  );
}

/** @param {string} id @param {Json[]} jobs @param {string} hint shown if there are none */
function showJobs(id, jobs, hint) {
  const state = jobs.map((job) => [job.id, job.name, job.status]);
  show(id, state, () => [
    jobs.length ? h("ul", null, jobs.map(jobRow)) : h("p", { class: "muted" }, hint),
  ]);
}

/** @param {{link: string | null, members: number}} state */
function classLink({ link, members }) {
  const copy = copyLink("Class link");
  copy.box.value = link ?? "";
  const open = () => api.post("class").then(refresh);
  const close = () => api.delete("class").then(refresh);
  const end = async () => {
    const loss = "Every member loses access to their jobs and tables.";
    if (await confirmed("End the class?", loss, "End the class")) {
      await api.delete("class?sign_out=true").then(refresh);
    }
  };
  const about = link
    ? "Anybody who opens this link joins the class."
    : "Nobody can join until you make a link.";
  const unreachable =
    "This address only works on this computer. For a class, start the server with " +
    "--host 0.0.0.0, or give its real address as --public-url.";
  const count = h("span", { class: "badge push" }, plural(members, "member"));
  return [
    h("div", { class: "row" }, h("h2", null, "Class link"), count),
    h("p", null, about),
    link && copy.box,
    link &&
      LOOPBACK.test(new URL(link).hostname) &&
      h("p", { class: "notice warning" }, unreachable),
    h(
      "div",
      { class: "row" },
      link ? copy.button : button("Make a class link", open, { kind: "primary" }),
      link && button("Close the link", close, { help: "Those who have joined stay members." }),
      members > 0 && button("End the class", end, { kind: "danger push" }),
    ),
  ];
}

const membership = () => [
  h("h2", null, "You are a member"),
  h("p", null, "Your jobs and tables are tied to this browser. Export what you want to keep."),
  h("p", null, "The server's owner sees them as those of ", h("b", null, memberName(member)), "."),
];

const privateServer = () => [
  h("h2", null, "Only this computer can reach this server"),
  h("p", null, "To let a class in, start it on the network, and open the link that it prints:"),
  h("pre", null, "descentlab --host 0.0.0.0"),
];

async function signOut() {
  const warning =
    role === "owner"
      ? "To sign in again, you need your token or the link that the server printed."
      : "You lose your jobs and tables: joining again makes you a new member.";
  if (!(await confirmed("Sign out?", warning, "Sign out"))) return;
  await api.delete("session");
  location.assign("join.html");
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
  if (role === "owner") show("role", await api.get("class"), classLink);
  const shared = await api.get("jobs", { shared: true });
  const own = await api.get("jobs", { shared: false, limit: MOST_OFFERED });
  showJobs("shared", shared.jobs, "Nothing yet. Whatever is shared appears here by itself.");
  showJobs("own", own.jobs, "Start a run or a sweep, and you can share it from here.");
}

const { role, login, member } = /** @type {Json} */ (await session);
byId("jobs").hidden = !login;
if (login) byId("title").append(button("Sign out", signOut, { kind: "small push" }));
if (!login || role === "member") show("role", null, login ? membership : privateServer);
if (login) poll(refresh);
