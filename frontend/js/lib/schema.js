/** Each setting's label, help, range and default, from the server's JSON Schema. */

import { api } from "./api.js";

/** @typedef {import("./api.js").Json} Json */
/**
 * @typedef {object} Setting
 * @property {string} title
 * @property {string} help
 * @property {any} default
 * @property {string[]} types the JSON types that it takes, "null" included
 * @property {any[]} choices the named values that it takes
 * @property {number | undefined} minimum
 * @property {number | undefined} maximum
 */

const SCHEMA = await api.get("schema");

/** The plain alternatives behind references and unions. @param {Json} node @returns {Json[]} */
function alternatives(node) {
  if (node.$ref) return alternatives(SCHEMA.$defs[node.$ref.split("/").at(-1)]);
  return (node.oneOf ?? node.anyOf)?.flatMap(alternatives) ?? [node];
}

/** @param {Json} node @returns {any[]} */
const namedValues = (node) => node.enum ?? ("const" in node ? [node.const] : []);

/** The alternative that an object's `kind` or `source` selects. @param {Json} node @param {any} value */
function selected(node, value) {
  const options = alternatives(node).filter((option) => option.properties || option.items);
  const tagged = options.find(({ properties = {} }) =>
    ["kind", "source"].some(
      (tag) => properties[tag] && namedValues(properties[tag]).includes(value?.[tag]),
    ),
  );
  return tagged ?? options.at(0);
}

/**
 * Describe the setting at a dotted path, or give null if this kind of spec has none.
 * @param {string} path
 * @param {Json} [spec] decides the kind of job and the data source
 * @returns {Setting | null}
 */
export function describe(path, spec = {}) {
  /** @type {Json | undefined} */
  let node = SCHEMA;
  let value = spec;
  for (const key of path.split(".")) {
    /** @type {Json | undefined} */
    const parent = node && selected(node, value);
    node = parent?.items ?? parent?.properties[key];
    value = value?.[key];
  }
  if (!node) return null;
  const options = alternatives(node);
  const range = options.find(({ type }) => type === "number" || type === "integer");
  return {
    title: node.title ?? path,
    help: (node.description ?? "").replaceAll("`", ""),
    default: node.default,
    types: options.map(({ type }) => type),
    choices: options.flatMap(namedValues),
    minimum: range?.minimum ?? range?.exclusiveMinimum,
    maximum: range?.maximum ?? range?.exclusiveMaximum,
  };
}

// Leaving out `epochs` asks for the server's own model, and `trials` has another default with folds.
const ALWAYS_SAID = ["kind", "source", "epochs", "trials"];

/** A copy of a spec without the settings that are at their defaults. @param {Json} spec */
export function withoutDefaults(spec) {
  /** @param {Json} group @param {string} prefix @returns {Json} */
  const prune = (group, prefix) =>
    Object.fromEntries(
      Object.entries(group).flatMap(([key, value]) => {
        if (!prefix && ["data", "model", "training"].includes(key)) {
          return [[key, prune(value, `${key}.`)]];
        }
        const usual = JSON.stringify(describe(prefix + key, spec)?.default);
        const needed = ALWAYS_SAID.includes(key) || JSON.stringify(value) !== usual;
        return needed ? [[key, value]] : [];
      }),
    );
  return prune(spec, "");
}
