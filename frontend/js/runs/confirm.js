/** Asking before something is destroyed. */

import { h, uniqueId } from "../lib/dom.js";
import { button } from "../lib/widgets.js";

/** @param {string} question @param {string} consequence @param {string} verb @returns {Promise<boolean>} */
export function confirmed(question, consequence, verb) {
  const heading = h("h2", { id: uniqueId() }, question);
  const cancel = button("Cancel", () => dialog.close());
  const agree = button(verb, () => dialog.close(verb), { kind: "danger" });
  const answers = h("div", { class: "row push" }, cancel, agree);
  const content = h("div", { class: "stack" }, heading, h("p", null, consequence), answers);
  const dialog = h("dialog", { class: "confirm", "aria-labelledby": heading.id }, content);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    });
  });
}
