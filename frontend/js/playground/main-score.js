/** The score that sums an epoch up. */

import { epochScores } from "../views/scores.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** Figures that change more often than this cannot be read. */
export const READABLE_MS = 100;

/** The score on held-out rows, if there are any. @param {Json} metrics @param {Json | null} [points] for the user's units */
export const mainScore = (metrics, points) =>
  epochScores(metrics, points).at(-1) ?? { label: "Score", text: "–", help: "" };
