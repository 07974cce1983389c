/** The card of training settings: the usual ones in view, and the rest behind a button. */

import { h, setText } from "../lib/dom.js";
import { button, popover } from "../lib/widgets.js";

const RATES = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10];
const PENALTIES = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
const BATCHES = [
  [1, "1 (stochastic)"],
  ...[4, 8, 10, 16, 32, 64, 128, 256].map((rows) => [rows, `${rows} rows`]),
  ["full", "All (batch)"],
];

const COST_NAMES = new Map([
  ["quadratic", "quadratic"],
  ["binary_cross_entropy", "cross-entropy"],
  ["softmax_cross_entropy", "softmax"],
]);

/** The menu of costs, whose automatic choice says what it has chosen. @param {import("./stage.js").Stage} stage */
function costControl({ form, run }) {
  const control = form.control("training.cost");
  const automatic = control.querySelectorAll("option")[0];
  run.on("job", () => {
    const chosen = !form.get("training.cost") && COST_NAMES.get(run.job?.spec.training.cost);
    setText(automatic, chosen ? `Auto: ${chosen}` : "Auto");
  });
  return control;
}

/** @param {import("./stage.js").Stage} stage */
export function trainingPanel(stage) {
  const { form } = stage;
  /** @param {string} name @param {import("../lib/controls.js").ControlOptions} [options] */
  const training = (name, options) => form.control(`training.${name}`, options);
  const ntk = { when: () => form.get("model.parameterization") === "ntk" };
  const more = button("More settings", null, { icon: "sliders", kind: "quiet small push" });
  const folded = h(
    "div",
    { class: "fields more-training" },
    form.control("model.init"),
    training("epochs"),
    training("patience", { empty: "Off" }),
    training("class_weight", { empty: "None", when: () => stage.run.points?.classes !== null }),
    form.control("seed"),
    training("dtype"),
    form.control("model.parameterization"),
    form.control("model.weight_std", ntk),
    form.control("model.bias_std", ntk),
    form.control("model.input_norm", { wide: true }),
    training("relative_rate", { wide: true }),
    training("refit", { wide: true, when: () => form.get("training.patience") !== null }),
  );
  stage.run.on("points", () => form.refresh());
  const newSeed = () => form.set("seed", Math.floor(Math.random() * 100_000));
  const dice = button("New seed", newSeed, {
    icon: "dice",
    kind: "quiet small",
    help: "Draw new starting weights, and new points unless the data has a seed of its own.",
  });
  return [
    h("div", { class: "card-head" }, h("h2", null, "Training"), more, popover(more, folded), dice),
    h(
      "div",
      { class: "training-fields" },
      form.control("model.activation"),
      costControl(stage),
      training("optimizer"),
      training("batch_size", { choices: BATCHES }),
      training("learning_rate", { steps: RATES }),
      training("l1", { steps: PENALTIES }),
      training("l2", { steps: PENALTIES }),
      training("dropout", { steps: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5] }),
    ),
  ];
}
