/** Switches that change several of a sweep's settings at once, so that it stays valid. */

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { describe } from "../lib/schema.js";
import { segmented } from "../lib/widgets.js";
import { SUGGESTED, setAxes } from "../sweeps/axes-editor.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */

const SIZE = "data.train_size";
const HELD_WIDTH = 32;
const MOST_SUGGESTED_ROWS = 2000;

/** @param {string} label @param {string} help @param {HTMLElement} control */
const field = (label, help, control) =>
  h("div", { class: "field", "data-help": help }, h("span", { class: "label" }, label), control);

/** Twelve sizes, log-spaced up to all the training rows. @param {SpecForm} form */
async function trainingSizes(form) {
  const data = { ...form.spec.data, train_size: null };
  const probe = { kind: "sweep", data, axes: {}, trials: 1 };
  const rows = Math.min((await api.post("estimate", probe)).train_rows, MOST_SUGGESTED_ROWS);
  const fewest = Math.min(5, rows);
  const sizes = Array.from({ length: 12 }, (_, at) => fewest * (rows / fewest) ** (at / 11));
  return [...new Set(sizes.map(Math.round))];
}

/** @param {SpecForm} form @param {string} along */
async function ask(form, along) {
  const { width, [SIZE]: sizes, ...others } = form.get("axes");
  /** @type {Json} */
  const more = { along };
  if (along === "width") {
    if (!form.get("model.hidden").length) more["model.hidden"] = [1];
    if (form.get("model.init") === "zeros") more["model.init"] = undefined;
    const widths = width?.length > 2 ? width : SUGGESTED.width;
    return setAxes(form, { width: widths, ...others }, more);
  }
  const held = width && { width: width.length > 2 ? [HELD_WIDTH] : width };
  if (along === SIZE) {
    const values = sizes?.length > 2 ? sizes : await trainingSizes(form);
    return setAxes(form, { [SIZE]: values, ...held, ...others }, { ...more, [SIZE]: undefined });
  }
  setAxes(form, { ...held, ...others }, more);
  useMethod(form, "descent");
}

/** @param {SpecForm} form */
export function questionSwitch(form) {
  /** @type {[string, string][]} */
  const choices = [
    ["width", "Width"],
    [SIZE, "Training size"],
    ["epochs", "Epochs"],
  ];
  const { element, show } = segmented("Follow the error along", choices, "", (along) =>
    ask(form, along).catch((error) => form.showRefusal(error)),
  );
  const whole = field("Follow the error along", "Any other axis gives a curve a value.", element);
  const refresh = () => {
    const axes = form.get("axes");
    const likely = ["width", SIZE].find((path) => axes[path]?.length > 1);
    show(form.get("along") ?? likely ?? (Object.keys(axes).length ? "" : "epochs"));
  };
  whole.append(form.bind("along", whole, refresh));
  return whole;
}

/** @param {SpecForm} form @param {string} method */
function useMethod(form, method) {
  const exact = method === "random_features";
  const kept = Object.entries(form.get("axes")).filter(([path]) =>
    exact ? !path.startsWith("training.") : path !== "ridge",
  );
  const penalties = ["l1", "l2", "dropout", "patience"].map((name) => `training.${name}`);
  const unused = exact ? penalties : ["ridge"];
  const cleared = Object.fromEntries(unused.map((path) => [path, undefined]));
  const along = form.get("along");
  setAxes(form, Object.fromEntries(kept), { method, ...cleared });
  if (exact && (along === "epochs" || !kept.length)) ask(form, "width");
}

/** @param {SpecForm} form */
export function methodSwitch(form) {
  /** @type {[string, string][]} */
  const choices = [
    ["descent", "Trained network"],
    ["random_features", "Random features"],
  ];
  const { element, show } = segmented("Method", choices, "", (method) => useMethod(form, method));
  const whole = field("Method", describe("method", form.spec)?.help ?? "", element);
  whole.append(form.bind("method", whole, () => show(form.get("method"))));
  return whole;
}

/** @param {SpecForm} form */
export function kernelSwitch(form) {
  const input = h("input", { type: "checkbox", id: "kernel-predictors" });
  input.addEventListener("change", () =>
    form.set("kernel_predictors", input.checked ? ["linearized"] : undefined),
  );
  const whole = h(
    "div",
    { class: "field check", "data-help": describe("kernel_predictors", form.spec)?.help },
    input,
    h("label", { for: input.id }, "Compare with the linearised network"),
  );
  const refresh = () => {
    input.checked = form.get("kernel_predictors").length > 0;
  };
  whole.append(form.bind("kernel_predictors", whole, refresh));
  return whole;
}
