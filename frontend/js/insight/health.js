/** Each layer's vital signs, and what is wrong in plain words. */

import { fill, h, setText } from "../lib/dom.js";
import { formatCount, formatNumber, formatPercent, nameOf, plural } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { histogram } from "./histogram.js";
import { watch } from "./watch.js";

/** @typedef {import("../lib/api.js").Json} Json */

const COLUMNS = [
  ["Layer", null],
  ["Sums z", "How z is spread over the layer's units and the training rows."],
  ["Activations a", "Piles at the two ends mean saturated units, and one at zero silent ones."],
  ["Gradient ‖∂C/∂W‖", "How hard the cost pulls on this layer. The bars are logarithmic."],
];
const SOUGHT =
  "no saturated or dead layer, vanishing gradient, divergence or overfitting is holding it back";
const DECADES = 7; // of a gradient's bar, which is full at 10

/** @param {Json} layer @param {number} index @param {boolean} blamed */
function layerRow(layer, index, blamed) {
  const { units, activation, saturated, dead, gradient_norm: norm } = layer;
  const name = activation ? `Layer ${index + 1}` : "Output";
  const idle =
    saturated === null
      ? dead !== null && `${formatPercent(dead, 0)} dead`
      : `${formatPercent(saturated, 0)} saturated`;
  const length = Math.max(0, Math.min(1, 1 + (Math.log10(norm ?? Infinity) - 1) / DECADES));
  return h(
    "tr",
    { class: blamed ? "blamed" : null },
    h(
      "th",
      { scope: "row" },
      name,
      h("small", null, plural(units, "unit"), activation && `, ${nameOf(activation)}`),
      idle && h("small", null, idle),
    ),
    h("td", null, histogram(`${name}'s z`, layer.z)),
    h("td", null, histogram(`${name}'s activations`, layer.a)),
    h(
      "td",
      null,
      formatNumber(norm, 2),
      h("div", { class: "meter", style: { "--share": length } }),
    ),
  );
}

/** @param {import("../playground/stage.js").Stage} stage @param {AbortSignal} signal */
export function health(stage, signal) {
  /** @type {Json | undefined} */
  let diagnosis;
  // A fix is for a run from the start, and an edit of `kind` is one that no run can take live.
  const fix = button("", () => stage.form.update({ ...diagnosis?.fix.set, kind: "train" }), {
    kind: "small",
    help: "Start again with this change.",
  });
  const [name, text] = [h("strong", { role: "status" }), h("span")];
  const notice = h("div", { hidden: true }, h("p", null, name, " ", text), fix);
  const rows = h("tbody");

  /** @param {Json} view */
  const show = ({ epoch, rows: checked, layers, diagnoses }) => {
    [diagnosis] = diagnoses;
    notice.hidden = false;
    notice.className = `notice diagnosis ${diagnosis ? "warning" : "good"}`;
    setText(name, diagnosis ? `${nameOf(diagnosis.name)}.` : "None of the usual faults.");
    const quiet = `At epoch ${formatCount(epoch)}, on ${plural(checked, "training row")}: ${SOUGHT}.`;
    setText(text, diagnosis?.text ?? quiet);
    fix.hidden = !diagnosis;
    setText(fix, diagnosis?.fix.label ?? "");
    fill(
      rows,
      layers.map((/** @type {Json} */ layer, /** @type {number} */ index) =>
        layerRow(layer, index, diagnosis?.layer === index + 1),
      ),
    );
  };
  watch(stage, "views/health", show, { everyMs: 300, signal });
  const head = COLUMNS.map(([title, help]) => h("th", { scope: "col", "data-help": help }, title));
  const table = h("table", { class: "table vitals" }, h("thead", null, h("tr", null, head)), rows);
  return h("div", { class: "health" }, notice, table);
}
