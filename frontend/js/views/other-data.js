/** The menu of data that has no thumbnail: built-in sets, and uploaded tables with their target. */

import { api } from "../lib/api.js";
import { fill, h, uniqueId } from "../lib/dom.js";
import { attempt } from "../lib/notices.js";

/** @typedef {import("../lib/api.js").Json} Json */

const BUILT_IN = [
  ["auto_mpg", "Auto MPG"],
  ["two_scales", "Two scales"],
  ["mnist_sample", "MNIST sample"],
];
/** Data that only a link can bring. @type {Record<string, string>} */
const LINKED = { points: "Inline rows", mnist: "MNIST", table: "A table" };

/** @param {string} value @param {string} text */
const option = (value, text) => h("option", { value }, text);

export class OtherData {
  /** @type {Json | null} */
  #data = null;
  /** @type {Json[]} */
  #tables = [];
  #targetsOf = "";
  /** The chosen table, once it has been fetched. @type {Json | null} */
  table = null;
  #onTable;
  #choose;
  #targets = h("select", { id: uniqueId() });
  element = h("select", {
    "aria-label": "Other data",
    "data-help": "Real data, or a table of your own.",
  });
  target = h(
    "div",
    { class: "field" },
    h("label", { for: this.#targets.id }, "Column to predict"),
    this.#targets,
  );

  /** @param {(data: Json) => void} choose @param {() => void} onTable told when `table` arrives */
  constructor(choose, onTable) {
    this.#choose = choose;
    this.#onTable = onTable;
    this.element.addEventListener("change", () => attempt(() => this.#chosen(this.element.value)));
    this.#targets.addEventListener("change", () => {
      const { target: _target, task: _task, inputs: _inputs, ...split } = this.#data ?? {};
      choose({ ...split, target: this.#targets.value });
    });
    attempt(async () => {
      this.#tables = (await api.get("datasets")).datasets;
      this.show(this.#data);
    });
  }

  /** @param {Json | null} data null while a thumbnail or a drawing is chosen */
  show(data) {
    this.#data = data;
    const isTable = data?.source === "table";
    const value = isTable ? `table ${data.dataset}` : (data?.source ?? "");
    const tables = this.#tables.map(({ id, name }) => option(`table ${id}`, name));
    fill(
      this.element,
      h("option", { value: "", hidden: true }, "Other data"),
      BUILT_IN.map(([source, name]) => option(source, name)),
      h("optgroup", { label: "Your tables" }, tables, option("upload", "Upload a table…")),
    );
    this.element.value = value;
    if (data && this.element.selectedIndex < 0) {
      this.element.prepend(option(value, LINKED[data.source] ?? data.source));
      this.element.value = value;
    }
    this.target.hidden = !isTable;
    if (this.table && this.table.id !== data?.dataset) [this.table, this.#targetsOf] = [null, ""];
    if (isTable) attempt(() => this.#showTargets(data));
  }

  /** @param {Json} data */
  async #showTargets({ dataset, target }) {
    const key = JSON.stringify([dataset, target]);
    if (key === this.#targetsOf) return;
    fill(this.#targets, option("", [target].flat().join(", ")));
    // The table of a run that someone shares may not be among those that can be read.
    if (!this.#tables.some(({ id }) => id === dataset)) return;
    this.#targetsOf = key;
    const table = await api.get(`datasets/${encodeURIComponent(dataset)}`);
    if (key !== this.#targetsOf) return;
    /** @type {Json[]} */
    const others = table.columns.filter(
      (/** @type {Json} */ { name, task }) => task && name !== target,
    );
    this.#targets.append(...others.map(({ name }) => option(name, name)));
    this.table = table;
    this.#onTable();
  }

  /** @param {string} value */
  async #chosen(value) {
    const [source, dataset] = value.split(" ");
    if (source === "upload") {
      this.show(this.#data);
      location.assign("tables.html");
    } else if (source === "table") {
      const { target } = await api.get(`datasets/${encodeURIComponent(dataset)}`);
      this.#choose({ source, dataset, target });
    } else this.#choose({ source });
  }
}
