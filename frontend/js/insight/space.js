/** How the network bends space: a journey from the input to the last hidden layer. */

import { fillTrack } from "../lib/controls.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatPercent, plural } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { fitted, SpaceView } from "./space-view.js";
import { watch } from "./watch.js";

/** @typedef {import("../lib/api.js").Json} Json */

const LAYER_MS = 1400;
const SETTLE_MS = 70; // how quickly the picture follows the training
const FINE = 100; // slider positions to a layer
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {Json} stage @param {number} index */
function explain({ name, units, view, kept, boundary }, index) {
  const dimensions = plural(units, index ? "unit" : "number");
  /** @type {Json} */
  const how = {
    exact: `${dimensions}, ${units > 1 ? "one along each axis" : "along a line"}.`,
    principal: `${dimensions}, seen from the side that shows the most: ${formatPercent(kept, 0)} of their spread.`,
    readout: `${dimensions}, seen with the direction that the output reads running across.`,
  };
  return `${name}: ${how[view]}${boundary ? " The output cuts this space with one straight line." : ""}`;
}

/** Slows to a stop at each layer. @param {number} depth */
const eased = (depth) => depth - Math.sin(2 * Math.PI * depth) / (2 * Math.PI);

class Journey {
  main = new SpaceView("The grid and the points, as the chosen layer places them");
  stops = h("div", { class: "space-stops" });
  note = h("p", { class: "small muted" });
  slider = h("input", { type: "range", max: 0, "aria-label": "Depth in the network" });
  replay = button("Travel through the layers", () => this.#travel(0, this.#last), {
    icon: "play",
    iconOnly: true,
  });
  /** @type {SpaceView[]} */
  #thumbnails = [];
  /** @type {Json | null} */
  #view = null;
  /** @type {Record<"shown" | "wanted", ReturnType<typeof fitted>[]>} */
  #stages = { shown: [], wanted: [] };
  #depth = 0;
  #goal = 0;
  #settled = 0;
  #frame = 0;

  constructor() {
    this.slider.addEventListener("input", () => {
      this.#depth = this.#goal = this.slider.valueAsNumber / FINE;
      this.#animate();
    });
  }

  get #last() {
    return Math.max(0, this.#stages.wanted.length - 1);
  }

  /** @param {Json} view */
  show(view) {
    const wanted = view.stages.map((/** @type {Json} */ stage) => fitted(stage, view.y.length));
    const { shown } = this.#stages;
    const otherLayers = shown.length !== wanted.length;
    const alike = !otherLayers && shown[0].places.length === wanted[0].places.length;
    const first = !this.#view;
    this.#view = view;
    this.#stages = { shown: alike && !still.matches ? shown : structuredClone(wanted), wanted };
    this.#settled = performance.now() + 8 * SETTLE_MS;
    if (otherLayers) this.#listStops(view.stages.length);
    for (const [at, thumbnail] of this.#thumbnails.entries()) {
      thumbnail.show(view, wanted, at);
      setText(/** @type {Node} */ (this.stops.children[at].lastChild), view.stages[at].name);
    }
    if (otherLayers) this.#travel(first ? 0 : this.#last, this.#last);
    else this.#animate();
  }

  /** @param {number} count */
  #listStops(count) {
    for (const thumbnail of this.#thumbnails) thumbnail.destroy();
    this.#thumbnails = Array.from({ length: count }, () => new SpaceView("Picture of"));
    const stop = (/** @type {SpaceView} */ { element }, /** @type {number} */ at) =>
      h(
        "button",
        { type: "button", onclick: () => this.#travel(this.#depth, at) },
        element,
        h("span"),
      );
    fill(this.stops, this.#thumbnails.map(stop));
    this.slider.max = `${FINE * this.#last}`;
    this.slider.disabled = this.replay.disabled = !this.#last;
  }

  /** @param {number} from @param {number} to */
  #travel(from, to) {
    this.#depth = still.matches ? to : from;
    this.#goal = to;
    this.#animate();
  }

  #animate(before = performance.now()) {
    this.#frame ||= requestAnimationFrame(() => {
      const now = performance.now();
      this.#frame = 0;
      this.#advance(now - before);
      this.#paint();
      if (this.#depth !== this.#goal || now < this.#settled) this.#animate(now);
    });
  }

  /** @param {number} ms */
  #advance(ms) {
    const [left, stride] = [this.#goal - this.#depth, ms / LAYER_MS];
    this.#depth = Math.abs(left) <= stride ? this.#goal : this.#depth + Math.sign(left) * stride;
    const share = 1 - Math.exp(-ms / SETTLE_MS);
    for (const [index, stage] of this.#stages.shown.entries()) {
      const { places, boundary } = this.#stages.wanted[index];
      stage.places = stage.places.map((value, at) => value + (places[at] - value) * share);
      stage.boundary = boundary;
    }
  }

  #paint() {
    if (!this.#view) return;
    const nearest = Math.round(this.#depth);
    this.main.show(this.#view, this.#stages.shown, Math.min(eased(this.#depth), this.#last));
    this.slider.valueAsNumber = FINE * this.#depth;
    this.slider.ariaValueText = this.#view.stages[nearest].name;
    fillTrack(this.slider);
    setText(this.note, explain(this.#view.stages[nearest], nearest));
    for (const [at, stop] of [...this.stops.children].entries()) {
      stop.ariaPressed = `${at === nearest}`;
    }
  }

  destroy() {
    cancelAnimationFrame(this.#frame);
    for (const view of [this.main, ...this.#thumbnails]) view.destroy();
  }
}

/** @param {import("../playground/stage.js").Stage} stage @param {AbortSignal} [signal] */
export function bentSpace(stage, signal) {
  const journey = new Journey();
  watch(stage, "views/space", (view) => journey.show(view), { everyMs: 90, signal });
  signal?.addEventListener("abort", () => journey.destroy());
  const travel = h("div", { class: "space-travel" }, journey.replay, journey.slider);
  const side = h("div", { class: "stack" }, travel, journey.stops, journey.note);
  return h("div", { class: "picture-and-side" }, h("div", null, journey.main.element, side));
}
