/** Replay the training, and choose its step and the width. */

import { fillTrack } from "../lib/controls.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { button, stat } from "../lib/widgets.js";

const MOMENT_MS = 130;

/** @param {string} label @param {(index: number) => void} onInput */
function slide(label, onInput) {
  const { element: figure, value } = stat(label);
  const range = h("input", { type: "range", "aria-label": `${label} shown` });
  range.addEventListener("input", () => onInput(range.valueAsNumber));
  /** @param {number[]} values @param {number} index */
  const show = (values, index) => {
    range.max = `${Math.max(values.length - 1, 0)}`;
    range.valueAsNumber = Math.max(index, 0);
    range.disabled = values.length < 2;
    range.ariaValueText = formatCount(values[index]);
    setText(value, range.ariaValueText);
    fillTrack(range);
  };
  return { element: h("div", { class: "slide" }, figure, range), show };
}

/** @param {import("./comparison.js").Comparison} comparison */
export function sliders(comparison) {
  let timer = 0;
  let played = false;
  const stop = () => {
    clearInterval(timer);
    timer = 0;
    showButton();
  };
  const play = () => {
    if (comparison.moment === comparison.lastMoment) comparison.chooseMoment(0);
    timer = setInterval(() => {
      comparison.chooseMoment(comparison.moment + 1);
      if (comparison.moment === comparison.lastMoment) stop();
    }, MOMENT_MS);
    showButton();
  };
  const toggle = button("Replay", () => (timer ? stop() : play()), {
    iconOnly: true,
    help: "Replay the training, or pause it.",
  });
  const showButton = () => {
    toggle.ariaLabel = timer ? "Pause" : "Replay";
    fill(toggle, icon(timer ? "pause" : "play"));
  };
  const step = slide("Step", (moment) => {
    stop();
    comparison.chooseMoment(moment);
  });
  const width = slide("Width", (index) => comparison.chooseWidth(comparison.widths[index]));

  comparison.on("moment", () => step.show(comparison.picture?.steps ?? [], comparison.moment));
  comparison.on("picture", () => {
    const { picture, widths } = comparison;
    width.show(widths, widths.indexOf(comparison.width ?? 0));
    toggle.disabled = !picture;
    if (!picture) stop();
    else if (!played && !matchMedia("(prefers-reduced-motion: reduce)").matches) play();
    played = Boolean(picture);
  });
  return h("div", { class: "sliders" }, toggle, step.element, width.element);
}
