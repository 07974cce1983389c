/** Equations, which the server gives as MathML, and matrices of numbers. */

import { h } from "../lib/dom.js";
import { formatCount, formatNumber } from "../lib/format.js";
import { largestSize } from "../views/matrix.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const parser = new DOMParser();

/** Only for the server's own equations: no user's text gets into them. @param {string} mathml */
export const math = (mathml) =>
  document.importNode(parser.parseFromString(mathml, "application/xml").documentElement, true);

/** @param {string} letter @param {number} layer */
export const symbol = (letter, layer) =>
  h("span", { class: "symbol" }, h("i", null, letter), h("sup", null, layer));

/** @param {number | null} value @param {number} [decimals] */
export const fixed = (value, decimals = 3) =>
  value === null
    ? "–"
    : value
        .toFixed(decimals)
        .replace(/^-(?=[0.]+$)/, "")
        .replace("-", "−");

/** @param {number[]} values */
export const column = (values) => values.map((value) => [value]);

/**
 * A matrix in brackets, shaded by sign and size, under its name and shape. Very small or large
 * entries share a power of ten.
 * @param {Child | Child[]} name
 * @param {number[][]} rows
 * @param {{shape?: number[], bySign?: boolean}} [options] `shape` is that of the whole, if these
 *   rows are a part; `bySign` shades even the smallest entries clearly
 */
export function numberGrid(name, rows, { shape = [rows.length, rows[0].length], bySign } = {}) {
  const largest = largestSize(rows.flat());
  const lone = rows.flat().length === 1;
  const plain = lone || !largest || (largest >= 0.02 && largest < 100);
  const power = plain ? 0 : Math.floor(Math.log10(largest));
  /** @param {number} value */
  const cell = (value) => {
    const size = Math.abs(value) / (largest || 1);
    const shade = value && bySign ? 0.55 + 0.45 * size : size;
    const style = { "--tone": value < 0 ? "var(--negative)" : "var(--positive)", "--share": shade };
    return h(
      "td",
      { style },
      lone && largest < 0.02 ? formatNumber(value, 2) : fixed(value && value / 10 ** power),
    );
  };
  const caption = h(
    "figcaption",
    null,
    h("span", null, name),
    h("small", null, shape.map(formatCount).join(" × ")),
  );
  const body = rows.map((row) => h("tr", null, row.map(cell)));
  const factor = !plain && h("small", null, "× 10", h("sup", null, fixed(power, 0)));
  return h("figure", { class: "number-grid" }, caption, h("table", null, body), factor);
}
