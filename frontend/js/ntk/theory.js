/** Whether the theory covers a comparison, and a way back to where it does. */

import { fill, h } from "../lib/dom.js";
import { button } from "../lib/widgets.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** The same data, layers and activations, trained as the theory assumes. @param {Json} spec */
function withinTheory({ model = {}, training = {} }) {
  /** @type {(number | Json)[] | undefined} */
  const hidden = model.hidden;
  const layers = hidden?.map((one) => (typeof one === "number" ? one : { ...one, dropout: null }));
  return {
    model: { hidden: layers, activation: model.activation },
    training: { epochs: training.epochs },
  };
}

/**
 * @param {import("../lib/study-run.js").StudyRun} run
 * @param {import("../lib/form.js").SpecForm} form
 * @param {() => Promise<unknown>} launch
 */
export function theoryNotice(run, form, launch) {
  const mend = button(
    "Use the theory's settings",
    async () => {
      form.update(withinTheory(form.spec));
      if (run.active && run.job?.editable) await run.cancel();
      await launch();
    },
    { kind: "small" },
  );
  const element = h("div", { class: "stack", hidden: true });
  let shown = "";
  const show = () => {
    const { theory, data, notes: own = [] } = run.result ?? {};
    const notes = [...(data?.notes ?? []), ...own];
    const next = JSON.stringify([theory, notes]);
    if (next === shown) return;
    shown = next;
    /** @type {string[]} */
    const reasons = theory?.departures ?? [];
    const list = h("ul", { class: "departures" }, ...reasons.map((text) => h("li", null, text)));
    fill(
      element,
      reasons.length > 0 &&
        h("div", { class: "notice warning" }, h("strong", null, theory.text), list, mend),
      notes.length > 0 && h("p", { class: "small muted" }, notes.join(" ")),
    );
    element.hidden = !element.firstChild;
  };
  for (const event of ["reset", "result"]) run.on(event, show);
  return element;
}
