/** Keeps one of the server's views in step with the epoch on show. */

import { api } from "../lib/api.js";
import { showError } from "../lib/notices.js";
import { oneAtATime, sleep } from "../lib/timing.js";

const LONGEST_REST_MS = 1000;

/** @typedef {import("../lib/api.js").Json} Json */
/**
 * @typedef {object} Watching
 * @property {() => Json} [query] the view is also fetched whenever this changes with the pick
 * @property {number} [everyMs] the least time between two fetches
 * @property {AbortSignal} [signal] ends the watch
 */

/**
 * @param {import("../playground/stage.js").Stage} stage
 * @param {string} path under the job, such as "views/health"
 * @param {(view: Json) => void} show
 * @param {Watching} [watching]
 */
export function watch(stage, path, show, { query, everyMs = 200, signal } = {}) {
  const { run } = stage;
  let shown = "";
  const refresh = oneAtATime(async () => {
    const { job } = run;
    if (!job || !stage.frame || signal?.aborted) return;
    // A running job has moved on from its frame, and its newest epoch needs no replay.
    const asked = { ...query?.(), epoch: stage.rewound === null ? null : stage.epoch };
    const state = JSON.stringify([job.id, job.status, job.spec.changes, stage.epoch, asked]);
    if (state === shown) return;
    const started = performance.now();
    const current = () => job.id === run.job?.id && !signal?.aborted;
    try {
      const view = await api.get(run.path(path), asked);
      shown = state;
      if (current()) show(view);
    } catch (error) {
      if (current()) showError(error);
    }
    // A view that is slow to make leaves most of the worker's time to the training.
    const took = performance.now() - started;
    await sleep(Math.max(everyMs - took, run.active ? Math.min(2 * took, LONGEST_REST_MS) : 0));
  });
  stage.on("frame", refresh, signal);
  stage.on("pick", refresh, signal);
  run.on("job", refresh, signal);
  refresh();
}
