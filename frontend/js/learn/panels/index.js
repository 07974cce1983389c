/** The pictures that a lesson's file can name as a panel's `view`. */

import { inspector } from "../../insight/inspector.js";
import { bentSpace } from "../../insight/space.js";
import { curves, stopping, weights } from "./charts.js";
import { hill } from "./hill.js";
import { landscape } from "./landscape.js";
import { forward, outputs, signs, spread } from "./numbers.js";
import { paths } from "./paths.js";
import { errors, linearisation } from "./studies.js";
import { ensemble, fits, surface } from "./surfaces.js";

/** @typedef {(bench: import("../bench.js").Bench, options: import("../../lib/api.js").Json) => HTMLElement} Panel */

/** @type {Record<string, Panel>} */
export const PANELS = {
  curves,
  ensemble,
  errors,
  fits,
  forward,
  hill,
  inspector: ({ stages: [stage] }) => inspector(stage),
  landscape,
  linearisation,
  outputs,
  paths,
  signs,
  space: ({ stages: [stage] }) => bentSpace(stage),
  spread,
  stopping,
  surface,
  weights,
};
