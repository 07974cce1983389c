/** The inputs that a setting can be shown as. Pages reach them through `SpecForm.control`. */

import { fill, h, uniqueId } from "./dom.js";
import { nameOf } from "./format.js";
import { segmented } from "./widgets.js";

/** @typedef {import("./schema.js").Setting} Setting */
/**
 * By default a named value is a menu, a boolean a checkbox, and a number or a list is typed.
 * @typedef {object} ControlOptions
 * @property {string} [label] instead of the schema's
 * @property {string} [help] instead of the schema's
 * @property {any[]} [steps] a slider over these values, beside a box that takes any other
 * @property {any[]} [choices] a menu of these values, or of `[value, label]` pairs
 * @property {boolean} [segmented] the choices as a row of buttons
 * @property {string} [empty] what null is called; "Auto" by default
 * @property {boolean} [wide] take a whole row of `.fields`
 * @property {() => boolean} [when] shown only while this holds
 * @property {() => string} [unset] for a menu or a box whose default is the server's to choose: what
 *   it reads while the spec leaves it out
 */
/** @typedef {{kind: string, inputs: HTMLElement[], show: (value: any) => void}} Input */
/** @typedef {(value: any) => void} Commit */

/**
 * Fill `element` with a label, inputs and help. Returns the function that shows a value.
 * @param {HTMLElement} element
 * @param {Setting} setting
 * @param {ControlOptions} options
 * @param {Commit} commit
 */
export function buildControl(element, setting, options, commit) {
  const title = options.label ?? setting.title;
  const help = h("p", { class: "help", id: uniqueId() }, options.help ?? setting.help);
  const { kind, inputs, show } = chooseInput({ ...setting, title }, options, commit);
  inputs[0].id = uniqueId();
  for (const input of inputs) input.setAttribute("aria-describedby", help.id);
  const label = options.segmented
    ? h("span", { class: "label" }, title)
    : h("label", { for: inputs[0].id }, title);
  element.className = `field ${kind}${options.wide ? " wide" : ""}`;
  if (help.textContent) element.dataset.help = help.textContent;
  const parts = kind === "check" ? [...inputs, label] : [label, ...inputs];
  fill(element, parts, help, element.querySelector(".refusal"));
  return show;
}

/** @param {Setting} setting @param {ControlOptions} options @param {Commit} commit @returns {Input} */
function chooseInput(setting, options, commit) {
  const empty = options.empty ?? "Auto";
  if (options.steps) return slider(setting, options.steps, empty, commit);
  if (setting.types.includes("boolean") && !options.choices) return check(commit);
  const onlyNamed = setting.choices.length && setting.minimum === undefined;
  if (!options.choices && !onlyNamed) return textBox(setting, empty, commit, options.unset);
  const all =
    setting.types.includes("null") && !options.unset ? [null, ...setting.choices] : setting.choices;
  /** @type {[any, string][]} */
  const choices = (options.choices ?? all).map((choice) =>
    Array.isArray(choice)
      ? [choice[0], choice[1]]
      : [choice, choice === null ? empty : nameOf(choice)],
  );
  if (!options.segmented) return menu(choices, commit, options.unset);
  const { element, show } = segmented(setting.title, choices, undefined, commit);
  return { kind: "", inputs: [element], show };
}

/** @param {Commit} commit @returns {Input} */
function check(commit) {
  const input = h("input", { type: "checkbox", onchange: () => commit(input.checked) });
  const show = (/** @type {any} */ value) => {
    input.checked = Boolean(value);
  };
  return { kind: "check", inputs: [input], show };
}

/** @param {[any, string][]} choices @param {Commit} commit @param {() => string} [unset] @returns {Input} */
function menu(choices, commit, unset) {
  const onchange = () => commit(select.value ? JSON.parse(select.value) : undefined);
  const select = h("select", { onchange }, unset && h("option", { value: "" }));
  const options = choices.map(([value, text]) =>
    h("option", { value: JSON.stringify(value) }, text),
  );
  select.append(...options);
  const show = (/** @type {any} */ value) => {
    if (unset) select.options[0].text = unset();
    const json = unset && value === undefined ? "" : JSON.stringify(value ?? null);
    // A link or a script may bring a value that the menu does not offer.
    if (![...select.options].some((option) => option.value === json)) {
      select.append(h("option", { value: json }, nameOf(value)));
    }
    select.value = json;
  };
  return { kind: "", inputs: [select], show };
}

/** A count as the pages write it, such as 1,000. */
const GROUPED = /^[1-9]\d{0,2}(,\d{3})+$/;
const NO_ITEMS = /^none$/i;

/** Text that is no number goes to the server as it is, which explains what is wrong. @param {string} text */
function parseWord(text) {
  const number = Number(text.replace("−", "-"));
  return Number.isFinite(number) ? number : text;
}

/** @param {Setting} setting @param {string} empty @param {Commit} commit @param {() => string} [unset] @returns {Input} */
function textBox(setting, empty, commit, unset) {
  const nullable = setting.types.includes("null");
  const isCount = setting.types.includes("integer");
  const isList = setting.types.includes("array");
  const input = h("input", { type: "text", placeholder: nullable ? empty : null });
  input.autocomplete = "off";
  input.addEventListener("change", () => {
    const text = input.value.trim();
    if (!text && unset) commit(undefined);
    else if (!text && nullable) commit(null);
    else if (isList && NO_ITEMS.test(text)) commit([]);
    else if (isList) commit((text.match(/[^\s,]+/g) ?? []).map(parseWord));
    else if (!text) commit(undefined);
    else if (isCount && GROUPED.test(text)) commit(Number(text.replaceAll(",", "")));
    else commit(setting.minimum === undefined ? text : parseWord(text));
  });
  let shown = "";
  const show = (/** @type {any} */ value) => {
    if (unset) input.placeholder = unset();
    const text = Array.isArray(value)
      ? value.map((v) => v.units ?? v).join(", ") || (unset ? "None" : "")
      : `${value ?? ""}`;
    // A refresh that brings nothing new must not wipe out what is being typed.
    if (text !== shown || document.activeElement !== input) input.value = text;
    shown = text;
  };
  return { kind: "", inputs: [input], show };
}

/** Colour a range's track up to its thumb. @param {HTMLInputElement} range */
export function fillTrack(range) {
  const share = range.valueAsNumber / (Number(range.max) || 1);
  range.style.setProperty("--filled", `${(100 * share).toFixed(1)}%`);
}

/** @param {Setting} setting @param {any[]} steps @param {string} empty @param {Commit} commit @returns {Input} */
function slider(setting, steps, empty, commit) {
  const box = textBox(setting, empty, commit);
  const label = `${setting.title} slider`;
  const range = h("input", { type: "range", max: steps.length - 1, "aria-label": label });
  /** @param {any} value */
  const show = (value) => {
    const distances = steps.map((step) =>
      step === value ? -1 : typeof step === "number" ? Math.abs(step - value) : Infinity,
    );
    range.valueAsNumber = Math.max(0, distances.indexOf(Math.min(...distances)));
    range.ariaValueText = `${value ?? empty}`;
    fillTrack(range);
    box.show(value);
  };
  range.addEventListener("input", () => show(steps[range.valueAsNumber]));
  range.addEventListener("change", () => commit(steps[range.valueAsNumber]));
  return { kind: "slider", inputs: [...box.inputs, range], show };
}
