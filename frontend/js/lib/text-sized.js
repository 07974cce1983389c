/** Controls as large as their text. CSS has `field-sizing` for this only from Safari 26.2. */

import { h } from "./dom.js";

/**
 * Wraps a control in a box that a hidden copy of its text holds open. Give the font and the
 * padding to the box. Call `resize` after setting the control's value.
 * @param {HTMLTextAreaElement | HTMLSelectElement} control
 */
export function textSized(control) {
  const element = h("div", { class: "text-sized" }, control);
  const resize = () => {
    element.dataset.text =
      control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text : control.value;
  };
  control.addEventListener("input", resize);
  return { element, resize };
}
