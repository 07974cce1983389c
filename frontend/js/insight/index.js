/** The playground's tabs beside the network. */

import { gallery } from "./gallery.js";
import { health } from "./health.js";
import { inspector } from "./inspector.js";
import { bentSpace } from "./space.js";

/** @type {import("../playground/stage.js").StageView[]} */
export const VIEWS = [
  { title: "Space", mount: bentSpace },
  { title: "Gallery", mount: gallery },
  { title: "Inspector", mount: inspector },
  { title: "Health", mount: health },
];
