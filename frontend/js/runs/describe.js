/** A job in a few words, and the page that shows it. */

import { formatCount, formatDuration, nameOf, plural } from "../lib/format.js";

/** @typedef {import("../lib/api.js").Json} Json */

const MOST_LAYERS_NAMED = 5;
const MINUTE = 60;
const DAY = 24 * 3600;

/** @param {Json} job */
export function pageOf({ kind, spec }) {
  if (kind === "sweep") return spec.search ? "search.html" : "double-descent.html";
  if (kind === "ntk") return "ntk.html";
  if (spec.data.source.startsWith("mnist")) return "digits.html";
  return spec.data.source === "table" ? "tables.html" : "./";
}

/** @param {Json} job */
export function kindOf({ kind, spec }) {
  if (kind === "sweep") return spec.search ? "Search" : "Sweep";
  return kind === "ntk" ? "NTK" : "Training";
}

/** Members have no names, so a short code tells them apart. @param {string} id */
export const memberName = (id) => `Member ${id.slice(0, 6)}`;

/** @param {Json} data */
function dataOf({ source, target }) {
  if (source === "table") return `Table, predicting ${[target].flat().join(", ")}`;
  return source === "points" ? "Own points" : nameOf(source);
}

/** @param {Json} job */
export const titleOf = (job) => job.name || dataOf(job.spec.data);

/** @param {Json} model */
export function networkOf({ hidden, activation }) {
  if (!hidden.length) return "No hidden layer";
  const units = hidden.map((/** @type {any} */ layer) => layer.units ?? layer);
  const shape = units.length > MOST_LAYERS_NAMED ? plural(units.length, "layer") : units.join("-");
  return `${shape} ${nameOf(activation)}`;
}

/** What tells it from its neighbours in a list. @param {Json} job */
export function detailsOf({ kind, name, member, spec }) {
  const { model, training, axes = {}, widths = [] } = spec;
  const origin = [member && memberName(member), name && dataOf(spec.data)].filter(Boolean);
  if (kind === "train") {
    const descent = `${nameOf(training.optimizer)} at ${training.learning_rate}`;
    return [...origin, networkOf(model), descent, `Seed ${spec.seed}`].join(" · ");
  }
  const varied = Object.keys(axes).map((path) => path.replace(/^\w+\./, "").replaceAll("_", " "));
  const range = [...new Set([Math.min(...widths), Math.max(...widths)])].map(formatCount);
  const across =
    kind === "ntk" ? `Width ${range.join(" to ")}` : `By ${varied.join(", ") || "epoch"}`;
  const repeats = plural(spec.trials, "trial") + (spec.folds ? ` of ${spec.folds} folds` : "");
  return [...origin, across, repeats].join(" · ");
}

/** @param {Json} job */
export function progressOf(job) {
  const [done, all, unit] =
    job.kind === "train" ? [job.epoch, job.epochs, "epoch"] : [job.cells_done, job.cells, "model"];
  const count = done === all ? plural(all, unit) : `${formatCount(done)} of ${plural(all, unit)}`;
  return job.seconds_left ? `${count}, ${formatDuration(job.seconds_left)} left` : count;
}

/** @param {number} created seconds since 1970 */
export function ageOf(created) {
  const seconds = Date.now() / 1000 - created;
  if (seconds < MINUTE) return "Just now";
  if (seconds < 60 * MINUTE) return `${Math.floor(seconds / MINUTE)} min ago`;
  if (seconds < DAY) return `${Math.floor(seconds / 60 / MINUTE)} h ago`;
  return new Date(1000 * created).toLocaleDateString("en-GB", { dateStyle: "medium" });
}
