/** The Double descent page. */

import { byId, fill, h } from "../lib/dom.js";
import { attempt } from "../lib/notices.js";
import { AxesEditor } from "../sweeps/axes-editor.js";
import { loadPresets, SweepPage } from "../sweeps/page.js";
import { repeats, setupCards } from "../sweeps/setup.js";
import { errorCard } from "./error-card.js";
import { heatmapCard } from "./heatmap-card.js";
import { kernelSwitch, methodSwitch, questionSwitch } from "./question.js";
import { Slices } from "./slices.js";
import { whyCard } from "./why-card.js";

// Exact fits are quick on any data, and few rows put the threshold within these widths.
const FOR_OTHER_DATA = {
  kind: "sweep",
  method: "random_features",
  model: { hidden: [1], activation: "relu" },
  axes: { width: [2, 5, 10, 20, 40, 70, 100, 140, 200, 400, 1000], "data.label_noise": [0, 0.2] },
  trials: 10,
};

const page = new SweepPage(await loadPresets(), FOR_OTHER_DATA, "Run the sweep");
const { form, run, model, launcher } = page;

const vary = h(
  "div",
  { class: "card stack" },
  h("h2", null, "What varies"),
  questionSwitch(form),
  new AxesEditor(form).element,
  methodSwitch(form),
  repeats(form),
);
const ridge = form.control("ridge", {
  when: () => form.get("method") === "random_features" && !("ridge" in form.get("axes")),
});
fill(byId("setup"), launcher.element, vary, setupCards(form, [ridge, kernelSwitch(form)]));

const slices = new Slices(run);
const further = h(
  "div",
  { class: "stack", hidden: true },
  heatmapCard(slices, model),
  whyCard(page),
);
fill(byId("results"), errorCard(slices, model), further);
slices.onChange(() => {
  further.hidden = !slices.result;
});

await attempt(() => page.followLink());
