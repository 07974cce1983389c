/** The network's predictions: for one typed row, and for a whole file. */

import { api } from "../lib/api.js";
import { download, fill, h, setText, uniqueId } from "../lib/dom.js";
import { formatCount, formatNumber, formatPercent } from "../lib/format.js";
import { Refusal } from "../lib/notices.js";
import { button, fileButton } from "../lib/widgets.js";
import { inputsOf } from "./inputs.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/train-run.js").TrainRun} TrainRun */

const PAGE = 30;

/** Show what `ask` gives, or why it was refused. @param {HTMLElement} output @param {() => Promise<string>} ask */
async function answerIn(output, ask) {
  output.classList.remove("refusal");
  try {
    setText(output, await ask());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    output.classList.add("refusal");
    setText(output, error.message);
  }
}

/** @param {TrainRun} run */
export function filePrediction(run) {
  const state = h("output", { class: "small file-prediction" });
  /** @param {File} file */
  async function predict(file) {
    setText(state, `Predicting ${file.name}…`);
    const body = new FormData();
    body.set("file", file);
    const name = `${file.name.replace(/\.\w+$/, "")}-predictions.csv`;
    download(await api.post(run.path("predict/file"), body), name);
    return `Saved as ${name}.`;
  }
  const { opener, input } = fileButton("Predict a file", (file) =>
    answerIn(state, () => predict(file)),
  );
  const about = "It needs the input columns, and comes back as CSV with a prediction for each row.";
  run.on("reset", () => setText(state, ""));
  return h(
    "div",
    { class: "stack" },
    h("h3", null, "Predict many rows"),
    h("div", { class: "row" }, opener, input, h("span", { class: "small muted" }, about)),
    state,
  );
}

/** @param {TrainRun} run @param {import("./workspace.js").Workspace} workspace */
export function predictionForm(run, workspace) {
  /** @type {Json[]} */
  let columns = [];
  /** Each input's cell, at first that of the table's first row. @type {Map<string, string | null>} */
  let row = new Map();
  const fields = h("div", { class: "fields row-fields" });
  const answer = h("output", { class: "prediction" });
  const search = h("input", {
    type: "search",
    placeholder: "Find an input",
    "aria-label": "Find an input",
    oninput: () => show(PAGE),
  });
  const more = button("Show more inputs", () => show(fields.children.length + PAGE), {
    kind: "small",
  });
  const rest = h("span", { class: "small muted" });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    return answerIn(answer, async () => {
      const x = [Object.fromEntries(columns.map(({ name }) => [name, row.get(name) || null]))];
      const result = await api.post(run.path("predict"), { x });
      return describe(result, [run.job?.spec.data.target].flat());
    });
  }

  const submit = h("button", { class: "button" }, "Predict");
  const paging = h("div", { class: "row" }, search, more, rest);
  const element = h(
    "form",
    { class: "stack", onsubmit },
    h("h3", null, "Try a row"),
    fields,
    paging,
    h("div", { class: "row" }, submit, answer),
  );

  /** @param {number} most */
  function show(most) {
    const sought = search.value.toLowerCase();
    const found = columns.filter(({ name }) => name.toLowerCase().includes(sought));
    const shown = found.slice(0, most).map((column) => {
      const input = inputFor(column, row.get(column.name));
      input.addEventListener("input", () => row.set(column.name, input.value));
      return h(
        "div",
        { class: "field" },
        h("label", { for: input.id, title: column.name }, column.name),
        input,
      );
    });
    fill(fields, shown);
    paging.hidden = columns.length <= PAGE;
    more.hidden = found.length <= most;
    const count = `${formatCount(shown.length)} of ${formatCount(columns.length)}`;
    setText(rest, `${count} inputs are shown. All start as in the table's first row.`);
  }

  function build() {
    const { table } = workspace;
    columns = table && run.job ? inputsOf(table, run.job.spec.data) : [];
    element.hidden = !columns.length;
    row = new Map(
      table?.columns.map((/** @type {Json} */ { name }, /** @type {number} */ at) => [
        name,
        table.preview[0][at],
      ]),
    );
    setText(answer, "");
    search.value = "";
    show(PAGE);
  }

  for (const event of ["reset", "points"]) run.on(event, build);
  workspace.addEventListener("open", build);
  return element;
}

/** @param {Json} column @param {string | null | undefined} value */
function inputFor({ categories, type }, value) {
  const help = type === "date" ? "As the table writes it, or as 2024-01-31." : null;
  if (!categories)
    return h("input", { id: uniqueId(), value, placeholder: "Gap", "data-help": help });
  const options = categories.map((/** @type {unknown} */ category) =>
    h("option", { selected: `${category}` === value }, `${category}`),
  );
  return h("select", { id: uniqueId() }, h("option", { value: "" }, "Gap"), options);
}

/** @param {Json} result @param {string[]} targets */
function describe({ predictions: [prediction], probabilities }, targets) {
  if (probabilities) {
    return `${targets[0]}: ${prediction} (${formatPercent(Math.max(...probabilities[0]), 0)})`;
  }
  return [prediction]
    .flat()
    .map((value, index) => `${targets[index]}: ${formatNumber(value, 4)}`)
    .join(", ");
}
