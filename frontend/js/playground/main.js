/** The playground: puts its parts in their places. */

import { byId, fill, h } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { DataPicker } from "../views/data-picker.js";
import { actions } from "./actions.js";
import { followAddress } from "./address.js";
import { Director } from "./director.js";
import { NetworkPanel } from "./network/panel.js";
import { OutputPanel } from "./output-panel.js";
import { Pins } from "./pins.js";
import { showRunNotices } from "./run-notice.js";
import { scoresPanel } from "./scores-panel.js";
import { FIRST_SETUP } from "./setup.js";
import { Stage } from "./stage.js";
import { stageTabs } from "./stage-tabs.js";
import { trainingPanel } from "./training-panel.js";
import { transport } from "./transport.js";

const form = new SpecForm(FIRST_SETUP);
/** Exported for the benchmarks and tests, which watch its frames. */
export const stage = new Stage(form);
const pins = new Pins(stage.run);
const director = new Director(stage, pins);
followAddress(stage.run, director);

const output = new OutputPanel(stage);
const scores = scoresPanel(stage, pins);
const picker = new DataPicker(form, { surface: output.surface });

fill(byId("transport"), transport(stage, director));
fill(byId("actions"), pins.element, actions(stage, output, scores.chart));
fill(byId("data"), h("div", { class: "card-head" }, h("h2", null, "Data")), picker.element);
fill(byId("network"), stageTabs(stage, new NetworkPanel(stage, director)));
fill(byId("training"), trainingPanel(stage));
fill(byId("output"), output.children);
fill(byId("curves"), scores.children);
showRunNotices(stage.run, byId("run-notice"));

// The last run's pictures stay up while the next one loads, and fade if that takes a while.
stage.run.on("reset", () => document.body.classList.toggle("loading", stage.run.job !== null));
stage.on("frame", () => document.body.classList.toggle("loading", false));
