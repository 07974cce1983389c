/** The main chart, the ways to look at it, and its verdict. */

import { fill, h, setText } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { checkbox, segmented } from "../lib/widgets.js";
import { errorFigure, usesLogY } from "../sweeps/figures.js";
import { axisTitle, placeText } from "../sweeps/labels.js";
import { MOST_CURVES } from "../sweeps/pen.js";
import { titledChart } from "../sweeps/titled-chart.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("./slices.js").Slices} Slices */

const MOST_VERDICTS = 3;
const MOST_EPOCH_CURVES = 7;

/** @param {Json} verdict @param {string} label */
const notice = ({ outcome, text }, label) =>
  h(
    "p",
    { class: `notice verdict${outcome === "peak found" ? " info" : ""}` },
    label && h("strong", null, label),
    text,
  );

/** @param {Json} result @param {boolean} final @returns {HTMLElement[]} */
function verdicts({ summaries, verdict }, final) {
  const label = (/** @type {string} */ place) =>
    [place, final ? "" : "So far"].filter(Boolean).join(" · ");
  if (summaries.length === 1) return [notice(summaries[0].verdict, label(""))];
  if (summaries.length > MOST_VERDICTS) return [notice(verdict, label(""))];
  return summaries.map((/** @type {Json} */ curve) =>
    notice(curve.verdict, label(placeText(curve.at))),
  );
}

/** @param {Json} result the sweep's own */
function remarks({ diverged, notes, summaries }) {
  const left = diverged
    ? [`${plural(diverged, "model")} diverged, and no average counts them.`]
    : [];
  const cut = summaries.length > MOST_CURVES ? [`The first ${MOST_CURVES} curves are drawn.`] : [];
  return [...left, ...cut, ...notes].map((text) => h("p", { class: "notice warning" }, text));
}

/** @param {Slices} slices @returns {[string, string][]} */
function horizontalChoices({ result, hasEpochs }) {
  const along = result?.along;
  const names = [along, along === "width" && "parameters", hasEpochs && "epochs"].filter(Boolean);
  return names.map((name) => [name, axisTitle(name)]);
}

/** A few of the rows, spread evenly. @param {Json} result */
function thinned(result) {
  const every = Math.ceil(result.summaries.length / MOST_EPOCH_CURVES);
  const rows = /** @type {Json[]} */ (result.summaries);
  return { ...result, summaries: rows.filter((_, at) => (rows.length - 1 - at) % every === 0) };
}

/** @param {Slices} slices @param {import("../sweeps/model-view.js").ModelView} model */
export function errorCard(slices, model) {
  const { chart, head } = titledChart("Train and test error", model, "h2");
  /** @type {import("../sweeps/pen.js").View} */
  let view = {};
  let against = "";
  /** @param {import("../sweeps/pen.js").View} change */
  const look = (change) => {
    view = { ...view, ...change };
    show();
  };
  const chooser = h("div");
  const logY = checkbox("Log y", false, (on) => look({ logY: on }));
  const options = h(
    "div",
    { class: "row view-options" },
    chooser,
    checkbox("Log x", true, (on) => look({ logX: on })),
    logY,
    checkbox("Mean, not median", false, (on) => look({ centre: on ? "mean" : "median" })),
  );
  const words = h("div", { class: "stack" });
  const key = h(
    "p",
    { class: "small muted" },
    "Bands hold the middle half of the trials. A ring marks a peak that stands clear of their noise.",
  );
  const body = h("div", { class: "stack", hidden: true }, options, chart.element, words, key);
  const empty = h("p", { class: "empty" });

  function offerChoices() {
    const choices = horizontalChoices(slices);
    against = choices[0][0];
    chooser.hidden = choices.length < 2;
    const choose = (/** @type {string} */ choice) => {
      against = choice;
      look({ parameters: choice === "parameters" });
    };
    fill(chooser, segmented("Error against", choices, against, choose).element);
  }

  function show() {
    const { result, overEpochs, run } = slices;
    body.hidden = !result;
    empty.hidden = Boolean(result);
    setText(empty, run.job ? "No model has finished yet." : "Choose a preset, or run the sweep.");
    if (!result) {
      against = "";
      view = { ...view, logY: undefined, parameters: false };
      return;
    }
    if (!against) offerChoices();
    const overTime = against === "epochs" && overEpochs;
    const shown = overTime ? thinned(overTime) : result;
    /** @type {HTMLInputElement} */ (logY.firstElementChild).checked = usesLogY(shown, view);
    chart.draw(() => errorFigure(shown, view));
    fill(words, verdicts(overTime || result, result.verdict.final), remarks(result));
  }

  slices.onChange(show);
  show();
  return h("section", { class: "card stack main-chart" }, head, empty, body);
}
