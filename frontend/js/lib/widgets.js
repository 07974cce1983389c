/** Small interactive parts that are not tied to a spec. */

import { h, placeBy, uniqueId } from "./dom.js";
import { icon } from "./icons.js";
import { attempt } from "./notices.js";

/**
 * A button. If `action` throws or rejects, the reason is shown as a toast.
 * @param {string} label
 * @param {(() => unknown) | null} action
 * @param {{icon?: import("./icons.js").IconName, iconOnly?: boolean, kind?: string, help?: string}} [options]
 *   `kind` is any of "primary", "quiet", "danger" and "small"
 */
export function button(label, action, { icon: name, iconOnly = false, kind = "", help } = {}) {
  return h(
    "button",
    {
      type: "button",
      class: `button ${kind}${iconOnly ? " icon-only" : ""}`,
      "aria-label": iconOnly ? label : null,
      "data-help": help ?? (iconOnly ? label : null),
      onclick: action && (() => attempt(action)),
    },
    name && icon(name),
    !iconOnly && label,
  );
}

/**
 * A button that asks for a file. Put `input` in the page too.
 * @param {string} label
 * @param {(file: File) => unknown} take
 * @param {Parameters<typeof button>[2] & {accept?: string}} [options]
 */
export function fileButton(label, take, options = {}) {
  const input = h("input", { type: "file", accept: options.accept, hidden: true });
  const opener = button(label, () => input.click(), { icon: "upload", ...options });
  input.addEventListener("change", async () => {
    const file = input.files?.[0];
    opener.disabled = true;
    if (file) await attempt(() => take(file));
    opener.disabled = false;
    input.value = "";
  });
  return { opener, input };
}

/**
 * A row of buttons, of which one is chosen.
 * @template Value
 * @param {string} label
 * @param {[Value, string][]} choices
 * @param {Value} value
 * @param {(value: Value) => void} onChange
 */
export function segmented(label, choices, value, onChange) {
  const buttons = choices.map(([choice, text]) => {
    const onclick = () => {
      show(choice);
      onChange(choice);
    };
    return h("button", { type: "button", onclick }, text);
  });
  /** @param {Value} chosen */
  const show = (chosen) => {
    for (const [i, [choice]] of choices.entries()) buttons[i].ariaPressed = `${choice === chosen}`;
  };
  show(value);
  const element = h("div", { class: "segmented", role: "group", "aria-label": label }, buttons);
  return { element, show };
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} onChange */
export function checkbox(label, checked, onChange) {
  const input = h("input", { type: "checkbox", id: uniqueId(), checked });
  input.addEventListener("change", () => onChange(input.checked));
  return h("div", { class: "field check" }, input, h("label", { for: input.id }, label));
}

/**
 * A tab list over panels, which the caller places. Arrow keys move between the tabs.
 * @param {string} label
 * @param {{title: string, panel: HTMLElement}[]} items
 * @param {(index: number) => void} [onSelect] called for each choice but the first, which is 0
 */
export function tabs(label, items, onSelect) {
  const buttons = items.map(({ title, panel }, index) => {
    const id = uniqueId();
    panel.id ||= uniqueId();
    panel.role = "tabpanel";
    panel.setAttribute("aria-labelledby", id);
    const properties = { id, type: "button", role: "tab", "aria-controls": panel.id };
    return h("button", { ...properties, onclick: () => select(index) }, title);
  });
  /** @param {number} index */
  const show = (index) => {
    for (const [i, tab] of buttons.entries()) {
      tab.ariaSelected = `${i === index}`;
      tab.tabIndex = i === index ? 0 : -1;
      items[i].panel.hidden = i !== index;
    }
  };
  /** @param {number} index */
  const select = (index) => {
    show(index);
    onSelect?.(index);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;
    const shown = buttons.filter((tab) => !tab.hidden);
    const next = shown.at((shown.findIndex((tab) => tab.tabIndex === 0) + move) % shown.length);
    next?.focus();
    next?.click();
  };
  show(0);
  const element = h("div", { class: "tabs", role: "tablist", "aria-label": label, onkeydown });
  element.append(...buttons);
  return { element, buttons, select };
}

/**
 * A panel that `opener` shows beside itself; Escape or a click elsewhere closes it.
 * Put the returned element in the page, after the opener.
 * @param {HTMLButtonElement} opener
 * @param {...import("./dom.js").Child} content
 */
export function popover(opener, ...content) {
  const panel = h("div", { class: "popover", popover: "auto" }, ...content);
  opener.popoverTargetElement = panel;
  // This fires on opening and whenever the content grows, each time before the paint.
  new ResizeObserver(() => {
    const { left, right, top, bottom } = opener.getBoundingClientRect();
    placeBy(panel, { left: left > innerWidth / 2 ? right - panel.offsetWidth : left, top, bottom });
  }).observe(panel);
  return panel;
}

/** A labelled figure. @param {string} label @param {string} [text] */
export function stat(label, text = "–") {
  const [title, value] = [h("span", null, label), h("strong", null, text)];
  return { element: h("div", { class: "stat" }, title, value), title, value };
}
