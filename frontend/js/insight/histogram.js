/** A small histogram of a layer's values. */

import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";

/** @typedef {{range: number[], shares: number[], spread: number | null}} Histogram */

/** @param {number} value */
const tick = (value) => formatNumber(value, 2).replace(/\.0+$|(\.\d*[1-9])0+$/, "$1");

/** @param {string} name @param {Histogram} values @param {number[]} [window] another than their own range, to compare with others */
export function histogram(name, { range, shares, spread }, [low, high] = range) {
  const tallest = Math.max(...shares) || 1;
  const bars = shares.map((share) => h("i", { style: { height: `${(100 * share) / tallest}%` } }));
  const style = {
    "margin-left": `${(100 * (range[0] - low)) / (high - low)}%`,
    width: `${(100 * (range[1] - range[0])) / (high - low)}%`,
  };
  const label = `${name}: between ${range.map(tick).join(" and ")}, spread ${formatNumber(spread)}`;
  return h(
    "div",
    { class: "histogram", role: "img", "aria-label": label },
    h("div", { class: "bars", style }, bars),
    h(
      "div",
      { class: "ticks" },
      [low, (low + high) / 2, high].map((value) => h("span", null, tick(value))),
    ),
  );
}
