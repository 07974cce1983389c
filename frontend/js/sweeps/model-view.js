/** One cell of a sweep, trained again as an ordinary run so that its very model can be seen. */

import { api } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount, nameOf, plural } from "../lib/format.js";
import { linkTo } from "../lib/link.js";
import { attempt } from "../lib/notices.js";
import { TrainRun } from "../lib/train-run.js";
import { stat } from "../lib/widgets.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { PredictedChart } from "../views/predicted-chart.js";
import { SurfaceView } from "../views/surface.js";
import { placeText, scoreText } from "./labels.js";

/** @typedef {import("../lib/api.js").Json} Json */

const PARTS = ["train", "validation", "test"];

export class ModelView {
  #sweep;
  #element;
  #run = new TrainRun();
  #turn = 0;
  /** @type {number | null} */
  #epoch = null;
  /** The finished cell's scores, which are those of its kept model. @type {Json | null} */
  #scores = null;
  #hint = h("p", { class: "empty" }, "Click any point of a chart to see that very model here.");
  #place = h("p");
  #state = h("p", { class: "small muted number" });
  #trials = h("select", {
    "aria-label": "Trial",
    onchange: () => attempt(() => this.open(Number(this.#trials.value), this.#epoch)),
  });
  #surface = new SurfaceView({ showTest: false }, "The opened model's fit").follow(this.#run);
  #predicted = new PredictedChart();
  #confusion = new ConfusionMatrix();
  #stats = PARTS.map((part) => stat(`${nameOf(part)} error`));
  #link = h("a", { class: "button" }, "Open in the playground");
  #body = h(
    "div",
    { class: "stack", hidden: true },
    h("div", null, this.#place, this.#state),
    this.#trials,
    [this.#surface, this.#predicted, this.#confusion].map((view) => view.element),
    h(
      "div",
      { class: "row winner" },
      this.#stats.map(({ element }) => element),
    ),
    this.#link,
  );

  /** @param {import("../lib/study-run.js").StudyRun} sweep @param {HTMLElement} element */
  constructor(sweep, element) {
    this.#sweep = sweep;
    this.#element = fill(element, h("h2", null, "One model"), this.#hint, this.#body);
    for (const event of ["frame", "points", "job", "reset"])
      this.#run.on(event, () => this.#show());
    sweep.on("reset", () => {
      this.#turn++;
      this.#run.close();
    });
  }

  /** Open a cell, or another trial of its point if it has no result. @param {number} index @param {number | null} [epoch] */
  openNear(index, epoch = null) {
    const cells = this.#cellsAt(index % this.#pointCount);
    const sound = cells.filter(({ status }) => status === "done");
    const cell = sound.find((other) => other.index === index) ?? sound[0] ?? cells[0];
    return cell && this.open(cell.index, epoch);
  }

  /** @param {number} index a finished cell's @param {number | null} [epoch] */
  async open(index, epoch = null) {
    const turn = ++this.#turn;
    const siblings = this.#cellsAt(index % this.#pointCount);
    const cell = siblings.find((other) => other.index === index);
    const spec = await api.get(this.#sweep.path(`cells/${index}/spec`), { epoch });
    if (!cell || turn !== this.#turn) return;
    const job = await this.#run.start({ ...spec, scratch: true });
    const address = await linkTo("./", { spec, job: job?.id });
    if (!job || turn !== this.#turn) return;
    this.#epoch = epoch;
    this.#scores = epoch === null ? cell.metrics : null;
    this.#link.href = address;
    setText(this.#place, placeText(cell.at) || "The sweep's model");
    this.#place.append(h("span", { class: "muted" }, ` · ${plural(cell.parameters, "parameter")}`));
    fill(this.#trials, siblings.map(trialOption));
    this.#trials.value = `${index}`;
    this.#show();
    this.#element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  get #pointCount() {
    const axes = Object.values(this.#sweep.job?.spec.axes ?? {});
    return axes.reduce((count, values) => count * values.length, 1);
  }

  /** @param {number} point */
  #cellsAt(point) {
    const count = this.#pointCount;
    return this.#sweep.cells.filter(({ index }) => index % count === point);
  }

  #show() {
    const { job, frame, points, finished } = this.#run;
    this.#hint.hidden = Boolean(job);
    this.#body.hidden = !job;
    if (!job) return;
    setText(this.#state, progressText(job, frame?.epoch ?? 0));
    if (!frame || !points) return;
    this.#surface.element.hidden = !frame.surface;
    this.#predicted.element.hidden = Boolean(frame.surface) || !frame.predicted;
    this.#confusion.element.hidden = Boolean(frame.surface) || !frame.confusion;
    if (!this.#predicted.element.hidden) this.#predicted.show(points, frame.predicted);
    if (!this.#confusion.element.hidden) this.#confusion.show(frame.confusion, points.classes);
    const scores = (finished && this.#scores) || frame.metrics;
    for (const [at, { element, value }] of this.#stats.entries()) {
      element.hidden = !(`${PARTS[at]}_cost` in scores);
      setText(value, scoreText(scores, PARTS[at]));
    }
  }
}

/** @param {Json} cell */
function trialOption({ index, trial, status }) {
  const note = status === "done" ? "" : `, ${status}`;
  return h("option", { value: index }, `Trial ${trial + 1}${note}`);
}

/** @param {Json} job @param {number} epoch */
function progressText({ status, spec, error }, epoch) {
  if (error) return error;
  if (spec.initial_weights) return "Solved exactly.";
  if (status === "diverged") return `Diverged after epoch ${formatCount(epoch)}.`;
  if (status === "done") return `After ${plural(epoch, "epoch")}.`;
  return `Replaying epoch ${formatCount(epoch)} of ${formatCount(spec.training.epochs)}…`;
}
