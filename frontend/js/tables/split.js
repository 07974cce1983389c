/** The split: in a few sentences, and its settings. */

import { h, setText } from "../lib/dom.js";
import { fileButton } from "../lib/widgets.js";
import { bringsPart, splitColumns, splitMenus } from "../views/split-columns.js";
import { taskOf } from "./inputs.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */

const HELD_OUT = /** @type {const} */ (["test", "validation"]);

/** @param {number} share */
const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;

/** @param {Json} table @param {SpecForm} form */
function describeSplit(table, form) {
  const { data } = form.spec;
  const { group_by, order_by, part_from } = splitColumns(table, data);
  const given = HELD_OUT.filter((part) => bringsPart(table, data, part));
  const origin =
    part_from === table.part_column ? "have their own file" : `are marked in “${part_from}”`;
  const shares = HELD_OUT.filter((part) => !given.includes(part))
    .map((part) => [form.get(`data.${part}_fraction`), part])
    .filter(([share]) => share > 0)
    .map(([share, part]) => `${percent(share)} for ${part === "test" ? "testing" : part}`);
  const even = taskOf(table, data) === "classification" && form.get("data.stratify");
  const how = order_by
    ? `the latest by “${order_by}”`
    : `at random${even ? ", each class in proportion" : ""}`;
  return [
    given.length && `The ${given.join(" and ")} rows ${origin}.`,
    shares.length && `Holds out ${shares.join(" and ")}, ${how}.`,
    !given.includes("test") && !form.get("data.test_fraction") && "No rows are kept for testing.",
    group_by && `Rows with the same “${group_by}” stay together.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {import("./workspace.js").Workspace} workspace @param {SpecForm} form @param {import("./automatic.js").Automatic} automatic */
export function splitFields(workspace, form, automatic) {
  /** @param {(table: Json, data: Json) => boolean} holds */
  const when = (holds) => () => workspace.table !== null && holds(workspace.table, form.spec.data);
  const files = HELD_OUT.map((part) =>
    fileButton(`Add a ${part} file`, (file) => workspace.addPart(part, file), {
      kind: "small",
      help: `A file with the same columns, whose rows are the ${part} rows. It replaces an earlier one.`,
    }),
  );
  const gist = h("p", { class: "small muted split-gist" });
  const fields = h(
    "div",
    { class: "fields" },
    form.control("data.test_fraction", {
      empty: "None",
      when: when((table, data) => !bringsPart(table, data, "test")),
    }),
    form.control("data.validation_fraction", {
      ...automatic.options("data.validation_fraction"),
      when: when((table, data) => !bringsPart(table, data, "validation")),
    }),
    splitMenus(form, () => workspace.table),
    form.control("data.stratify", {
      wide: true,
      when: when((table, data) => taskOf(table, data) === "classification" && !data.order_by),
    }),
  );
  const buttons = files.flatMap(({ opener, input }) => [opener, input]);
  const settings = h("div", { class: "stack" }, fields, h("div", { class: "row" }, buttons));
  form.bind("split", gist, () =>
    setText(gist, workspace.table ? describeSplit(workspace.table, form) : ""),
  );
  return h(
    "div",
    { class: "split" },
    h("details", null, h("summary", null, "Split"), settings),
    gist,
  );
}
