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

/** A logarithmic axis. Plotly's own ticks mix notations, so these are chosen to suit `values`. @param {string} text @param {(number | null)[]} values */
export function logAxis(text, values) {
  const powers = values.flatMap((value) => (value && value > 0 ? [Math.log10(value)] : []));
  const [low, high] = [Math.floor(Math.min(...powers)), Math.ceil(Math.max(...powers))];
  const axis = { type: "log", title: { text } };
  if (!(low >= -4 && high <= 5 && high - low <= 4)) {
    return { ...axis, dtick: Math.max(1, Math.ceil((high - low) / 7)) };
  }
  const tickvals = Array.from({ length: Math.max(high - low + 1, 0) }, (_, i) => low + i).flatMap(
    (power) => [1, 3].map((lead) => Number(`${lead}e${power}`)),
  );
  return { ...axis, tickvals, ticktext: tickvals.map(String) };
}
