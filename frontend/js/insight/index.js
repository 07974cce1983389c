/** The playground's tabs beside the network. */

/** @type {import("../playground/stage.js").StageView[]} */
export const VIEWS = [];
