/** The light and dark themes, and their colours for canvases and charts. */

/** @typedef {[number, number, number]} Rgb */

const CLASS_COLOURS = 10;
const root = document.documentElement;
const changes = new EventTarget();
/** @type {Map<string, string>} */
const tokens = new Map();

export function toggleTheme() {
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("descentlab.theme", root.dataset.theme);
  tokens.clear();
  changes.dispatchEvent(new Event("change"));
}

/** @param {() => void} listener @param {AbortSignal} [signal] stops the listening */
export function onThemeChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

/** A value from tokens.css, such as `token("accent")`. @param {string} name */
export function token(name) {
  const value = tokens.get(name) ?? getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  tokens.set(name, value);
  return value;
}

/** @param {number} index */
export const classToken = (index) => `class-${index % CLASS_COLOURS}`;

/** @param {number} index */
export const classColour = (index) => token(classToken(index));

/** @param {string} name a colour token @returns {Rgb} */
export function rgb(name) {
  const value = Number.parseInt(token(name).slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** @param {string} name a colour token @param {number} opacity */
export const translucent = (name, opacity) => `rgba(${rgb(name).join(",")},${opacity})`;
