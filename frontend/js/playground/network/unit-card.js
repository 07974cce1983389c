/** A unit's enlarged heatmap with its weights and bias: shown on hover, and editable after a click. */

import { fill, h, placeBy } from "../../lib/dom.js";
import { formatNumber } from "../../lib/format.js";
import { toast } from "../../lib/notices.js";
import { CanvasView } from "../../views/canvas-view.js";
import { MOST_NODES } from "./layout.js";

/** @typedef {import("./layout.js").Target} Target */
/** @typedef {import("./diagram.js").Diagram} Diagram */

const ROWS = 10;

class Enlargement extends CanvasView {
  /** @param {Diagram} diagram */
  constructor(diagram) {
    super("The unit's output", "unit-picture");
    this.diagram = diagram;
  }

  /** @override @param {CanvasRenderingContext2D} context */
  paint(context) {
    const { target } = this.diagram;
    const box = { x: 0, y: 0, width: this.width, height: this.height };
    if (target) this.diagram.paintUnit(context, target.column, target.unit, box);
  }
}

export class UnitCard {
  editing = false;
  element = h("div", {
    class: "popover unit-card",
    popover: "manual",
    role: "dialog",
    "aria-label": "Unit",
  });
  /** Each box, with the weight's input; null is the bias. @type {Map<HTMLInputElement, number | null>} */
  #boxes = new Map();
  #diagram;
  #picture;
  #names;
  #onEdit;

  /**
   * @param {Diagram} diagram
   * @param {(column: number, unit: number) => string} names
   * @param {(edit: import("../../lib/api.js").Json) => void} onEdit
   */
  constructor(diagram, names, onEdit) {
    this.#diagram = diagram;
    this.#picture = new Enlargement(diagram);
    this.#names = names;
    this.#onEdit = onEdit;
  }

  /** @param {Target} target @param {DOMRect} anchor @param {boolean} editing */
  open(target, anchor, editing) {
    const { column, unit } = target;
    const { frame, columns } = this.#diagram;
    this.editing = editing && column > 0;
    this.#diagram.target = target;
    this.#boxes.clear();
    const all = columns[column - 1]?.nodes
      ? [...(columns[column - 1].nodes ?? []).keys()]
      : [target.input ?? 0];
    const rows = column
      ? [...all.slice(0, MOST_NODES), null].map((input) => this.#row(target, input))
      : [];
    const weights = h(
      "div",
      {
        class: "unit-weights",
        style: { "--rows": Math.ceil(rows.length / Math.ceil(rows.length / ROWS)) },
      },
      rows,
    );
    const hint = this.editing ? "Type a value and press Enter." : "Click to edit.";
    const place = column === columns.length - 1 || !column ? "" : `Layer ${column}, `;
    fill(
      this.element,
      h("h3", null, place, this.#names(column, unit)),
      h(
        "div",
        { class: "unit-body" },
        frame?.units?.[column] && this.#picture.element,
        column > 0 && weights,
      ),
      column > 0 && h("p", { class: "muted" }, hint),
    );
    this.element.classList.toggle("editing", this.editing);
    this.element.inert = !this.editing;
    this.element.togglePopover(true);
    this.refresh();
    placeBeside(this.element, anchor);
    if (!this.editing) return;
    const [box] =
      [...this.#boxes].find(([, input]) => input === target.input) ?? [...this.#boxes][0];
    box.focus();
    box.select();
  }

  close() {
    this.editing = false;
    this.#diagram.target = null;
    this.#diagram.redraw();
    this.element.togglePopover(false);
  }

  /** Show the numbers of the diagram's frame. */
  refresh() {
    const { target, frame } = this.#diagram;
    if (!target) return;
    this.#diagram.redraw();
    this.#picture.redraw();
    const layer = frame?.weights[target.column - 1];
    if (!layer) return;
    const [row, columns] = [target.unit / layer.step[0], Math.ceil(layer.shape[1] / layer.step[1])];

    for (const [box, input] of this.#boxes) {
      const value =
        input === null ? layer.bias[row] : layer.weight[row * columns + input / layer.step[1]];
      if (box !== document.activeElement) box.value = formatNumber(value);
    }
  }

  /** @param {Target} target @param {number | null} input */
  #row({ column, unit, input: chosen }, input) {
    const box = h("input", { type: "text", inputmode: "decimal" });
    box.addEventListener("change", () => {
      const value = Number(box.value.replaceAll("−", "-").trim() || Number.NaN);
      if (Number.isFinite(value)) this.#onEdit({ layer: column - 1, unit, input, value });
      else toast("A weight is a number, such as -0.5.", "danger");
    });
    this.#boxes.set(box, input);
    const name = input === null ? "Bias" : `From ${this.#names(column - 1, input)}`;
    return h("label", { class: input === chosen ? "chosen" : null }, h("span", null, name), box);
  }
}

/** To the anchor's right if there is room, so that it hides no weight that it lists. @param {HTMLElement} card @param {DOMRect} anchor */
function placeBeside(card, anchor) {
  if (anchor.right + card.offsetWidth + 24 > innerWidth) return placeBy(card, anchor);
  const top = Math.min(anchor.top - 30, innerHeight - card.offsetHeight - 20);
  placeBy(card, { left: anchor.right + 14, top, bottom: top });
}
