/** Runs whose curves stay on the chart, to compare the current one with. */

import { fill, h } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";
import { linkTo } from "../lib/link.js";
import { button } from "../lib/widgets.js";
import { describeChange } from "../views/cost-chart.js";
import { reproducible } from "./setup.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {{id: string, spec: Json, label: string, history: import("../lib/train-run.js").History}} Pin */

// Colours that the train, test and validation curves do not have. With none left, the oldest pin goes.
const COLOURS = ["class-8", "class-1", "class-4", "class-6"];

/** @param {import("../lib/job.js").Job} job */
function labelOf({ name, spec: { data, model, training, changes, seed } }) {
  const layers = model.hidden.map((/** @type {any} */ layer) => layer.units ?? layer).join("-");
  const penalties = ["l1", "l2", "dropout"].filter((key) => training[key]);
  const parts = [
    nameOf(data.source),
    layers ? `${layers} ${nameOf(model.activation)}` : "No hidden layer",
    `${nameOf(training.optimizer)} ${training.learning_rate}`,
    ...penalties.map((key) => `${nameOf(key)} ${training[key]}`),
    ...(seed ? [`seed ${seed}`] : []),
    ...changes.slice(-1).map(describeChange),
  ];
  return name ?? parts.join(", ");
}

export class Pins extends EventTarget {
  /** @type {(Pin & {colour: string})[]} */
  all = [];
  element = h("div", { class: "pins", role: "group", "aria-label": "Pinned runs" });
  #run;

  /** @param {import("../lib/train-run.js").TrainRun} run */
  constructor(run) {
    super();
    this.#run = run;
  }

  /** The current run as a pin, or null if it has not trained yet. @returns {Pin | null} */
  describeRun() {
    const { job, history, epoch } = this.#run;
    if (!job || !epoch) return null;
    return { id: job.id, spec: reproducible(job.spec), label: labelOf(job), history };
  }

  /** Pin the current run, so that it outlives being left. */
  pinCurrent() {
    const pin = this.describeRun();
    if (!pin) return;
    this.#run.spare();
    this.add(pin);
  }

  /** @param {Pin} pin */
  add(pin) {
    const others = this.all.filter(({ id }) => id !== pin.id).slice(1 - COLOURS.length);
    const [colour] = COLOURS.filter((free) => others.every((other) => other.colour !== free));
    this.#show([...others, { ...pin, colour }]);
  }

  /** @param {Pins["all"]} pins */
  #show(pins) {
    this.all = pins;
    const keys = pins.map((pin) => {
      const link = h(
        "a",
        {
          "data-help":
            "Reopen this run, and pin the one on show. On the chart, held-out curves are dotted.",
          onclick: () => this.all.some(({ id }) => id === this.#run.job?.id) || this.pinCurrent(),
        },
        pin.label,
      );
      linkTo("", { job: pin.id, spec: pin.spec }).then((address) =>
        link.setAttribute("href", address),
      );
      const unpin = () => this.#show(this.all.filter((other) => other !== pin));
      const remove = button("Unpin", unpin, { icon: "close", iconOnly: true, kind: "quiet small" });
      return h("div", null, lineKey(pin.colour), link, remove);
    });
    fill(this.element, keys);
    this.dispatchEvent(new Event("change"));
  }
}

/** A short line in a curve's colour. @param {string} colour a token's name */
export const lineKey = (colour) =>
  h("span", { class: "line-key", style: { background: `var(--${colour})` } });
