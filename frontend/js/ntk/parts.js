/** The pieces that this page's cards are made of. */

import { h } from "../lib/dom.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/** Each of the three fits has one name and one colour token throughout. */
export const FITS = {
  network: { title: "Network", colour: "accent" },
  linearized: { title: "Linearisation", colour: "test" },
  infinite: { title: "Infinite width", colour: "class-2" },
};

/** A card that stays hidden until it has something to show. @param {string} title @param {Child[]} tools @param {...Child} content */
export function card(title, tools, ...content) {
  const head = h(
    "div",
    { class: "card-head" },
    h("h2", null, title),
    h("div", { class: "row push" }, tools),
  );
  return h("section", { class: "card stack", "aria-label": title, hidden: true }, head, ...content);
}

/** @param {...Child} cards */
export const sideBySide = (...cards) => h("div", { class: "columns" }, ...cards);

/** A view under its title, beside which `note` can hold a figure. @param {string} title @param {...Child} content */
export function panel(title, ...content) {
  const [heading, note] = [h("h3", null, title), h("span", { class: "small muted number" })];
  const element = h("figure", null, h("figcaption", null, heading, note), ...content);
  return { element, heading, note };
}

/** @param {string} [text] */
export const caption = (text) => h("p", { class: "small muted" }, text);

/** A logarithmic axis that labels only its powers of ten, unless it spans few. @param {string} text */
export const logAxis = (text) => ({ type: "log", title: { text }, minorloglabels: "complete" });
