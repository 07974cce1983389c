/** An axis's values as people type them: "1, 2, 4", "1..300", "32, full" or "8x8, 16x16x16". */

import { Refusal } from "../lib/notices.js";

const LONGEST_RANGE = 20_000;
const SHORTEST_RANGE = 12;
const WORDS = new Map([
  ["none", null],
  ["true", true],
  ["false", false],
]);

/** @param {string} path @param {string} word @returns {unknown[]} */
function parseWord(path, word) {
  if (path === "model.hidden") return [word === "none" ? [] : word.split(/[x×]/).map(Number)];
  const [, from, to] = word.match(/^(\d+)\.\.(\d+)$/) ?? [];
  if (from) {
    const length = Number(to) - Number(from) + 1;
    if (length < 1 || length > LONGEST_RANGE) {
      throw new Refusal("A range runs upwards, over at most 20,000 values.", `axes.${path}`);
    }
    return Array.from({ length }, (_, step) => Number(from) + step);
  }
  const number = word.endsWith("%") ? Number(`${word.slice(0, -1)}e-2`) : Number(word);
  return [Number.isFinite(number) ? number : WORDS.has(word) ? WORDS.get(word) : word];
}

/** @param {string} path @param {string} text */
export const parseValues = (path, text) =>
  (text.match(/[^\s,]+/g) ?? []).flatMap((word) => parseWord(path, word));

/** @param {any[]} values */
export function writeValues(values) {
  const [first] = values;
  const isRange = Number.isInteger(first) && values.every((value, at) => value === first + at);
  if (isRange && values.length >= SHORTEST_RANGE) return `${first}..${values.at(-1)}`;
  /** @param {any} value */
  const word = (value) =>
    Array.isArray(value) ? value.map((item) => item?.units ?? item).join("x") : `${value ?? ""}`;
  return values.map((value) => word(value) || "none").join(", ");
}
