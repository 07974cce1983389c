/** A lesson's words and equations, which the server has already parsed. */

import { math } from "../insight/maths.js";
import { h } from "../lib/dom.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json[]} pieces @returns {import("../lib/dom.js").Child[]} */
export const inline = (pieces) =>
  pieces.map((piece) =>
    piece.math
      ? h("span", { class: "unbroken" }, piece.before, math(piece.math), piece.after)
      : (piece.text ?? h("strong", null, piece.term)),
  );

/** @param {Json} block */
export const block = ({ paragraph, equations }) =>
  paragraph
    ? h("p", null, inline(paragraph))
    : h("div", { class: "equations" }, ...equations.map(math));
