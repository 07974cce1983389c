/** Which of a table's columns a spec uses. */

import { splitColumns } from "../views/split-columns.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** The columns that `data` learns from, as the server will choose them. @param {Json} table @param {Json} data @returns {Json[]} */
export function inputsOf(table, data) {
  const targets = [data.target].flat();
  /** @type {Json[]} */
  const others = table.columns.filter((/** @type {Json} */ { name }) => !targets.includes(name));
  if (data.inputs) {
    const chosen = new Set(data.inputs);
    return others.filter(({ name, left_out }) => chosen.has(name) && left_out !== "set to text");
  }
  if (others.length === 1 && others[0].type === "number") return others;
  const { group_by, part_from } = splitColumns(table, data);
  return others.filter(
    ({ name, left_out }) => !left_out && name !== group_by && name !== part_from,
  );
}

/** @param {Json} table @param {Json} data @returns {string} */
export const taskOf = (table, { target, task }) =>
  task ??
  table.columns.find((/** @type {Json} */ { name }) => name === target)?.task ??
  "regression";

/** Data settings for a table. Choices carry over to another reading of the same columns. @param {Json} table @param {Json} before */
export function dataFor(table, { target, task, inputs, group_by, order_by, part_from, ...rest }) {
  /** @type {Map<string, Json>} */
  const columns = new Map(table.columns.map((/** @type {Json} */ column) => [column.name, column]));
  const fits = [target].flat().every((name) => columns.get(name)?.task);
  const known = inputs?.every((/** @type {string} */ name) => columns.has(name));
  // A "none" is not carried over, lest it hide this table's groups or its test file.
  const split = Object.entries({ group_by, order_by, part_from: !table.part_column && part_from });
  const named = Object.fromEntries(split.filter(([, name]) => columns.has(name)));
  const chosen = fits ? { target, task, inputs: known ? inputs : undefined, ...named } : {};
  return { ...rest, source: "table", dataset: table.id, target: table.target, ...chosen };
}
