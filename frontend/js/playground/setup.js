/** The difference between a job's spec and the set-up that the page's controls show. */

import { withoutDefaults } from "../lib/schema.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @type {Json} */
export const FIRST_SETUP = {
  kind: "train",
  data: { source: "spiral", samples: 750 },
  model: { hidden: [8, 8, 8] },
  training: { learning_rate: 0.003, epochs: 1000 },
};

/** Epochs a second; null is full speed. */
export const PACES = [1, 2, 5, 10, 20, 30, 60, 120, 300, 1000, null];

/** The settings that the server lets change during a run. */
export const LIVE_SETTINGS = [
  "learning_rate",
  "l1",
  "l2",
  "dropout",
  "batch_size",
  "optimizer",
].map((name) => `training.${name}`);

/** The pace for a spec that names none: smooth, but over within about 20 seconds. @param {Json} spec */
export function paceFor(spec) {
  const needed = Math.max(60, (spec.training?.epochs ?? 0) / 20 || 0);
  return PACES.find((pace) => pace !== null && pace >= needed) ?? null;
}

/** A spec's `training` once its changes up to an epoch have been made. @param {Json} spec @param {number} epoch */
export function trainingAt(spec, epoch) {
  const training = { ...spec.training };
  for (const change of spec.changes.filter((/** @type {Json} */ past) => past.epoch <= epoch)) {
    for (const path in change.set) training[path.replace("training.", "")] = change.set[path];
  }
  return training;
}

/** What a link needs to reproduce a job's run. @param {Json} spec @returns {Json} */
export function reproducible(spec) {
  const { name: _name, scratch: _scratch, start_paused: _paused, ...run } = spec;
  return run;
}

/** The settings in force at an epoch, as the start of a new run. @param {Json} spec @param {number} epoch */
export function setupAt(spec, epoch) {
  const { changes: _changes, pace: _pace, ...setup } = reproducible(spec);
  return withoutDefaults({ ...setup, training: trainingAt(spec, epoch) });
}
