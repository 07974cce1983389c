/** The Digits page's controls. */

import { h, setText, uniqueId } from "../lib/dom.js";
import { describe, withoutDefaults } from "../lib/schema.js";
import { networkFields } from "../views/network-fields.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */

const DIGITS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
const SOURCES = [
  ["mnist_sample", "Sample of 6,000"],
  ["mnist", "All 70,000"],
];

/** @param {SpecForm} form @param {Json[]} presets */
export function settingFields(form, presets) {
  return [
    presetMenu(form, presets),
    form.control("data.source", { choices: SOURCES, segmented: true, label: "MNIST images" }),
    digitChoice(form),
    form.control("data.images", { empty: "All", label: "Most images to use" }),
    ...networkFields(form),
  ];
}

/** Every setting that a preset decides, as sorted text. @param {Json} spec */
function fingerprint(spec) {
  const { data, model, training } = withoutDefaults(spec);
  return JSON.stringify([data, model, training].map((group) => Object.entries(group ?? {}).sort()));
}

/** @param {SpecForm} form @param {Json[]} presets */
function presetMenu(form, presets) {
  const select = h(
    "select",
    { id: uniqueId(), onchange: () => form.load(presets[select.selectedIndex].spec) },
    presets.map(({ title }) => h("option", null, title)),
    h("option", { disabled: true }, "Your own settings"),
  );
  const about = h("p", { class: "small muted" });
  const label = h("label", { for: select.id }, "Preset");
  const element = h("div", { class: "field" }, label, select, about);
  form.bind("preset", element, () => {
    const index = presets.findIndex(({ spec }) => fingerprint(spec) === fingerprint(form.spec));
    select.selectedIndex = index < 0 ? presets.length : index;
    setText(about, presets[index]?.description ?? "");
  });
  return element;
}

/** @param {SpecForm} form */
function digitChoice(form) {
  /** @returns {number[]} */
  const chosen = () => form.get("data.digits") ?? DIGITS;
  /** @param {number} toggled */
  const toggle = (toggled) => {
    const digits = DIGITS.filter((digit) => chosen().includes(digit) !== (digit === toggled));
    form.set("data.digits", digits.length === DIGITS.length ? undefined : digits);
  };
  const buttons = DIGITS.map((digit) =>
    h("button", { type: "button", class: "button small", onclick: () => toggle(digit) }, digit),
  );
  const setting = describe("data.digits", form.spec);
  const element = h(
    "div",
    { class: "field", "data-help": setting?.help },
    h("span", { class: "label" }, setting?.title),
    h("div", { class: "digit-choice", role: "group", "aria-label": setting?.title }, buttons),
  );
  element.append(
    form.bind("data.digits", element, () => {
      for (const digit of DIGITS) buttons[digit].ariaPressed = `${chosen().includes(digit)}`;
    }),
  );
  return element;
}
