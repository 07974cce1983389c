/** The confusion matrix: a row for each true class, and a column for each prediction. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";

export class ConfusionMatrix {
  #table = h("table", { class: "confusion" });
  /** @type {HTMLElement[][]} */
  #cells = [];
  #layout = "";
  element = h(
    "div",
    { class: "table-scroll", tabindex: 0, role: "group", "aria-label": "Confusion matrix" },
    this.#table,
  );

  /**
   * @param {Record<string, number[][]> | undefined} confusion a frame's; its held-out part is shown
   * @param {unknown[]} classes
   */
  show(confusion, classes) {
    const part = ["test", "validation", "train"].find((name) => confusion?.[name]);
    const layout = JSON.stringify([part, classes]);
    if (layout !== this.#layout) this.#build(part, classes);
    this.#layout = layout;
    if (!part || !confusion) return;
    for (const [row, counts] of confusion[part].entries()) {
      const total = counts.reduce((sum, count) => sum + count, 0) || 1;
      for (const [column, count] of counts.entries()) {
        const cell = this.#cells[row][column];
        setText(cell, formatCount(count));
        // The root keeps a few mistakes visible beside many right answers.
        cell.style.setProperty("--share", Math.sqrt(count / total).toFixed(2));
      }
    }
  }

  /** @param {string | undefined} part @param {unknown[]} classes */
  #build(part, classes) {
    if (!part) {
      fill(this.#table, h("caption", null, "No confusion matrix: too many classes or rows."));
      return;
    }
    /** @param {unknown} label @param {string} scope */
    const header = (label, scope) => h("th", { scope, title: `${label}` }, `${label}`);
    this.#cells = classes.map((_, row) =>
      classes.map((_, column) => h("td", { class: row === column ? "right" : null })),
    );
    const top = classes.map((label) => header(label, "col"));
    const rows = classes.map((label, row) => h("tr", null, header(label, "row"), this.#cells[row]));
    this.#table.style.setProperty("--classes", `${classes.length}`);
    fill(
      this.#table,
      h("caption", null, `True class down, predicted across (${part} rows)`),
      h("thead", null, h("tr", null, h("td"), top)),
      h("tbody", null, rows),
    );
  }
}
