/** The Search page. */

import { byId, fill, h } from "../lib/dom.js";
import { attempt } from "../lib/notices.js";
import { AxesEditor } from "../sweeps/axes-editor.js";
import { loadPresets, SweepPage } from "../sweeps/page.js";
import { repeats, setupCards } from "../sweeps/setup.js";
import { effectsCard } from "./effects-card.js";
import { rankingCard, winnerCard } from "./ranking.js";

const FOR_OTHER_DATA = {
  kind: "sweep",
  search: true,
  model: { hidden: [1, 1], activation: "relu", init: "he" },
  training: { epochs: 300, patience: 20 },
  axes: { "training.learning_rate": [0.001, 0.01, 0.1], "training.l2": [0, 1], width: [8, 32] },
  trials: 3,
};

const page = new SweepPage(await loadPresets(), FOR_OTHER_DATA, "Run the search");
const { form, run, model, launcher } = page;
model.inUsersUnits = true;
// The folds take the validation share's place, and change the default of `trials`.
form.onChange((paths) => {
  if (!paths.includes("folds") || !form.get("folds")) return;
  form.update({ "data.validation_fraction": undefined, trials: form.spec.trials ?? 1 });
});

const vary = h(
  "div",
  { class: "card stack" },
  h("h2", null, "What to try"),
  new AxesEditor(form).element,
  repeats(form, form.control("folds", { empty: "None" })),
);
fill(byId("setup"), launcher.element, vary, setupCards(form));

const further = h(
  "div",
  { class: "stack", hidden: true },
  rankingCard(run, model),
  effectsCard(run, model),
);
fill(byId("results"), winnerCard(run, model), further);
for (const event of ["reset", "result"]) {
  run.on(event, () => {
    further.hidden = !run.result?.ranking?.length;
  });
}

await attempt(() => page.followLink());
