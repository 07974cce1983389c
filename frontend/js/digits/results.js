/** What the Digits page shows of a run. */

import { api } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount, formatPercent, plural } from "../lib/format.js";
import { showError } from "../lib/notices.js";
import { oneAtATime, sleep } from "../lib/timing.js";
import { classViews } from "../views/class-views.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { CostChart } from "../views/cost-chart.js";
import { runBar } from "../views/run-bar.js";
import { digitPicture, WeightPictures } from "./pictures.js";
import { DigitReader } from "./reader.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/train-run.js").TrainRun} TrainRun */

// Each look scores the test images again, in the worker that is training.
const LOOK_EVERY_MS = 400;

/** @param {string} title @param {...import("../lib/dom.js").Child} content */
const card = (title, ...content) =>
  h("section", { class: "card stack" }, h("h2", null, title), ...content);

const caption = () => h("p", { class: "small muted" });

/** @param {TrainRun} run */
export function resultCards(run) {
  const reader = new DigitReader(run);
  const weights = new WeightPictures();
  const confusion = new ConfusionMatrix();
  const mistakes = h("div", { class: "mistakes" });
  const [about, weightsCaption, mistakesCaption] = [caption(), caption(), caption()];
  for (const text of [weightsCaption, mistakesCaption]) setText(text, "Waiting for the run…");
  const judged = classViews(run, card);
  const waiting = h("p", { class: "card empty" }, "Press Train to start.");
  const cards = h(
    "div",
    { class: "stack" },
    h("section", { class: "card stack", "aria-label": "Run" }, runBar(run), about),
    h(
      "div",
      { class: "digit-cards" },
      card("Draw a digit", reader.element),
      card("First-layer weights", weights.element, weightsCaption),
      card("Accuracy", accuracyChart(run)),
      card("Cost", new CostChart({ log: true }).follow(run).markKept(run).element),
      card("Confusion matrix", confusion.element),
      card("Worst mistakes", mistakes, mistakesCaption),
      judged.scores,
      judged.roc,
    ),
  );

  /** @param {Json} views */
  function show(views) {
    weights.show(views);
    confusion.show({ [views.part]: views.confusion }, views.classes);
    fill(
      mistakes,
      views.mistakes.map((/** @type {Json} */ mistake) =>
        mistakeFigure(mistake, views.side, reader),
      ),
    );
    const shown = views.weights.length;
    const units = shown < views.units ? `The first ${shown} of ${views.units} units` : "Each unit";
    setText(weightsCaption, `${units}: ink on orange raises its z, and ink on blue lowers it.`);
    const wrong = `${plural(views.wrong, `${views.part} image`)} misread`;
    const order = ", the surest first, as true → read. Click one for its outputs.";
    setText(mistakesCaption, views.wrong ? wrong + order : `${wrong}.`);
    setText(about, describeRun(run, views));
  }

  const look = oneAtATime(async () => {
    const id = run.job?.id;
    if (!id || !run.history.epochs.length) return;
    try {
      const views = await api.get(run.path("digits"));
      if (id !== run.job?.id) return;
      show(views);
      reader.read();
    } catch (error) {
      if (id === run.job?.id) showError(error);
    }
    if (run.active) await sleep(LOOK_EVERY_MS);
  });
  const showPresence = () => {
    waiting.hidden = Boolean(run.job);
    cards.hidden = !run.job;
  };
  for (const event of ["history", "job"]) run.on(event, look);
  run.on("reset", showPresence);
  showPresence();
  return [waiting, cards];
}

/** From epoch 1: the untrained network's guesses would flatten the rest. @param {TrainRun} run */
function accuracyChart(run) {
  const chart = new CostChart({ metric: "score" }, "Accuracy by epoch");
  const show = () => {
    const { epochs, columns } = run.history;
    const trained = Object.entries(columns).map(([name, values]) => [name, values.slice(1)]);
    chart.set({ history: { epochs: epochs.slice(1), columns: Object.fromEntries(trained) } });
  };
  for (const event of ["history", "reset"]) run.on(event, show);
  return chart.element;
}

/** Which images it used, and its best epoch. @param {TrainRun} run @param {Json} views */
function describeRun(run, { notes, sizes }) {
  const parts = Object.keys(sizes).filter((part) => sizes[part]);
  const split = parts.map((part) => `${formatCount(sizes[part])} ${part}`).join(", ");
  const best = parts.slice(1).map((part) => {
    const scores = (run.history.columns[`${part}_accuracy`] ?? []).map(Number);
    const top = scores.reduce((most, score) => Math.max(most, score), 0);
    const epoch = run.history.epochs[scores.indexOf(top)];
    return `Best ${part} accuracy: ${formatPercent(top, 2)} (epoch ${epoch}).`;
  });
  return [`${notes.join(" ").replace(/\.$/, "")}: ${split}.`, ...best].join(" ");
}

/** @param {Json} mistake @param {number} side @param {DigitReader} reader */
function mistakeFigure({ label, predicted, pixels }, side, reader) {
  const onclick = () => reader.showImage(pixels.map((/** @type {number} */ byte) => byte / 255));
  const name = `${label} → ${predicted}`;
  return h(
    "button",
    { type: "button", title: `${label}, read as ${predicted}`, onclick },
    digitPicture(pixels, side, 255),
    name,
  );
}
