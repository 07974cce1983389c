/** A form for one raw row, and the network's prediction for it. */

import { api } from "../lib/api.js";
import { fill, h, setText, uniqueId } from "../lib/dom.js";
import { formatNumber, formatPercent } from "../lib/format.js";
import { Refusal } from "../lib/notices.js";
import { inputsOf } from "./inputs.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_FIELDS = 60;

/** @param {import("../lib/train-run.js").TrainRun} run @param {import("./workspace.js").Workspace} workspace */
export function predictionForm(run, workspace) {
  /** @type {[string, HTMLInputElement | HTMLSelectElement][]} */
  let inputs = [];
  const fields = h("div", { class: "fields" });
  const answer = h("output", { class: "prediction" });

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const row = Object.fromEntries(inputs.map(([name, { value }]) => [name, value || null]));
    try {
      const result = await api.post(run.path("predict"), { x: [row] });
      setText(answer, describe(result, [run.job?.spec.data.target].flat()));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      setText(answer, error.message);
    }
  }

  const submit = h("button", { class: "button" }, "Predict");
  const element = h(
    "form",
    { class: "stack", onsubmit },
    h("h3", null, "Try a row"),
    fields,
    h("div", { class: "row" }, submit, answer),
  );

  function build() {
    const { table } = workspace;
    const columns = table && run.job ? inputsOf(table, run.job.spec.data) : [];
    element.hidden = !columns.length || columns.length > MOST_FIELDS;
    setText(answer, "");
    if (!table || element.hidden) return;
    inputs = columns.map((column) => [
      column.name,
      inputFor(column, table.preview[0][table.columns.indexOf(column)]),
    ]);
    fill(
      fields,
      inputs.map(([name, input]) =>
        h("div", { class: "field" }, h("label", { for: input.id }, name), input),
      ),
    );
  }

  for (const event of ["reset", "points"]) run.on(event, build);
  workspace.addEventListener("open", build);
  return element;
}

/** @param {Json} column @param {string | null} value */
function inputFor({ categories }, value) {
  if (!categories) return h("input", { id: uniqueId(), value, placeholder: "Gap" });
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
