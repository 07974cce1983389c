/** Messages that float over the page. */

import { h } from "./dom.js";

/** @typedef {"info" | "good" | "warning" | "danger"} Tone */

export const toasts = h("div", { class: "toasts", role: "status" });
/** @type {Map<string, HTMLElement>} */
const shown = new Map();

/** Shows `text` until it is dismissed. @param {string} text @param {Tone} tone */
export function announce(text, tone) {
  if (shown.has(text)) return;
  const notice = h("div", { class: `notice ${tone}` }, text);
  shown.set(text, notice);
  toasts.append(notice);
}

/** @param {string} text */
export function dismiss(text) {
  shown.get(text)?.remove();
  shown.delete(text);
}

/** Shows `text` for long enough to read it. @param {string} text @param {Tone} [tone] */
export function toast(text, tone = "info") {
  announce(text, tone);
  setTimeout(() => dismiss(text), 3000 + 50 * text.length);
}

/** An error whose message is written for the user. `field` is a setting's dotted path. */
export class Refusal extends Error {
  /** @param {string} message @param {string | null} [field] @param {number} [status] */
  constructor(message, field = null, status = 0) {
    super(message);
    this.field = field;
    this.status = status;
  }

  /** The message for a place that is not beside the setting's control. */
  get explanation() {
    return this.field ? `${this.field}: ${this.message}` : this.message;
  }
}

/** Shows a refusal as a toast. Any other error is a fault, and is thrown again. @param {unknown} error */
export function showError(error) {
  if (!(error instanceof Refusal)) throw error;
  toast(error.explanation, "danger");
}

/** @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    showError(error);
  }
}
