/** One-key shortcuts that leave every control its own keys. */

const TYPING = 'input:not([type="range"], [type="checkbox"]), select, textarea';

/** @param {Record<string, HTMLElement>} buttons what each key presses */
export function listenForShortcuts(buttons) {
  // Space belongs to a control that was reached by keyboard, but not to one that was just clicked.
  let tabbed = false;
  addEventListener("pointerdown", () => {
    tabbed = false;
  });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    tabbed ||= key === "Tab";
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
    if (target.matches(TYPING) || (key === " " && tabbed && target !== document.body)) return;
    const pressed = buttons[key.toLowerCase()];
    if (!pressed) return;
    event.preventDefault();
    pressed.click();
  });
}
