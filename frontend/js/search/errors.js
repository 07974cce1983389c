/** A search's errors in the user's units, and the baselines to judge them by. */

import { api, jobPath } from "../lib/api.js";
import { Refusal } from "../lib/notices.js";
import { TrainRun } from "../lib/train-run.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** The `ranking` and its `measure`, which is "rmse" where the cells have one. @param {Json} result @returns {Json} */
export function inUsersUnits(result) {
  /** @type {Json[]} */
  const cells = result.cells.filter((/** @type {Json} */ { status }) => status === "done");
  if (!cells.length || !cells.every(({ metrics }) => "validation_rmse" in metrics)) return result;
  /** @type {Record<string, number[]>} */
  const byPoint = {};
  for (const { at, metrics } of cells) {
    byPoint[JSON.stringify(at)] ??= [];
    byPoint[JSON.stringify(at)].push(metrics.validation_rmse);
  }
  const ranking = result.ranking.map((/** @type {Json} */ entry) => {
    const errors = byPoint[JSON.stringify(entry.at)];
    return {
      ...entry,
      validation_error: entry.metrics.validation_rmse,
      validation_range: errors && [Math.min(...errors), Math.max(...errors)],
      test_error: entry.metrics.test_rmse,
    };
  });
  return { ranking, measure: "rmse" };
}

/** The baselines on a finished search's best cell, from a run of that cell with no epochs. */
export class WinnersBaselines {
  /** @type {Json | null} */
  scores = null;
  #run = new TrainRun({ points: false, judged: true });
  #asked = "";

  /** @param {import("../lib/study-run.js").StudyRun} search @param {() => void} onScores */
  constructor(search, onScores) {
    search.on("reset", () => {
      [this.scores, this.#asked] = [null, ""];
      this.#run.close();
    });
    search.on("result", () => this.#ask(search));
    this.#run.on("result", () => {
      if (!this.#run.result) return;
      this.scores = this.#run.result.baselines;
      this.#run.close();
      onScores();
    });
  }

  /** @param {import("../lib/study-run.js").StudyRun} search */
  async #ask({ job, result }) {
    const best = result?.ranking?.[0];
    if (!job || this.#asked === job.id || !best?.trials || !result?.verdict.final) return;
    this.#asked = job.id;
    try {
      const spec = await api.get(jobPath(job.id, `cells/${best.cell}/spec`), { epoch: 0 });
      if (this.#asked === job.id) await this.#run.start({ ...spec, scratch: true });
    } catch (error) {
      // Someone who watches a shared search may not use its table.
      if (!(error instanceof Refusal)) throw error;
    }
  }
}
