/** The Network tab: layer controls over the diagram, and buttons over its squares. */

import { fill, h } from "../../lib/dom.js";
import { inputName, nameOf } from "../../lib/format.js";
import { toast } from "../../lib/notices.js";
import { describe } from "../../lib/schema.js";
import { Diagram } from "./diagram.js";
import { layerHeads } from "./layer-heads.js";
import { NAME_WIDTH, weightAt } from "./layout.js";
import { UnitCard } from "./unit-card.js";

/** @typedef {import("./layout.js").Box} Box */

const FEATURES = "data.features";
export const NOTHING_DRAWN = "The network appears once there are points to learn from.";

/** @param {Box} box */
const placed = ({ x, y, width, height }) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${width}px`,
  height: `${height}px`,
});

export class NetworkPanel {
  #buttons = h("div", { class: "network-nodes" });
  #diagram = new Diagram(() => this.#placeButtons());
  /** The features on offer and in use; none if the data has more than two inputs. */
  #features = { offered: /** @type {string[]} */ ([]), used: /** @type {string[]} */ ([]) };
  /** @type {import("../../lib/api.js").Json} */
  #points = {};
  /** The unit whose card was opened last. @type {HTMLElement | null} */
  #opener = null;
  #form;
  #card;

  /** @param {import("../stage.js").Stage} stage @param {import("../director.js").Director} director */
  constructor(stage, director) {
    this.#form = stage.form;
    this.#card = new UnitCard(this.#diagram, this.#nameOf.bind(this), (edit) =>
      director.editWeight(edit),
    );
    this.element = h("div", { class: "network" });
    const heads = layerHeads(stage.form, this.element);
    this.depth = heads.depth;
    const waiting = h("p", { class: "empty", hidden: true }, NOTHING_DRAWN);
    this.#diagram.element.append(waiting, this.#buttons, this.#card.element);
    fill(this.element, heads.element, this.#diagram.element);
    stage.on("frame", () => this.#show(stage));
    stage.run.on("reset", () => {
      waiting.hidden = stage.run.job !== null;
      if (!stage.run.job) this.#diagram.show(null, null, null);
    });
    this.#listen();
  }

  /** @param {import("../stage.js").Stage} stage */
  #show({ run: { points, job }, frame }) {
    if (points && points !== this.#points) {
      const inputs = points.bounds ? points.input_names.length : 0;
      const all = describe(`${FEATURES}.0`)?.choices ?? [];
      const offered = all.filter((name) => inputs === 2 || (inputs === 1 && !name.includes("x2")));
      this.#points = points;
      this.#features = { offered, used: job?.spec.data.features ?? offered.slice(0, inputs) };
      this.#diagram.forgetLayout();
    }
    const { offered, used } = this.#features;
    const slots = { offered: offered.length, used: used.map((name) => offered.indexOf(name)) };
    this.#diagram.show(frame, offered.length ? slots : null, points?.classes);
    this.#card.refresh();
  }

  /** @param {number} column @param {number} unit */
  #nameOf(column, unit) {
    const { feature_names: inputs, classes, target_names: targets } = this.#points;
    if (column === 0) return inputName(inputs[unit]);
    if (column < this.#diagram.columns.length - 1) return `unit ${unit + 1}`;
    const single = this.#diagram.columns[column].units === 1;
    return `Output: ${classes ? `class ${classes[single ? 1 : unit]}` : targets[unit]}`;
  }

  #placeButtons() {
    const { columns } = this.#diagram;
    const focused = [...this.#buttons.children].indexOf(
      /** @type {Element} */ (document.activeElement),
    );
    const units = columns.flatMap(({ nodes }, column) =>
      (nodes ?? []).map((box, unit) => this.#unitButton(column, unit, box)),
    );
    this.#card.close();
    fill(
      this.#buttons,
      (columns[0]?.slots ?? []).map((box, slot) => this.#inputLabel(slot, box)),
      units,
    );
    /** @type {HTMLElement | undefined} */ (this.#buttons.children[focused])?.focus();
  }

  /** An input's name, which for a feature is also its switch. @param {number} slot @param {Box} box */
  #inputLabel(slot, box) {
    const feature = this.#features.offered[slot];
    const width = feature ? NAME_WIDTH : box.x;
    const properties = { class: "feature", style: placed({ ...box, x: box.x - width, width }) };
    if (!feature) return h("span", properties, this.#nameOf(0, slot));
    const pressed = this.#features.used.includes(feature);
    const onclick = () => this.#toggle(feature);
    const help = describe(FEATURES)?.help;
    return h(
      "button",
      { ...properties, type: "button", "aria-pressed": pressed, "data-help": help, onclick },
      nameOf(feature),
    );
  }

  /** @param {string} feature */
  #toggle(feature) {
    const { offered } = this.#features;
    const used = this.#form.get(FEATURES) ?? offered.slice(0, this.#points.input_names.length);
    const chosen = offered.filter((name) => used.includes(name) !== (name === feature));
    if (chosen.length) this.#form.set(FEATURES, chosen);
    else toast("The network needs at least one input.");
  }

  /** @param {number} column @param {number} unit @param {Box} box */
  #unitButton(column, unit, box) {
    const card = this.#card;
    /** @param {boolean} editing */
    const open = (editing) => {
      this.#opener = element;
      card.open({ column, unit }, element.getBoundingClientRect(), editing);
    };
    const feature =
      column === 0 && this.#features.offered.length ? this.#features.used[unit] : null;
    const element = h("button", {
      type: "button",
      class: "unit",
      style: placed(box),
      // One stop a layer for Tab; the arrow keys move within it.
      tabindex: unit ? -1 : 0,
      "aria-label": `Layer ${column}, ${this.#nameOf(column, unit)}`,
      onpointerenter: () => card.editing || open(false),
      onfocus: () => element.matches(":focus-visible") && open(false),
      onpointerleave: () => card.editing || card.close(),
      onblur: () => card.editing || card.close(),
      onclick: () => (feature ? this.#toggle(feature) : open(true)),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const next = {
          ArrowUp: element.previousElementSibling,
          ArrowDown: element.nextElementSibling,
        }[event.key];
        if (!(next instanceof HTMLElement)) return;
        event.preventDefault();
        next.focus();
      },
    });
    return element;
  }

  #listen() {
    const [diagram, card] = [this.#diagram, this.#card];
    /** @param {MouseEvent} event @param {boolean} editing */
    const pointAt = (event, editing) => {
      const target =
        diagram.frame && weightAt(diagram.columns, diagram.frame.weights, diagram.pointer(event));
      diagram.canvas.style.cursor = target ? "pointer" : "";
      this.#opener = null;
      if (target) card.open(target, new DOMRect(event.clientX, event.clientY, 4, 4), editing);
      else card.close();
    };
    diagram.canvas.addEventListener(
      "pointermove",
      (event) => card.editing || pointAt(event, false),
    );
    diagram.canvas.addEventListener("pointerleave", () => card.editing || card.close());
    diagram.canvas.addEventListener("click", (event) => pointAt(event, true));
    addEventListener("click", ({ target }) => {
      if (card.editing && target instanceof Node && !diagram.element.contains(target)) card.close();
    });
    this.element.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      if (card.editing) this.#opener?.focus();
      card.close();
    });
  }
}
