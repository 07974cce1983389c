/** The bubble that explains whichever `data-help` element is hovered or focused. */

import { h, placeBy } from "./dom.js";

const DELAY_MS = 450;

export function mountHelp() {
  const bubble = h("div", { class: "help-bubble", popover: "manual", "aria-hidden": true });
  document.body.append(bubble);
  let timer = 0;
  const hide = () => {
    clearTimeout(timer);
    bubble.hidePopover();
  };
  /** @param {Event} event */
  const explain = ({ target }) => {
    hide();
    const owner = target instanceof Element ? target.closest("[data-help]") : null;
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
  addEventListener("click", (event) =>
    event.target instanceof HTMLLabelElement ? explain(event) : event.isTrusted && hide(),
  );
}
