/** Choosing, uploading and dropping a table. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { attempt } from "../lib/notices.js";
import { button } from "../lib/widgets.js";
import { memberName } from "../runs/describe.js";
import { openSample, SAMPLES } from "./samples.js";

const FORMATS = "CSV, TSV, text in columns, ARFF or Excel (xlsx)";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json} table */
function groupOf({ member, editable }) {
  if (member) return memberName(member);
  return editable ? "Yours" : "Shared with you";
}

/** @param {Json} table */
const optionFor = ({ id, name, rows }) =>
  h("option", { value: id }, `${name} (${plural(rows, "row")})`);

export class TablePicker {
  #workspace;
  #input = h("input", { type: "file", hidden: true });
  #menu = h("select", { id: uniqueId() });
  #choice = h(
    "div",
    { class: "field" },
    h("label", { for: this.#menu.id }, "Your tables"),
    this.#menu,
  );
  element = h(
    "section",
    { class: "card stack", "aria-label": "Your tables" },
    this.#choice,
    button("Upload a table", () => this.#input.click(), {
      icon: "upload",
      help: `${FORMATS}. You can also drop it anywhere on this page.`,
    }),
    this.#input,
  );
  dropZone = h(
    "div",
    { class: "drop-zone" },
    icon("table"),
    h("h2", null, "Drop a table here"),
    h("p", { class: "muted" }, `${FORMATS}, with a row for each example.`),
    button("Choose a file", () => this.#input.click(), { kind: "primary" }),
    h(
      "div",
      { class: "row samples" },
      h("span", { class: "small muted" }, "Or try a sample:"),
      SAMPLES.map((sample) =>
        button(sample.title, () => openSample(this.#workspace, sample), {
          kind: "small",
          help: sample.about,
        }),
      ),
    ),
  );

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    /** @param {FileList | null | undefined} files */
    const take = (files) => files?.length && attempt(() => workspace.upload(files[0]));
    this.#menu.addEventListener("change", () => {
      const sample = SAMPLES.find(({ file }) => file === this.#menu.value);
      attempt(() => (sample ? openSample(workspace, sample) : workspace.open(this.#menu.value)));
    });
    this.#input.addEventListener("change", () => {
      take(this.#input.files);
      this.#input.value = "";
    });
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop") take(event.dataTransfer.files);
      });
    }
  }

  show() {
    const { tables, table, file, busy, watchesOnly } = this.#workspace;
    // In reverse order of their labels, the visitor's own come first.
    const labels = [...new Set(tables.map(groupOf))].sort().reverse();
    const options = labels.map((label) =>
      h("optgroup", { label }, tables.filter((one) => groupOf(one) === label).map(optionFor)),
    );
    const samples = SAMPLES.map(({ file, title }) => h("option", { value: file }, title));
    options.push(h("optgroup", { label: "Samples" }, samples));
    fill(this.#menu, h("option", { value: "", hidden: true }, "Choose a table"), options);
    this.#menu.value = table?.id ?? "";
    this.#menu.disabled = busy;
    this.element.hidden = !tables.length && !file && !watchesOnly;
    this.dropZone.hidden = Boolean(table || file || watchesOnly);
  }
}
