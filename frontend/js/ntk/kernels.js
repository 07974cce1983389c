/** The kernel between the training rows, before and after training. */

import { h, setText } from "../lib/dom.js";
import { formatCount, formatNumber } from "../lib/format.js";
import { stat } from "../lib/widgets.js";
import { largestSize, MatrixView } from "../views/matrix.js";
import { caption, card, FITS, panel } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @type {Record<string, (cell: Json) => string>} */
const FACTS = {
  Rank: ({ kernel }) => `${formatCount(kernel.rank)} of ${formatCount(kernel.size)}`,
  "Condition number": ({ kernel }) => formatNumber(kernel.condition, 2),
  "Largest eigenvalue": ({ kernel }) => formatNumber(kernel.largest_eigenvalue),
  "Learning rate": (cell) => formatNumber(cell.learning_rate),
  "Kernel drift": (cell) => formatNumber(cell.kernel_drift),
  Parameters: (cell) => formatCount(cell.parameters),
};

/** The size that all but a few entries stay under, so that those few do not wash out the rest. @param {number[]} values */
function typicalTop(values) {
  const sizes = Float64Array.from(values, (value) => Math.abs(value)).sort();
  return sizes[Math.floor(0.97 * sizes.length)] || largestSize(values) || Number.MIN_VALUE;
}

/** @param {import("./comparison.js").Comparison} comparison */
export function kernelsCard(comparison) {
  const titles = ["Before training", "After training", "Change", FITS.infinite.title];
  const panels = titles.map((title) => {
    const view = new MatrixView(`The kernel matrix: ${title.toLowerCase()}`);
    return { view, ...panel(title, view.element) };
  });
  const facts = Object.entries(FACTS).map(([label, read]) => ({ read, ...stat(label) }));
  const about = caption();
  const element = card(
    "The kernel between training rows",
    [],
    h("div", { class: "columns panels kernels" }, ...panels.map((one) => one.element)),
    about,
    h("div", { class: "row facts" }, ...facts.map((one) => one.element)),
  );

  comparison.on("picture", () => {
    const { picture, points } = comparison;
    element.hidden = !picture;
    if (!picture) return;
    /** @type {(number[] | undefined)[]} */
    const [before = [], after, infinite] = ["before", "after", "infinite"].map((name) =>
      picture[`kernel_${name}`]?.flat(),
    );
    const change = after?.map((value, at) => value - before[at]);
    const matrices = [before, after, change, infinite];
    const rows = picture.kernel_before.length;
    for (const [index, { view, element: figure, note }] of panels.entries()) {
      const values = matrices[index];
      figure.hidden = !values;
      // A change that is small beside the kernel should look it.
      const limit = Math.max(typicalTop(values ?? []), values === change ? typicalTop(before) : 0);
      view.show(values ? { values, rows, columns: rows, limit } : null);
      setText(note, `up to ${formatNumber(largestSize(values ?? []))}`);
    }
    for (const { read, value } of facts) setText(value, read(picture.cell));
    const total = picture.cell.sizes.train;
    const which = rows < total ? `${rows} of the ${formatCount(total)} rows` : "The rows";
    const byTarget = points?.classes ? "class" : "target";
    const order = points?.input_names.length === 1 ? "input" : byTarget;
    setText(
      about,
      `${which}, in order of ${order}. Orange is positive, and blue negative. The change fades as it gets small beside the kernel.`,
    );
  });
  return element;
}
