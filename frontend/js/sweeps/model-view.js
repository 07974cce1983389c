/** One cell of a sweep, trained again as an ordinary run so that its very model can be seen. */

import { api } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount, nameOf, plural } from "../lib/format.js";
import { linkTo } from "../lib/link.js";
import { attempt, Refusal } from "../lib/notices.js";
import { TrainRun } from "../lib/train-run.js";
import { button, stat } from "../lib/widgets.js";
import { ConfusionMatrix } from "../views/confusion.js";
import { PredictedChart } from "../views/predicted-chart.js";
import { SurfaceView } from "../views/surface.js";
import { CellChooser } from "./cell-chooser.js";
import { scoreText } from "./labels.js";

/** @typedef {import("../lib/api.js").Json} Json */

const PARTS = ["train", "validation", "test"];

export class ModelView {
  /** Whether opening a model scrolls to it. */
  reveals = true;
  /** Whether the test rows' scores are shown, which a choice of settings should not see. */
  showsTest = true;
  /** Whether a regression is scored in the user's units, rather than as the sweep's curves are. */
  inUsersUnits = false;
  #sweep;
  #element;
  #chooser;
  #run = new TrainRun();
  #turn = 0;
  /** The opened cell, and the epoch that was asked of it. @type {{cell: Json, epoch: number | null} | null} */
  #opened = null;
  #any = button("Open the first", () => this.open(this.#sweep.cells[0].index), { kind: "small" });
  #hint = h(
    "div",
    { class: "stack model-hint" },
    h("p", { class: "muted" }, "Click any point of a chart to see that very model here."),
    this.#any,
  );
  #state = h("p", { class: "small muted number model-state" });
  #surface = new SurfaceView({ showTest: false }, "The opened model's fit").follow(this.#run);
  #predicted = new PredictedChart();
  #confusion = new ConfusionMatrix();
  #stats = PARTS.map((part) => stat(`${nameOf(part)} error`));
  #link = h("a", { class: "button" }, "Open in the playground");
  #fit = h(
    "div",
    { class: "stack model-fit", hidden: true },
    [this.#surface, this.#predicted, this.#confusion].map((view) => view.element),
    h(
      "div",
      { class: "row sweep-scores" },
      this.#stats.map(({ element }) => element),
    ),
    this.#link,
  );
  #body = h("div", { class: "stack" });

  /** @param {import("../lib/study-run.js").StudyRun} sweep @param {HTMLElement} element */
  constructor(sweep, element) {
    this.#sweep = sweep;
    this.#chooser = new CellChooser(sweep, (index) =>
      attempt(() => this.open(index, this.#opened?.epoch)),
    );
    fill(this.#body, this.#chooser.element, this.#state, this.#fit);
    this.#element = fill(element, h("h2", null, "One model"), this.#hint, this.#body);
    for (const event of ["frame", "points", "job"]) this.#run.on(event, () => this.#show());
    sweep.on("result", () => this.#show());
    sweep.on("reset", () => {
      this.#turn++;
      this.#opened = null;
      this.#fit.hidden = true;
      this.#run.close();
      this.#show();
    });
    this.#show();
  }

  /** Open a cell, or another trial of its point if it has no result. @param {number} index @param {number | null} [epoch] */
  openNear(index, epoch = null) {
    const cells = this.#chooser.trialsOf(index);
    const sound = cells.filter(({ status }) => status === "done");
    const cell = sound.find((other) => other.index === index) ?? sound[0] ?? cells[0];
    return cell && this.open(cell.index, epoch);
  }

  /** @param {number} index @param {number | null} [epoch] by default, that of the cell's result */
  async open(index, epoch = null) {
    const turn = ++this.#turn;
    const cell = this.#sweep.cells.find((other) => other.index === index);
    if (!cell) {
      if (this.#opened) this.#chooser.show(this.#opened.cell.index);
      throw new Refusal("That model has not been trained yet.");
    }
    // Early stopping trains past the model that it keeps.
    const kept = cell.status === "done" && cell.kept_epoch < cell.epoch ? cell.kept_epoch : null;
    const spec = await api.get(this.#sweep.path(`cells/${index}/spec`), { epoch: epoch ?? kept });
    if (turn !== this.#turn) return;
    const job = await this.#run.start({ ...spec, scratch: true });
    if (!job || turn !== this.#turn) return;
    this.#opened = { cell, epoch };
    this.#chooser.show(index);
    this.#show();
    if (this.reveals) this.#element.scrollIntoView({ block: "nearest", behavior: "smooth" });
    const address = await linkTo("./", { spec, job: job.id });
    if (turn === this.#turn) this.#link.href = address;
  }

  #show() {
    const { job, frame, points } = this.#run;
    this.#any.hidden = !this.#sweep.cells.length;
    this.#hint.hidden = Boolean(this.#opened);
    this.#body.hidden = !this.#opened;
    if (!job || !this.#opened) return;
    const size = plural(this.#opened.cell.parameters, "parameter");
    setText(this.#state, job.error ?? `${size}, ${progressText(job, points && frame)}`);
    // The last model's picture stays, faded, so that the card keeps its height.
    this.#fit.ariaBusy = frame && points ? null : "true";
    if (!frame || !points) return;
    this.#fit.hidden = false;
    this.#surface.element.hidden = !frame.surface;
    this.#predicted.element.hidden = Boolean(frame.surface) || !frame.predicted;
    this.#confusion.element.hidden = Boolean(frame.surface) || !frame.confusion;
    if (!this.#predicted.element.hidden) this.#predicted.show(points, frame.predicted);
    const confusion = this.showsTest ? frame.confusion : { ...frame.confusion, test: undefined };
    if (!this.#confusion.element.hidden) this.#confusion.show(confusion, points.classes);
    const scale = this.inUsersUnits && points.target_scale;
    for (const [at, { element, title, value }] of this.#stats.entries()) {
      const withheld = PARTS[at] === "test" && !this.showsTest;
      element.hidden = withheld || !(`${PARTS[at]}_cost` in frame.metrics);
      setText(title, `${nameOf(PARTS[at])} ${scale ? "RMSE" : "error"}`);
      setText(value, job.status === "diverged" ? "–" : scoreText(frame.metrics, PARTS[at], scale));
    }
  }
}

/** @param {Json} job @param {Json | null} frame */
function progressText({ status, spec }, frame) {
  if (!frame) return "opening…";
  if (spec.initial_weights) return "solved exactly";
  if (status === "diverged") return `diverged after epoch ${formatCount(frame.epoch)}`;
  if (frame.epoch === spec.training.epochs || status === "done") {
    return `after ${plural(frame.epoch, "epoch")}`;
  }
  return `epoch ${formatCount(frame.epoch)} of ${formatCount(spec.training.epochs)}…`;
}
