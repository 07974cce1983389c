/** Which of a table's columns a spec uses. */

/** @typedef {import("../lib/api.js").Json} Json */

/** The columns that `data` learns from, as the server will choose them. @param {Json} table @param {Json} data @returns {Json[]} */
export function inputsOf(table, data) {
  const targets = [data.target].flat();
  /** @type {Json[]} */
  const others = table.columns.filter((/** @type {Json} */ { name }) => !targets.includes(name));
  if (data.inputs) {
    const chosen = new Set(data.inputs);
    return others.filter(({ name }) => chosen.has(name));
  }
  const lone = others.length === 1 && others[0].type === "number";
  return lone ? others : others.filter(({ left_out }) => !left_out);
}

/** Data settings for a table. Choices carry over to another reading of the same columns. @param {Json} table @param {Json} before */
export function dataFor(table, { target, task, inputs, ...split }) {
  /** @type {Map<string, Json>} */
  const columns = new Map(table.columns.map((/** @type {Json} */ column) => [column.name, column]));
  const fits = [target].flat().every((name) => columns.get(name)?.task);
  const known = inputs?.every((/** @type {string} */ name) => columns.has(name));
  const chosen = fits ? { target, task, inputs: known ? inputs : undefined } : {};
  return { ...split, source: "table", dataset: table.id, target: table.target, ...chosen };
}
