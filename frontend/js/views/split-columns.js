/** The columns that say how a table is split, as menus and as the server will choose them. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { describe } from "../lib/schema.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */

const FEWEST_GROUPS = 3;
const PART = /^(train(ing)?|val(id(ation)?)?|test(ing)?)$/i;

/** Which columns each setting can name. @type {Record<string, (column: Json) => unknown>} */
const SUITS = {
  group_by: ({ distinct }) => distinct > 1,
  order_by: ({ type, categories = null }) =>
    type !== "text" && !categories?.some((/** @type {unknown} */ one) => typeof one === "string"),
  part_from: ({ categories }) => categories?.every((/** @type {string} */ one) => PART.test(one)),
};

/** The column of each setting, if it has one. @param {Json} table @param {Json} data @returns {Record<string, string | false>} */
export function splitColumns(table, data) {
  const used = new Set([data.target, data.inputs ?? []].flat());
  /** @type {Json[]} */
  const columns = table.columns;
  const [shared] = columns
    .filter(({ groups, distinct, name }) => groups && distinct >= FEWEST_GROUPS && !used.has(name))
    .sort((a, b) => a.distinct - b.distinct);
  return {
    group_by: data.group_by ?? (!data.order_by && (shared?.name ?? false)),
    order_by: data.order_by ?? false,
    part_from: data.part_from ?? table.part_column ?? false,
  };
}

/** Whether the table's rows come marked for a part. @param {Json} table @param {Json} data @param {"test" | "validation"} part */
export function bringsPart(table, data, part) {
  const { part_from } = splitColumns(table, data);
  const column = table.columns.find((/** @type {Json} */ { name }) => name === part_from);
  const start = part.slice(0, 3);
  return Boolean(
    column?.categories?.some((/** @type {unknown} */ one) =>
      `${one}`.toLowerCase().startsWith(start),
    ),
  );
}

/** @param {SpecForm} form @param {() => Json | null} tableOf the form's table, once it is known */
export const splitMenus = (form, tableOf) =>
  Object.keys(SUITS).map((setting) => columnMenu(form, tableOf, setting));

/** @param {SpecForm} form @param {() => Json | null} tableOf @param {string} setting */
function columnMenu(form, tableOf, setting) {
  const path = `data.${setting}`;
  const about = describe(path, { data: { source: "table" } });
  const onchange = () => form.set(path, select.value ? JSON.parse(select.value) : undefined);
  const select = h("select", { id: uniqueId(), onchange });
  const help = about?.help.replace("; false is none", "");
  const label = h("label", { for: select.id }, about?.title);
  const element = h("div", { class: "field", "data-help": help }, label, select);
  const refresh = () => {
    const [table, { data }] = [tableOf(), form.spec];
    element.hidden = !table;
    if (!table) return;
    const usual = splitColumns(table, { ...data, [setting]: null })[setting];
    /** @type {Json[]} */
    const columns = table.columns;
    const chosen = data[setting];
    const names = columns
      .filter((column) => column.name === chosen || SUITS[setting](column))
      .map(({ name }) => name)
      .filter((name) => name === chosen || ![data.target].flat().includes(name));
    element.hidden = setting === "part_from" && !names.length;
    fill(
      select,
      h("option", { value: "" }, usual ? `Auto: ${usual}` : "None"),
      usual && h("option", { value: "false" }, "None"),
      names.map((name) => h("option", { value: JSON.stringify(name) }, name)),
    );
    select.value = chosen || (usual && chosen === false) ? JSON.stringify(chosen) : "";
  };
  element.append(form.bind(path, element, refresh));
  return element;
}
