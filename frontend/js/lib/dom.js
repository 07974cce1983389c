/** Building pages. Text always goes in as text, never as markup. */

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * An element. `onclick` and the like add listeners, `style` takes an object, and the other
 * properties become attributes; null, undefined and (outside `aria-`) false leave one out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any> | null} [properties]
 * @param {...(Child | Child[])} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const key in value) element.style.setProperty(key, value[key]);
    } else if (typeof value !== "boolean" || name.startsWith("aria-")) {
      element.setAttribute(name, value);
    } else element.toggleAttribute(name, value);
  }
  return fill(element, ...children);
}

/**
 * Replace an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  parent.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
  return parent;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/** Set text that changes often, without a new layout when it has not. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

let ids = 0;
export const uniqueId = () => `id-${++ids}`;

/** Save a blob, or the file at an address. @param {Blob | string} content @param {string} name */
export function download(content, name) {
  const href = content instanceof Blob ? URL.createObjectURL(content) : content;
  h("a", { href, download: name }).click();
  if (content instanceof Blob) setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Put a fixed element under its anchor, or over it when there is no room, and inside the window.
 * @param {HTMLElement} floating
 * @param {{left: number, top: number, bottom: number}} anchor
 */
export function placeBy(floating, anchor) {
  const { offsetWidth: width, offsetHeight: height } = floating;
  const fitsBelow = anchor.bottom + height + 14 <= innerHeight;
  const right = document.documentElement.clientWidth - width - 8;
  floating.style.left = `${Math.max(8, Math.min(anchor.left, right))}px`;
  floating.style.top = `${Math.max(8, fitsBelow ? anchor.bottom + 6 : anchor.top - height - 6)}px`;
}
