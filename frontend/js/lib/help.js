/** The bubble that explains whichever `data-help` element is hovered or focused. */

import { h, placeBy } from "./dom.js";

const DELAY_MS = 450;

export function mountHelp() {
  const bubble = h("div", { class: "help-bubble", popover: "manual", "aria-hidden": true });
  document.body.append(bubble);
  let timer = 0;
  /** What was just clicked needs no explaining. @type {Element | null} */
  let used = null;
  const hide = () => {
    clearTimeout(timer);
    bubble.hidePopover();
  };
  /** @param {Event} event */
  const explain = ({ target }) => {
    hide();
    const owner = target instanceof Element ? target.closest("[data-help]") : null;
    if (owner === used) return;
    used = null;
    // A field that shows its help, or a refusal, already has a line where the bubble would go.
    if (!owner || owner.matches(".show-help .field, .refused")) return;
    timer = setTimeout(() => {
      if (!owner.checkVisibility()) return;
      bubble.textContent = owner.getAttribute("data-help");
      bubble.showPopover();
      placeBy(bubble, owner.getBoundingClientRect());
    }, DELAY_MS);
  };
  addEventListener("pointerover", explain);
  addEventListener("focusin", (event) => {
    if (event.target instanceof Element && event.target.matches(":focus-visible")) explain(event);
  });
  for (const type of ["focusout", "keydown", "input", "scroll"]) addEventListener(type, hide, true);
  // A finger cannot hover, so a tap on a label asks for the help.
  addEventListener("click", (event) => {
    if (event.target instanceof HTMLLabelElement) return explain(event);
    if (!event.isTrusted) return;
    hide();
    used = event.target instanceof Element ? event.target.closest("[data-help]") : null;
  });
}
