/** The pad, and what the network makes of what is on it. */

import { api } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { showError } from "../lib/notices.js";
import { oneAtATime, sleep } from "../lib/timing.js";
import { button } from "../lib/widgets.js";
import { Pad } from "./pad.js";
import { digitPicture } from "./pictures.js";
import { SIDE, toPixels } from "./strokes.js";

const READ_EVERY_MS = 60;

export class DigitReader {
  #run;
  #pad = new Pad(() => this.read());
  #seen = h("div", { class: "seen", "data-help": "What the network sees: 28 × 28 pixels." });
  #answer = h("output", { class: "answer", "aria-label": "The digit that the network reads" });
  #outputs = h("div", { class: "outputs", role: "list", "aria-label": "Outputs" });
  #clear = button("Clear", () => this.showImage(null), { icon: "eraser", kind: "small push" });
  element = h(
    "div",
    { class: "reader" },
    h(
      "div",
      { class: "stack" },
      this.#pad.element,
      h("div", { class: "row" }, this.#seen, this.#answer, this.#clear),
    ),
    this.#outputs,
  );

  /** @param {import("../lib/train-run.js").TrainRun} run */
  constructor(run) {
    this.#run = run;
    run.on("reset", () => this.#show(null));
  }

  /** @param {number[] | null} pixels from 0 to 1 */
  showImage(pixels) {
    this.#pad.clear(pixels);
    if (pixels) this.element.scrollIntoView({ block: "nearest" });
    this.read();
  }

  read = oneAtATime(async () => {
    const { image, strokes } = this.#pad;
    const pixels = image ?? (strokes.length ? toPixels(strokes) : null);
    fill(this.#seen, pixels && digitPicture(pixels, SIDE, 1));
    const id = this.#run.job?.id;
    if (!pixels || !id) return this.#show(null);
    try {
      const reading = await api.post(this.#run.path("predict"), { x: [pixels] });
      if (id === this.#run.job?.id) this.#show(reading);
    } catch (error) {
      if (id === this.#run.job?.id) showError(error);
    }
    await sleep(READ_EVERY_MS);
  });

  /** @param {import("../lib/api.js").Json | null} reading */
  #show(reading) {
    /** @type {number[]} */
    const digits = this.#run.job?.spec.data.digits ?? Array.from({ length: 10 }, (_, at) => at);
    const answer = reading?.predictions[0];
    setText(this.#answer, `${answer ?? ""}`);
    const rows = digits.map((digit, index) => {
      const output = reading?.probabilities[0][index];
      return h(
        "div",
        { role: "listitem", class: digit === answer ? "chosen" : null },
        h("span", null, digit),
        h("span", { class: "bar", style: { "--share": output ?? 0 } }),
        h("span", { class: "number" }, output?.toFixed(2) ?? "–"),
      );
    });
    fill(this.#outputs, rows);
  }
}
