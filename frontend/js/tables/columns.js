/** A row for each of the table's columns: its role, type, gaps and histogram. */

import { fill, h } from "../lib/dom.js";
import { formatCount, formatNumber, nameOf, plural } from "../lib/format.js";
import { attempt } from "../lib/notices.js";
import { button } from "../lib/widgets.js";
import { splitColumns } from "../views/split-columns.js";
import { inputsOf } from "./inputs.js";

/** @typedef {import("../lib/api.js").Json} Json */

const PAGE = 50;
const MOST_BARS = 20;
const MOST_NAMED_CATEGORIES = 4;
const TYPES = ["number", "category", "date", "text"];
const HEADINGS = ["Use", "Column", "Type", "Gaps", "Histogram", "Values"];

export class ColumnList {
  #workspace;
  #form;
  #shown = PAGE;
  #rows = h("tbody");
  #search = h("input", {
    type: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
  });
  #more = button("Show more columns", () => this.#show(this.#shown + PAGE), { kind: "small" });
  #count = h("span", { class: "small muted" });
  element = h("div", { class: "stack" });

  /** @param {import("./workspace.js").Workspace} workspace @param {import("../lib/form.js").SpecForm} form */
  constructor(workspace, form) {
    this.#workspace = workspace;
    this.#form = form;
    this.#search.addEventListener("input", () => this.#show(PAGE));
    const headings = HEADINGS.map((text) =>
      h("th", { scope: "col", class: text === "Gaps" ? "number" : null }, text),
    );
    const table = h(
      "table",
      { class: "table column-list" },
      h("thead", null, h("tr", null, headings)),
      this.#rows,
    );
    fill(
      this.element,
      this.#search,
      h("div", { class: "table-scroll" }, table),
      h("div", { class: "row" }, this.#count, this.#more),
    );
    form.bind("columns", this.element, () => this.#show(this.#shown));
  }

  /** @param {number} most */
  #show(most) {
    const { table } = this.#workspace;
    if (!table) return;
    this.#shown = most;
    this.#search.hidden = table.columns.length <= PAGE;
    const sought = this.#search.hidden ? "" : this.#search.value.toLowerCase();
    /** @type {Json[]} */
    const found = table.columns.filter((/** @type {Json} */ { name }) =>
      name.toLowerCase().includes(sought),
    );
    const inputs = inputsOf(table, this.#form.spec.data).map(({ name }) => name);
    const { group_by, part_from } = splitColumns(table, this.#form.spec.data);
    const roles = new Map([
      [group_by, "it gives the groups"],
      [part_from, "it gives the parts"],
    ]);
    const focused = document.activeElement?.ariaLabel;
    fill(
      this.#rows,
      found.slice(0, most).map((column) => this.#row(column, inputs, roles)),
    );
    // The rows are new, and a keyboard user should stay where they were.
    for (const input of this.#rows.querySelectorAll("input")) {
      if (input.ariaLabel === focused) input.focus();
    }
    this.#more.hidden = found.length <= most;
    const filled = "Categories are one-hot, and gaps are filled from the training rows.";
    this.#count.textContent = `${plural(inputs.length, "input column")}. ${filled}`;
  }

  /** @param {Json} column @param {string[]} inputs @param {Map<unknown, string>} roles in the split */
  #row(column, inputs, roles) {
    const { name } = column;
    const left_out = roles.get(name) ?? column.left_out;
    const isTarget = [this.#form.spec.data.target].flat().includes(name);
    const used = inputs.includes(name);
    const toggle = () =>
      this.#form.set(
        "data.inputs",
        used ? inputs.filter((other) => other !== name) : this.#with(name, inputs),
      );
    const use = h("input", {
      type: "checkbox",
      checked: used,
      disabled: !column.task || (used && inputs.length === 1),
      "aria-label": `Use ${name}`,
      onchange: toggle,
    });
    /** @param {string} type */
    const retype = (type) => attempt(() => this.#workspace.correct({ types: { [name]: type } }));
    const type = h(
      "select",
      { "aria-label": `Type of ${name}`, onchange: () => retype(type.value) },
      TYPES.map((value) => h("option", { value, selected: value === column.type }, nameOf(value))),
    );
    return h(
      "tr",
      { class: used || isTarget ? null : "unused" },
      h("td", null, isTarget ? h("span", { class: "badge info" }, "Target") : use),
      h("th", { scope: "row" }, name),
      h("td", null, type),
      h(
        "td",
        { class: `number ${column.missing ? "gaps" : "no-gaps"}` },
        column.missing ? formatCount(column.missing) : "–",
      ),
      h("td", null, column.type !== "text" && histogram(column)),
      h(
        "td",
        { class: "small muted" },
        !used && !isTarget && left_out && h("span", { class: "badge" }, `Left out: ${left_out}`),
        " ",
        summary(column),
        " ",
        hasStrays(column) &&
          button("Make the rest gaps", () => retype(column.type), { kind: "small" }),
      ),
    );
  }

  /** `inputs` and one more, in the table's order. @param {string} added @param {string[]} inputs */
  #with(added, inputs) {
    const wanted = new Set([...inputs, added]);
    /** @type {Json[]} */
    const columns = this.#workspace.table?.columns;
    return columns.map(({ name }) => name).filter((name) => wanted.has(name));
  }
}

/** A table that an earlier release read does not say what settles its doubts. @param {Json} column */
const hasStrays = ({ doubt, settled_by, type }) =>
  settled_by === "types" || (doubt && type === "number");

/** @param {Json} column */
function histogram({ name, histogram: all, categories }) {
  /** @type {number[]} */
  const counts =
    all.length > MOST_BARS
      ? all.toSorted((/** @type {number} */ a, /** @type {number} */ b) => b - a)
      : all;
  const most = Math.max(...counts);
  const bars = counts.slice(0, MOST_BARS).map((count, at) =>
    h("span", {
      title: categories && counts === all ? `${categories[at]}: ${formatCount(count)}` : null,
      style: { height: count ? `max(1px, ${(100 * count) / most}%)` : "0" },
    }),
  );
  const kind = `histogram${categories ? " of-categories" : ""}`;
  return h("div", { class: kind, role: "img", "aria-label": `Histogram of ${name}` }, bars);
}

/** @param {Json} column */
function summary({ type, distinct, categories, min, max, mean, unit }) {
  if (!distinct) return "";
  if (type === "number") {
    const [low, high] = [min, max].map((end) =>
      Number.isInteger(end) && Math.abs(end) < 1e7 ? `${end}` : formatNumber(end),
    );
    return `${low} to ${high}, mean ${formatNumber(mean)}${unit ? ` (${unit})` : ""}`;
  }
  if (type === "date") {
    // A time of day has no date, and is a fraction of one.
    const part = min >= 0 && max < 1 ? [11, 16] : [0, 10];
    return [min, max]
      .map((days) => new Date(days * 864e5).toISOString().slice(...part))
      .join(" to ");
  }
  if (type === "text") return plural(distinct, "different value");
  const more = distinct - MOST_NAMED_CATEGORIES;
  return (
    categories.slice(0, MOST_NAMED_CATEGORIES).join(", ") + (more > 0 ? ` and ${more} more` : "")
  );
}
