/** A spec that is being edited, and the controls that are bound to it. */

import { buildControl } from "./controls.js";
import { h, uniqueId } from "./dom.js";
import { Refusal, showError } from "./notices.js";
import { describe } from "./schema.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {import("./controls.js").ControlOptions} ControlOptions */

/** A copy of `node` with one branch replaced. @param {any} node @param {string[]} keys @param {any} value @returns {any} */
function replaced(node, [key, ...rest], value) {
  const child = rest.length ? replaced(node?.[key], rest, value) : value;
  if (Array.isArray(node)) return node.with(Number(key), child);
  const { [key]: _, ...others } = node ?? {};
  return child === undefined ? others : { ...others, [key]: child };
}

/** What a spec itself gives for a setting. @param {Json} spec @param {string} path @returns {any} */
export const settingIn = (spec, path) => path.split(".").reduce((node, key) => node?.[key], spec);

/** Settings without a control pass through untouched. `spec` is replaced, never changed in place. */
export class SpecForm {
  /** @type {((paths: string[]) => void)[]} */
  #listeners = [];
  /** @type {{path: string, element: HTMLElement, message: HTMLElement, refresh?: () => void}[]} */
  #fields = [];

  /** @param {Json} spec */
  constructor(spec) {
    this.spec = spec;
  }

  /** A setting's value, or its default. @param {string} path @returns {any} */
  get(path) {
    const value = settingIn(this.spec, path);
    return value === undefined ? describe(path, this.spec)?.default : value;
  }

  /** Change a setting as the user would; undefined restores its default. @param {string} path @param {any} value */
  set(path, value) {
    this.update({ [path]: value });
  }

  /** Change several settings at once. @param {Json} settings values by dotted path */
  update(settings) {
    for (const [path, value] of Object.entries(settings)) {
      this.spec = replaced(this.spec, path.split("."), value);
    }
    this.load(this.spec);
    for (const listener of this.#listeners) listener(Object.keys(settings));
  }

  /** Show another spec. This is no edit, so `onChange` is not told. @param {Json} spec */
  load(spec) {
    this.spec = spec;
    this.clearRefusals();
    this.refresh();
  }

  /** Show the controls again, after a change in something else that they read. */
  refresh() {
    for (const field of this.#fields) field.refresh?.();
  }

  /** @param {(paths: string[]) => void} listener told of each edit */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /**
   * A labelled control for a setting. It hides while the spec has no such setting.
   * @param {string} path
   * @param {ControlOptions} [options]
   */
  control(path, options = {}) {
    const element = h("div", { "data-path": path });
    let built = "";
    /** @type {(value: any) => void} */
    let show = () => {};
    const message = this.bind(path, element, () => {
      const setting = describe(path, this.spec);
      element.hidden = !setting || options.when?.() === false;
      if (!setting) return;
      // Another data source can give the same path another meaning.
      if (built !== JSON.stringify(setting)) {
        built = JSON.stringify(setting);
        show = buildControl(element, setting, options, (value) => this.set(path, value));
      }
      show(options.unset ? settingIn(this.spec, path) : this.get(path));
    });
    element.append(message);
    return element;
  }

  /**
   * Bind a control of the page's own making. `refresh` runs now and whenever the spec changes.
   * Refusals of `path`, or of a setting under it, go in the returned element: place it nearby.
   * @param {string} path
   * @param {HTMLElement} element
   * @param {() => void} [refresh]
   */
  bind(path, element, refresh) {
    const message = h("p", { class: "refusal", id: uniqueId(), role: "alert" });
    this.#fields.push({ path, element, message, refresh });
    refresh?.();
    return message;
  }

  /** Explain a refusal beside its control, or in a toast if it has none. @param {unknown} error */
  showRefusal(error) {
    this.clearRefusals();
    if (!(error instanceof Refusal)) throw error;
    const [field] = this.#fields
      .filter(({ path }) => `${error.field}.`.startsWith(`${path}.`))
      .filter(({ element }) => element.isConnected && !element.closest("[hidden]"))
      .sort((a, b) => b.path.length - a.path.length);
    if (!field) return showError(error);
    field.message.textContent = error.message;
    markRefused(field, true);
    field.element.closest("details")?.setAttribute("open", "");
    /** @type {HTMLElement | null} */ (field.element.closest("[popover]"))?.togglePopover(true);
    field.message.scrollIntoView({ block: "nearest" });
  }

  clearRefusals() {
    for (const field of this.#fields.filter(({ message }) => message.textContent)) {
      field.message.textContent = "";
      markRefused(field, false);
    }
  }
}

/** @param {{element: HTMLElement, message: HTMLElement}} field @param {boolean} refused */
function markRefused({ element, message }, refused) {
  element.classList.toggle("refused", refused);
  for (const input of element.querySelectorAll(":scope > input, :scope > select")) {
    input.ariaInvalid = refused ? "true" : null;
    input.setAttribute("aria-errormessage", message.id);
  }
}
