/** The Learn page: the list of lessons, or the one that `?lesson=` names. */

import { api } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { attempt, toast } from "../lib/notices.js";
import { block } from "./prose.js";

/** @typedef {import("../lib/api.js").Json} Json */

const ABOUT =
  "From one neuron to the tangent kernel. Each lesson is a short read beside an experiment that " +
  "trains real networks in seconds. You need only derivatives, and a little about matrices.";

/** @param {Json} lesson */
const addressOf = ({ name }) => `learn.html?lesson=${name}`;

/** @param {Json[]} lessons */
function contents(lessons) {
  const cards = lessons.map((lesson, at) =>
    h(
      "li",
      null,
      h(
        "a",
        { class: "card", href: addressOf(lesson) },
        h("span", { class: "lesson-number" }, at + 1),
        h("h2", null, lesson.title),
        h("p", { class: "muted" }, lesson.summary),
      ),
    ),
  );
  return [
    h("div", { class: "page-head" }, h("h1", null, "Learn"), h("p", null, ABOUT)),
    h("ol", { class: "contents" }, cards),
  ];
}

/** @param {Json[]} lessons @param {number} current */
function lessonLinks(lessons, current) {
  const links = lessons.map((lesson, at) => {
    const properties = {
      class: "lesson-number",
      href: addressOf(lesson),
      "aria-label": `${at + 1}. ${lesson.title}`,
      "aria-current": at === current ? "page" : null,
      "data-help": lesson.title,
    };
    return h("a", properties, at + 1);
  });
  return h("nav", { class: "lesson-links", "aria-label": "Lessons" }, links);
}

/** @param {Json[]} lessons @param {number} at */
async function lessonPage(lessons, at) {
  const [lesson, { experiment }] = await Promise.all([
    api.get(`lessons/${lessons[at].name}`),
    import("./experiment.js"),
  ]);
  const next = lessons.at(at + 1);
  const onward = next
    ? h("a", { class: "button", href: addressOf(next) }, `Next: ${next.title} →`)
    : h("a", { class: "button", href: "./" }, "Now try your own, in the playground →");
  document.title = `${lesson.title} · Descent Lab`;
  const head = [h("h1", null, lesson.title), h("p", null, lesson.summary)];
  return [
    h(
      "div",
      { class: "lesson-head" },
      h("div", { class: "page-head" }, head),
      lessonLinks(lessons, at),
    ),
    h(
      "div",
      { class: "lesson" },
      h("article", { class: "prose" }, lesson.text.map(block)),
      h("div", { class: "stack" }, experiment(lesson), h("div", { class: "onward" }, onward)),
    ),
  ];
}

await attempt(async () => {
  /** @type {Json[]} */
  const lessons = await api.get("lessons");
  const wanted = new URLSearchParams(location.search).get("lesson");
  const at = lessons.findIndex(({ name }) => name === wanted);
  if (wanted && at < 0) toast("There is no such lesson. Choose one of these.", "warning");
  fill(byId("learn"), at < 0 ? contents(lessons) : await lessonPage(lessons, at));
});
